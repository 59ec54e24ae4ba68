//! The lanes that are truly active, where the compiler has borrowed `exec`.
//!
//! To spill a register or to work across lanes, code saves `exec`, switches other lanes on, and puts it back a few
//! instructions later. Unoptimised code spends a third of its time so, and the debugger reports the borrowed mask.

use super::RocGdb;
use crate::Result;
use crate::debugger::Debugger;
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::{Expr, Wave};
use regex::Regex;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;
use tokio::sync::OnceCell;

/// How many bytes before the pc to decode from. A start can be inside an instruction, or before any code.
const REACHES: [u64; 4] = [256, 252, 32, 4];

static SAVE_AND_SET: LazyLock<Regex> = regex!(r"^s_x?or_saveexec_b\d+ (\S+), -1$");
static SET: LazyLock<Regex> = regex!(r"^s_mov_b\d+ exec(?:_lo)?, (?:-?[1-9]\d*|0x[0-9a-f]+)$");
static SAVE: LazyLock<Regex> = regex!(r"^s_mov_b\d+ (\S+), exec(?:_lo)?$");
/// Whatever else writes `exec`, or ends straight code.
static BOUNDARY: LazyLock<Regex> = regex!(r"^\S+ exec|^\S*(?:exec_b|v_cmpx|branch|s_set_?pc|s_swap_?pc|s_endpgm)");
static SCALARS: LazyLock<Regex> = regex!(r"^s\[(\d+):(\d+)\]$");

/// For each pc of this stop, the operand that `exec` is saved in there.
#[derive(Default)]
pub(super) struct SavedMasks {
    generation: Cell<u64>,
    by_pc: RefCell<HashMap<u64, Rc<OnceCell<Option<String>>>>>,
}

impl RocGdb {
    /// A bit for each lane that the program has active.
    pub(super) async fn programs_mask(&self, debugger: &Debugger, wave: &Wave) -> Result<u64> {
        let (exec, saved) =
            tokio::join!(debugger.read_number(wave.context(), "$exec"), self.saved_masks.read(debugger, wave));
        saved.map_or(exec, Ok)
    }
}

impl SavedMasks {
    /// `None` where `exec` is the program's own.
    pub(super) async fn read(&self, debugger: &Debugger, wave: &Wave) -> Option<u64> {
        if self.generation.replace(debugger.generation()) != debugger.generation() {
            self.by_pc.take();
        }
        let (pc, mut mask) = (wave.pc?, 0);
        let known = self.by_pc.borrow_mut().entry(pc).or_default().clone();
        let operand = known.get_or_init(async || saved_in(&code_before(debugger, wave, pc).await)).await.as_ref()?;
        for (half, register) in registers(operand).iter().enumerate() {
            let unsigned = if operand == "vcc" { "unsigned long" } else { "unsigned int" };
            let bits = debugger.read_number(wave.context(), Expr::c(&format!("({unsigned})${register}"))).await.ok()?;
            mask |= bits << (32 * half);
        }
        Some(mask)
    }
}

async fn code_before(debugger: &Debugger, wave: &Wave, pc: u64) -> Vec<String> {
    for reach in REACHES {
        let [start, end] = [pc.saturating_sub(reach), pc.saturating_add(1)].map(|address| format!("{address:#x}"));
        let command = Command::new("-data-disassemble -s").arg(start).flag("-e").arg(end).flag("-- 0");
        let listing = debugger.at(wave.context(), command).await.unwrap_or_default().fields;
        let mut rows: Vec<_> = listing.rows("asm_insns").collect();
        if rows.pop().and_then(|last| parse_unsigned(last.str("address")?)) == Some(pc) {
            return rows.iter().filter_map(|row| Some(row.str("inst")?.trim().to_owned())).collect();
        }
    }
    Vec::new()
}

/// Where `exec` is kept after these instructions have run, if they leave it borrowed.
fn saved_in(code: &[impl AsRef<str>]) -> Option<String> {
    let mut is_set = false;
    for instruction in code.iter().rev().map(AsRef::as_ref) {
        if let Some(save) = SAVE_AND_SET.captures(instruction).or(SAVE.captures(instruction).filter(|_| is_set)) {
            return Some(save[1].to_owned());
        } else if SET.is_match(instruction) {
            is_set = true;
        } else if BOUNDARY.is_match(instruction) {
            break;
        }
    }
    None
}

/// The low half first.
fn registers(operand: &str) -> Vec<String> {
    match SCALARS.captures(operand) {
        Some(pair) => vec![format!("s{}", &pair[1]), format!("s{}", &pair[2])],
        None => vec![operand.trim_end_matches("_lo").to_owned()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where the mask is after each instruction, with `-` for `exec` itself.
    fn places(code: &str) -> String {
        let code: Vec<_> = code.split("; ").collect();
        (1..=code.len()).map(|end| saved_in(&code[..end]).unwrap_or("-".into())).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_borrowed_mask_is_followed_until_it_is_put_back() {
        let spill =
            "s_or_saveexec_b64 s[34:35], -1; scratch_load_dword v7, off, s33; s_mov_b64 exec, s[34:35]; s_nop 0";
        assert_eq!(places(spill), "s[34:35] s[34:35] - -");
        let prologue = "s_xor_saveexec_b32 s1, -1; s_mov_b32 exec_lo, -1; s_waitcnt vmcnt(0); s_mov_b32 exec_lo, s1";
        assert_eq!(places(prologue), "s1 s1 s1 -");
        let few_lanes = "s_mov_b64 s[4:5], exec; s_mov_b64 exec, 3; v_writelane_b32 v0, s30, 0; s_mov_b64 exec, s[4:5]";
        assert_eq!(places(few_lanes), "- s[4:5] s[4:5] -");
    }

    #[test]
    fn the_programs_own_branches_are_not_taken_for_that() {
        let then = "s_mov_b64 s[4:5], exec; s_and_b64 s[4:5], s[4:5], s[6:7]; s_mov_b64 exec, s[4:5]";
        assert_eq!(places(then), "- - -");
        assert_eq!(places("s_or_saveexec_b64 s[4:5], s[4:5]; s_xor_b64 exec, exec, s[4:5]"), "- -");
        assert_eq!(places("s_mov_b64 s[4:5], exec; s_setpc_b64 s[30:31]; s_mov_b64 exec, -1"), "- - -");
    }
}
