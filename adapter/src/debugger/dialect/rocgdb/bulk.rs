//! One vector register, or one row of `private_wave` memory, holds a word of every lane.

use super::RocGdb;
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::{Bulk, Home, Located, Part, word};
use crate::model::address::parse_unsigned;
use crate::model::{Address, Lane, Place, Space, printed};
use async_trait::async_trait;

#[async_trait(?Send)]
impl Bulk for RocGdb {
    /// The calling convention's stack pointer and frame pointer.
    fn stack_registers(&self) -> &'static [&'static str] {
        &["$s32", "$s33"]
    }

    async fn home(&self, _debugger: &Debugger, _place: Place, variable: Located<'_>) -> Option<Home> {
        if let Some(registers) = variable.registers() {
            let [only] = registers[..] else { return None };
            // A smaller or larger value may be in a part of the register, or go on in another.
            let number = |bank| only.strip_prefix(bank)?.parse().ok().filter(|_| variable.size == 4);
            return number("$s").map(|_| Home::Wave).or(number("$v").map(|v| Home::Lane(vec![Part::Register(v)])));
        }
        match Address::in_pointer(variable.address.ok()?)? {
            Address { space: Space::Private, offset } => Home::private(offset, variable.size),
            Address { space: Space::Local, .. } => Some(Home::Wave),
            _ => None,
        }
    }

    async fn read_part(&self, debugger: &Debugger, place: Place, part: Part, lanes: &[Lane]) -> Option<Vec<u32>> {
        match part {
            Part::Register(number) => {
                let command = crate::mi::Command::console(&format!("with print elements 64 -- output/x $v{number}"));
                let vector = debugger.at(place, command).await.ok()?.console;
                let words = printed::items(vector.trim())?;
                lanes.iter().map(|lane| parse_unsigned(words.get(lane.index as usize)?.text)?.try_into().ok()).collect()
            }
            // Private memory is interleaved: word 0 of every lane, then word 1 of every lane.
            Part::Private { offset, size } => {
                let row_size = 4 * 8 * debugger.read_number(place, "sizeof($exec)").await.ok()?;
                let address = format!("private_wave#{:#x}", offset / 4 * row_size);
                let row = debugger.read_bytes(place, &address, row_size as usize).await.ok()?;
                let own = |lane: &Lane| row.get(4 * lane.index as usize + offset as usize % 4..)?.get(..size);
                lanes.iter().map(|lane| own(lane).map(word)).collect()
            }
        }
    }
}
