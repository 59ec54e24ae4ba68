//! Reading a GPU's memory and values.

use crate::Result;
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::Bulk;
use crate::debugger::memory::Raw;
use crate::model::expression::coordinates::Position;
use crate::model::{Address, Expr, Frame, FrameContext, Space, Type, Unavailable, Variable, Wave};
use async_trait::async_trait;

#[async_trait(?Send)]
pub trait Memory {
    /// As many bytes as can be read from the start; never made-up ones. `context` may be a host thread's.
    async fn read_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        length: usize,
    ) -> Result<Vec<u8>>;

    /// Some of the bytes from the start, by way of a file. None if they are not in memory that can be read so.
    async fn copy_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        length: usize,
    ) -> Result<Vec<u8>> {
        match self.pointee(address, &Type::default()) {
            Address { space: Space::Global | Space::Generic, offset } => {
                debugger.copy(context, Raw::Memory, offset, length).await
            }
            _ => Ok(Vec::new()),
        }
    }

    async fn write_memory(
        &self,
        debugger: &Debugger,
        context: FrameContext,
        address: Address,
        bytes: &[u8],
    ) -> Result<()>;

    /// The size of the workgroup's local memory.
    async fn local_memory_size(&self, debugger: &Debugger, wave: &Wave) -> Result<Option<u64>>;

    /// Whether a variable of this type can itself be in local memory.
    fn may_be_in_local_memory(&self, declared: &Type) -> bool;

    /// The place that a pointer means, given the type of what it points to.
    fn pointee(&self, pointer: Address, _target: &Type) -> Address {
        pointer
    }

    /// Names at file scope that may be in local memory. `stack` is a lane's.
    async fn file_scope_names(&self, debugger: &Debugger, stack: &[Frame]) -> Vec<String>;
}

/// Memory that the debugger has given false zeros for.
pub struct Misread {
    /// An access of the same type that gives the true value, or fails as the memory should.
    pub truly: Expr,
    /// What to say if that fails.
    pub why_not: Unavailable,
    /// The memory is there, and `truly` reaches it.
    pub is_readable: bool,
}

/// For a debugger that loses the address space of the pointers and references which a kernel holds.
#[async_trait(?Send)]
pub trait Pointers {
    /// Whether a read failed for that reason.
    fn is_lost(&self, why: &Unavailable) -> bool;

    /// What a variable that is such a reference refers to.
    fn referent(&self, reference: &Expr) -> Expr;

    /// The expression as it must be put in this lane, which is at `position`. It means the same in any other.
    async fn mend(&self, debugger: &Debugger, context: FrameContext, expression: &Expr, position: Position) -> Expr;
}

/// What the lane reader must know about this debugger's values.
#[async_trait(?Send)]
pub trait Values {
    /// Why nothing can be read in a lane, if its wave's lanes have been listed and that is so.
    fn refuses_lane(&self, _context: FrameContext) -> Option<&'static str> {
        None
    }

    /// The expression as it must be put to mean one lane's part, if that differs.
    fn lane_expression(&self, _expression: &Expr, _lane: u32) -> Option<Expr> {
        None
    }

    /// A way to follow the pointers that the debugger cannot follow by itself.
    fn pointers(&self) -> Option<&dyn Pointers> {
        None
    }

    /// An expression for how many lanes a wave has, where the debugger may lack the program's name for that.
    fn wave_size(&self) -> Option<Expr> {
        None
    }

    /// Whether `info scope` is safe in a kernel.
    fn describes_scopes(&self) -> bool {
        true
    }

    /// A way to read a variable in many lanes at once.
    fn bulk(&self) -> Option<&dyn Bulk> {
        None
    }

    /// Whether a caller's variable is garbage while `innermost` runs, though the debugger shows a value for it.
    fn is_overwritten(&self, _variable: &Variable, _innermost: &str) -> bool {
        false
    }

    /// Whether this access can give zeros that are not really there.
    fn may_give_false_zeros(&self, _access: &Expr) -> bool {
        false
    }

    /// `None` if the zeros that `access` gives are really there.
    async fn misread(&self, _debugger: &Debugger, _context: FrameContext, _access: &Expr) -> Option<Misread> {
        None
    }
}
