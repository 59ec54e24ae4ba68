//! Some lanes of one wave that are in the same calls, and the two ways to read them.

use super::memory::Memory;
use crate::Result;
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::{Bulk, Piece};
use crate::lanes::reader;
use crate::model::expression::TypeName;
use crate::model::expression::arithmetic::{Doubt, Layout, Operand};
use crate::model::expression::coordinates::{Position, Vector};
use crate::model::number::Scalar;
use crate::model::{Address, Dispatch, Expr, FrameContext, Lane, Space, ThreadKey, Wave};

#[derive(Clone, Copy)]
pub struct Lanes<'a> {
    pub debugger: &'a Debugger,
    pub memory: &'a Memory,
    pub wave: &'a Wave,
    pub dispatch: Option<&'a Dispatch>,
    pub lanes: &'a [Lane],
    /// The frame that is meant, in any lane that is in the same calls.
    pub frame: FrameContext,
    /// The coordinates whose names are variables of that frame.
    pub hidden: &'a [Vector],
}

impl<'a> Lanes<'a> {
    pub fn context(&self, lane: &Lane) -> FrameContext {
        FrameContext { thread: ThreadKey::Wave(self.wave.key), lane: lane.index, ..self.frame }
    }

    pub fn first(&self) -> FrameContext {
        self.context(&self.lanes[0])
    }

    pub fn position(&self, lane: &Lane) -> Position {
        Position::of(self.wave, self.dispatch, lane).without(self.hidden)
    }

    pub fn bulk(&self) -> Option<&'a dyn Bulk> {
        self.debugger.gpu().ok()?.bulk()
    }

    /// As many bytes as can be read in bulk from the start.
    pub async fn read_run(&self, start: Address, length: usize) -> Result<Vec<u8>> {
        let Some(bulk) = self.bulk() else { return Ok(Vec::new()) };
        bulk.read_run(self.debugger, self.first(), start, length).await
    }

    /// A variable in all these lanes at once.
    pub async fn gather(&self, layout: Layout, pieces: &[Piece]) -> Option<Vec<Operand>> {
        let mut values = vec![0; self.lanes.len()];
        for piece in pieces.iter().rev() {
            let words = self.bulk()?.read_piece(self.debugger, self.first(), *piece, self.lanes).await?;
            values.iter_mut().zip(words).for_each(|(bits, word)| *bits = *bits << 32 | u64::from(word));
        }
        Some(values.into_iter().map(|bits| layout.of_bits(bits)).collect())
    }

    /// The debugger's own value in one lane, exactly.
    pub async fn read(&self, lane: &Lane, term: &Expr, layout: Layout) -> Result<Operand, Doubt> {
        let term = self.position(lane).fill_in(term);
        let exact = match layout {
            // A cast would keep the bits by which the debugger marks the space.
            Layout::Pointer => term,
            _ => term.cast(TypeName::of_scalar(if layout.is_float() { Scalar::F64 } else { Scalar::Signed(8) })),
        };
        let reading = reader::evaluate_one(self.debugger, self.context(lane), exact).await;
        let value = reading.map_err(|_| Doubt::Undecided)?.map_err(Doubt::Unknown)?;
        match layout {
            // The bits of one into another space are not known.
            Layout::Pointer => {
                let plain = value.address().filter(|own| matches!(own.space, Space::Global | Space::Generic));
                plain.map(|address| Operand::Pointer(address.offset))
            }
            _ => value.number().and_then(|number| layout.of_widened(number)),
        }
        .ok_or(Doubt::Undecided)
    }
}
