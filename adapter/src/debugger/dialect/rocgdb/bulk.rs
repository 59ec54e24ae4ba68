//! One vector register, or one row of `private_wave` memory, holds a word of every lane.

use super::RocGdb;
use super::memory::apertures;
use crate::debugger::dialect::bulk::{Bulk, Located, Piece, VarLocation, word};
use crate::debugger::{Debugger, parse};
use crate::model::{Address, FrameContext, Lane, Language, Space, Wave};
use async_trait::async_trait;

#[async_trait(?Send)]
impl Bulk for RocGdb {
    async fn active_mask(&self, debugger: &Debugger, wave: &Wave) -> Option<u64> {
        self.programs_mask(debugger, wave).await.ok()
    }

    /// The calling convention's stack pointer and frame pointer.
    fn stack_registers(&self) -> &'static [&'static str] {
        &["$s32", "$s33"]
    }

    async fn locate(&self, _debugger: &Debugger, _context: FrameContext, variable: Located<'_>) -> Option<VarLocation> {
        if let Some(registers) = variable.registers() {
            let [only] = registers[..] else { return None };
            // A smaller or larger value may be in a part of the register, or go on in another.
            let number = |bank| only.strip_prefix(bank)?.parse().ok().filter(|_| variable.size == 4);
            return number("$s")
                .map(|_| VarLocation::Wave)
                .or(number("$v").map(|v| VarLocation::Lane(vec![Piece::Register(v)])));
        }
        match variable.address.ok()? {
            Address { space: Space::Private, offset } => VarLocation::private(offset, variable.size),
            Address { space: Space::Local, .. } => Some(VarLocation::Wave),
            _ => None,
        }
    }

    fn place(&self, generic: u64) -> Address {
        apertures::place(Address::global(generic))
    }

    async fn read_piece(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        piece: Piece,
        lanes: &[Lane],
    ) -> Option<Vec<u32>> {
        match piece {
            Piece::Register(number) => {
                let command = crate::mi::Command::console(&format!("with print elements 64 -- output/x $v{number}"));
                let vector = debugger.at(context, command).await.ok()?.console;
                let words: Vec<_> =
                    parse::value(&vector, Language::C).each_part().map(|piece| piece.value.unsigned()).collect();
                lanes.iter().map(|lane| (*words.get(lane.index as usize)?)?.try_into().ok()).collect()
            }
            // Private memory is interleaved: word 0 of every lane, then word 1 of every lane.
            Piece::Private { offset, size } => {
                let row_size = 4 * 8 * debugger.read_number(context, "sizeof($exec)").await.ok()?;
                let address = format!("private_wave#{:#x}", offset / 4 * row_size);
                let row = debugger.read_bytes(context, &address, row_size as usize).await.ok()?;
                let own = |lane: &Lane| row.get(4 * lane.index as usize + offset as usize % 4..)?.get(..size);
                lanes.iter().map(|lane| own(lane).map(word)).collect()
            }
        }
    }
}
