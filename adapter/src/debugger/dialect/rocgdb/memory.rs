//! Memory and values in ROCgdb's address spaces.

use super::waves::dispatch_row;
use super::{RocGdb, local_memory, registers};
use crate::Result;
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::Bulk;
use crate::debugger::dialect::gpu::{Memory, Values};
use crate::model::{Address, Expr, Frame, FrameContext, Space, Type, Wave};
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
        debugger.read_bytes(context, &spelling(address), length).await
    }

    async fn write_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        bytes: &[u8],
    ) -> Result<()> {
        debugger.write_bytes(context, address, spelling, bytes).await
    }

    async fn local_memory_size(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<u64>> {
        Ok(dispatch_row(debugger, wave.dispatch).await?.as_ref().and_then(local_memory::size))
    }

    fn may_be_in_local_memory(&self, declared: &Type) -> bool {
        // The address of a reference is that of what it refers to.
        !declared.is_reference()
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

    fn bulk(&self) -> Option<&dyn Bulk> {
        Some(self)
    }
}

fn spelling(address: Address) -> String {
    match address.space {
        Space::Private => format!("private_lane#{:#x}", address.offset),
        Space::Global | Space::Local | Space::Generic => address.to_string(),
    }
}
