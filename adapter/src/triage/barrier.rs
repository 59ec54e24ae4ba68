//! Whether a wave waits at its workgroup's barrier. No debugger says so outright.

use crate::model::{Instruction, Location, Wave};
use crate::stop::Stop;
use regex::Regex;
use std::sync::LazyLock;

static CALL: LazyLock<Regex> = regex!(
    r"__syncthreads|__barrier_sync|s_barrier|\b(?:(?:work_)?group_)?barrier\s*(?:\(|$)|(?:block|cta)\w*(?:\(\))?(?:\.|::)sync\b"
);
static INSTRUCTION: LazyLock<Regex> = regex!(r"\bBAR\.(?:SYNC|RED)|\bs_barrier(?:_wait)?\b|\bsync\.bar\b");
/// What a warp cannot have got past while its barrier is open.
static BEYOND: LazyLock<Regex> = regex!(r"\b(?:LD[GSL]?|ST[GSL]?|ATOM[GS]?|RED|BRA|BRX|JMP|CALL|RET|EXIT)\b");

/// How many instructions before and after the pc are looked at.
const REACH: i64 = 96;

/// Where the barrier is, if the wave waits at one. `source` is the text of the wave's line.
pub async fn waits_at(stop: &Stop, wave: &Wave, source: Option<&str>) -> Option<Location> {
    let frames = stop.debugger.frames(wave.context(), 0..4).await.unwrap_or_default();
    let code = source.and_then(|line| line.split("//").next());
    if frames.iter().map(|frame| frame.location.function_name()).chain(code).any(|text| CALL.is_match(text)) {
        return Some(wave.location.clone());
    }
    let nearby = stop.debugger.disassemble(wave.context(), wave.pc?, -REACH..REACH).await.ok()?;
    let location = &barrier_before(&nearby, wave.pc?)?.location;
    Some(if location.has_source() { location } else { &wave.location }.clone())
}

/// A wave that waits has its pc at the barrier or just past it, and so perhaps on the next line. With NVIDIA's
/// deferred kind it goes on computing, until an instruction needs the others.
fn barrier_before(code: &[Instruction], pc: u64) -> Option<&Instruction> {
    let text = |index: usize| code[index].text.as_deref().unwrap_or("");
    let here = code.iter().position(|instruction| instruction.address == pc)?;
    let barrier = (0..=here).rev().find(|&index| INSTRUCTION.is_match(text(index)))?;
    let passed = (barrier + 1).min(here)..here;
    let has_only_computed = passed.is_empty()
        || text(barrier).contains("DEFER_BLOCKING") && !passed.clone().any(|index| BEYOND.is_match(text(index)));
    // A wave in a loop that begins after the barrier can be at the same pc.
    let is_in_a_loop = code[barrier..=here].iter().skip(1).any(|instruction| {
        let target = format!("{:#x}", instruction.address);
        (here..code.len()).any(|index| text(index).contains("BRA") && text(index).ends_with(&target))
    });
    (has_only_computed && !is_in_a_loop).then(|| &code[barrier])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pcs, counted in instructions, at which a wave waits.
    fn waiting(code: &[&str]) -> Vec<u64> {
        let instruction = |(address, text): (u64, &&str)| Instruction {
            address,
            text: Some(text.to_string()),
            ..Instruction::default()
        };
        let code: Vec<_> = (0..).zip(code).map(instruction).collect();
        (0..code.len() as u64).filter(|pc| barrier_before(&code, *pc).is_some()).collect()
    }

    #[test]
    fn a_deferred_barrier_holds_a_warp_at_its_next_access() {
        let deferred = "BAR.SYNC.DEFER_BLOCKING 0x0";
        assert_eq!(
            waiting(&["MOV R5,0x0", deferred, "MOV R6,0x400", "S2R R6,SR_CgaCtaId", "LD.E R4,[R4]", "NOP"]),
            [1, 2, 3, 4]
        );
        assert_eq!(waiting(&[deferred, "NOP", "MOV R6,0x400", "LD.E R4,[R4]", "@P0 BRA 0x2"]), [0, 1]);
        assert_eq!(waiting(&["s_nop 0", "s_barrier", "v_mov_b32 v0, 0", "v_mov_b32 v1, 0"]), [1, 2]);
    }
}
