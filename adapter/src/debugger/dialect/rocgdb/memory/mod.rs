//! Memory and values in ROCgdb's address spaces.

pub(super) mod apertures;

use super::waves::dispatch_row;
use super::{RocGdb, local_memory, registers};
use crate::Result;
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::Bulk;
use crate::debugger::dialect::gpu::{Memory, Pointers, Values};
use crate::model::expression::coordinates::Position;
use crate::model::{Address, Expr, Frame, FrameContext, Space, Type, Unavailable, Wave};
use async_trait::async_trait;

#[async_trait(?Send)]
impl Memory for RocGdb {
    async fn read_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        length: usize,
    ) -> Result<Vec<u8>> {
        debugger.read_bytes(context, &spelling(meant(context, address)), length).await
    }

    async fn write_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        bytes: &[u8],
    ) -> Result<()> {
        debugger.write_bytes(context, meant(context, address), spelling, bytes).await
    }

    async fn local_memory_size(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<u64>> {
        Ok(dispatch_row(debugger, wave.dispatch).await?.as_ref().and_then(local_memory::size))
    }

    fn may_be_in_local_memory(&self, declared: &Type) -> bool {
        // The address of a reference is that of what it refers to.
        !declared.is_reference()
    }

    fn pointee(&self, pointer: Address, _target: &Type) -> Address {
        apertures::place(pointer)
    }

    async fn file_scope_names(&self, debugger: &Debugger, stack: &[Frame]) -> Vec<String> {
        local_memory::declared_in_sources(&debugger.sources, stack)
    }
}

#[async_trait(?Send)]
impl Values for RocGdb {
    fn lane_expression(&self, expression: &Expr, lane: u32) -> Option<Expr> {
        expression.has_convenience().then(|| registers::narrow(expression, lane))
    }

    fn pointers(&self) -> Option<&dyn Pointers> {
        Some(self)
    }

    fn wave_size(&self) -> Option<Expr> {
        Some("(int)(8 * sizeof($exec))".into())
    }

    fn bulk(&self) -> Option<&dyn Bulk> {
        Some(self)
    }
}

#[async_trait(?Send)]
impl Pointers for RocGdb {
    fn is_lost(&self, why: &Unavailable) -> bool {
        apertures::is_bare_failure(why)
    }

    fn referent(&self, reference: &Expr) -> Expr {
        apertures::referent(reference)
    }

    async fn mend(&self, debugger: &Debugger, context: FrameContext, expression: &Expr, position: Position) -> Expr {
        apertures::Mender { debugger, context, position }.mend(expression).await
    }
}

/// The host has no apertures.
fn meant(context: FrameContext, address: Address) -> Address {
    if context.thread.wave().is_some() { apertures::place(address) } else { address }
}

fn spelling(address: Address) -> String {
    match address.space {
        Space::Private => format!("private_lane#{:#x}", address.offset),
        Space::Global | Space::Local | Space::Generic => address.to_string(),
    }
}
