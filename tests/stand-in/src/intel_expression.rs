//! Rewrites an expression that uses gdb-oneapi's names and `@slm` into one that stock gdb can evaluate.

use crate::Result;
use crate::expression::{LaneFacts, split_operand, split_token};
use crate::gpu::memory::{SLM_MARK, Space, parse_address};

pub const GENERAL_REGISTERS: usize = 128;
const WORDS: usize = 16;
/// An address that cannot be read.
const NOWHERE: u64 = 8;

/// `lane` is `None` on a host thread, where gdb-oneapi's variables are void, as unknown ones are.
pub fn rewrite(expression: &str, lane: Option<&LaneFacts>) -> Result<String> {
    let Some(lane) = lane else { return Ok(expression.into()) };
    let (mut output, mut rest) = (String::new(), expression);
    while !rest.is_empty() {
        if rest.starts_with("(@slm ") {
            let (cast, after) = split_operand(rest);
            let (address, after) = split_token(after.trim_start());
            output.push_str(&format!("({}{:#x}", &cast["(@slm ".len()..], lane.slm_address(cast, address)?));
            rest = after;
            continue;
        }
        let (token, after) = split_token(rest);
        rest = after;
        let Some(words) = token.strip_prefix('$').and_then(|name| lane.words(name)) else {
            output.push_str(token);
            continue;
        };
        // A literal lets a condition be tested without looking at the lane's frame.
        let subscript = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        match (subscript.and_then(|(index, after)| Some((words.get(index.parse::<usize>().ok()?)?, after))), &words[..])
        {
            (_, [only]) => output.push_str(&format!("{only}u")),
            (Some((word, after)), _) => {
                output.push_str(&format!("{word}u"));
                rest = after;
            }
            (None, _) => {
                let words: Vec<_> = words.iter().map(|word| format!("{word}u")).collect();
                output.push_str(&format!("{{{}}}", words.join(",")));
            }
        }
    }
    Ok(output)
}

impl LaneFacts {
    fn slm_address(&self, cast: &str, address: &str) -> Result<u64> {
        let address = parse_address(address).ok_or("The stand-in casts only a hex number to @slm.")?;
        let size = if cast.contains("long") { 8 } else { 1 };
        let offset = address.checked_sub(SLM_MARK).filter(|offset| offset + size <= self.lds_size);
        Ok(offset.map_or(NOWHERE, |offset| self.memory.base(Space::Local) + offset))
    }

    /// A convenience variable or a register.
    pub fn words(&self, name: &str) -> Option<Vec<u32>> {
        let at = self.position.as_ref()?;
        let axes = |value: &dyn Fn(usize) -> u32| (0..3).map(value).collect();
        Some(match name {
            "_thread_workgroup" => at.block_idx.into(),
            "_workitem_local_id" => at.thread_idx.into(),
            "_workitem_local_size" => at.block_dim.into(),
            "_workitem_global_id" => axes(&|axis| at.block_idx[axis] * at.block_dim[axis] + at.thread_idx[axis]),
            "_workitem_global_size" => axes(&|axis| at.grid_dim[axis] * at.block_dim[axis]),
            "_simd_lane" => vec![self.memory.lane],
            "_simd_width" => vec![self.wave_size],
            "_gthread" => vec![self.thread],
            // The bits beyond the lanes are undefined in both.
            "ce" => vec![self.exec as u32 | !self.dispatch_mask()],
            "sr0" => vec![0, 0, self.dispatch_mask() | u32::MAX.checked_shl(self.wave_size).unwrap_or(0), 0],
            "cr0" => vec![0x8000_0000, 0, 0, 0],
            "f0" => vec![self.exec as u32],
            "a0" | "acc0" => vec![0; WORDS],
            _ => {
                let mut words = vec![0; WORDS];
                match name.strip_prefix('r')?.parse().ok().filter(|number| *number < GENERAL_REGISTERS)? {
                    0 => {
                        [words[1], words[6], words[7]] = at.block_idx;
                        words[2] = 0x0100_0000 | at.wave_index;
                    }
                    // Each lane's X takes half a word.
                    1 => {
                        for lane in 0..self.used_lanes {
                            let x = (at.wave_index * self.wave_size + lane) % at.block_dim[0].max(1);
                            words[lane as usize / 2] |= x << (lane % 2 * 16);
                        }
                    }
                    _ => {}
                }
                words
            }
        })
    }

    fn dispatch_mask(&self) -> u32 {
        ((1u64 << self.used_lanes) - 1) as u32
    }
}
