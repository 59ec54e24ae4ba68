//! Integer variables whose value in any lane is known without reading it, as that of `i = blockIdx.x * blockDim.x +
//! threadIdx.x` is. The machine code has to prove it.

use crate::debugger::dialect::MachineCode;
use crate::debugger::dialect::bulk::{Located, VarLocation};
use crate::debugger::truth_of;
use crate::model::expression::BinaryOp;
use crate::model::expression::arithmetic::Operand;
use crate::model::number::Scalar;
use crate::model::{Dim3, Expr, FrameContext, LaneState, TypeKind, Unavailable, Wave};
use crate::stop::Stop;
use futures_util::future::join_all;
use gpusan_machine_code::{Code, Memory, Origin, Read, Register};
use tokio::sync::OnceCell;

pub enum Derived {
    /// An argument of the kernel, or a constant.
    Fixed(Operand),
    /// The least significant word is first.
    Computed(Vec<Origin>, Scalar),
}

/// A wave, which stands for all of its dispatch that are at the same instruction.
pub struct Sample<'a> {
    stop: &'a Stop,
    wave: &'a Wave,
    context: FrameContext,
    source: &'a dyn MachineCode,
    code: OnceCell<Option<Code>>,
}

impl Derived {
    pub fn value(&self, group: Dim3, local_id: Dim3, lane: u32) -> Option<Operand> {
        match self {
            Self::Fixed(value) => Some(*value),
            Self::Computed(words, scalar) => {
                let join =
                    |high: u64, word: &Origin| Some(high << 32 | u64::from(word.value(group.0, local_id.0, lane)?));
                Some(Operand::integer(words.iter().rev().try_fold(0, join)?.into(), *scalar))
            }
        }
    }
}

impl<'a> Sample<'a> {
    pub fn new(stop: &'a Stop, wave: &'a Wave, context: FrameContext) -> Option<Self> {
        let source = stop.machine_code().filter(|_| stop.debugger.refuses_variables(context).is_none())?;
        Some(Self { stop, wave, context, source, code: OnceCell::new() })
    }

    pub async fn derive(&self, variable: &Expr) -> Option<Derived> {
        let (name, debugger, context) = (variable.name()?, &self.stop.debugger, self.context);
        let (gpu, definition) = (debugger.gpu().ok()?, self.stop.definition(context, variable).await?);
        if !matches!(definition.kind, TypeKind::Number(scalar) if !scalar.is_float()) {
            return None;
        }
        let scalar = self.scalar(variable).await?;
        let pointer = debugger.read(context, variable.address()).await.ok()?;
        let address = pointer.and_then(|pointer| pointer.address().ok_or(Unavailable::other("It has no address")));
        let located = Located { address, definition: &definition, size: scalar.size() };
        if let Some(registers) = gpu.registers_holding(&located) {
            let derived = Derived::Computed(self.origins(&registers, scalar).await?, scalar);
            return self.agrees(&derived, variable, scalar).await?.then_some(derived);
        }
        let locals = self.stop.locals(context).await.ok()?;
        let is_local = |name: &str| locals.iter().any(|local| local.name == name);
        let is_fixed = match is_local(name) {
            true => gpu.bulk()?.locate(debugger, context, located).await? == VarLocation::Dispatch,
            false => located.address.is_err() && !is_local("this"),
        };
        self.read(variable, context.lane, scalar).await.filter(|_| is_fixed).map(Derived::Fixed)
    }

    /// A narrower type's register has bits that are not the variable's.
    async fn scalar(&self, variable: &Expr) -> Option<Scalar> {
        let number = |expression| self.stop.debugger.read_number(self.context, expression);
        let size = number(variable.size()).await.ok().filter(|size| [4, 8].contains(size))? as usize;
        let zero = variable.binary(BinaryOp::Multiply, Expr::integer(0));
        let is_signed = zero.binary(BinaryOp::Subtract, Expr::integer(1)).binary(BinaryOp::Less, zero.clone());
        let is_signed = truth_of(&is_signed, self.context.language);
        Some(if number(is_signed).await.ok()? == 1 { Scalar::Signed(size) } else { Scalar::Unsigned(size) })
    }

    async fn origins(&self, registers: &[Register], scalar: Scalar) -> Option<Vec<Origin>> {
        let pc = self.wave.pc.filter(|_| 4 * registers.len() == scalar.size())?;
        let disassemble = async || {
            let function = self.stop.debugger.function_at(self.context, pc).await.ok()?;
            Some(Code::new(self.source.instruction_set(0), &function, &[]))
        };
        let code = self.code.get_or_init(disassemble).await.as_ref()?;
        join_all(registers.iter().map(|register| Origin::of(code, pc, *register, self))).await.into_iter().collect()
    }

    /// Whether the debugger reads the same in the wave's first and last lanes.
    async fn agrees(&self, derived: &Derived, variable: &Expr, scalar: Scalar) -> Option<bool> {
        let lanes = self.stop.lanes(self.wave.key).await.ok()?;
        let mut active = lanes.iter().filter(|lane| lane.state == LaneState::Active);
        for lane in [active.next(), active.next_back()].into_iter().flatten() {
            let own = derived.value(self.wave.group?, lane.local_id?, lane.index);
            if !self.read(variable, lane.index, scalar).await?.is_same_as(own?) {
                return Some(false);
            }
        }
        Some(true)
    }

    async fn read(&self, variable: &Expr, lane: u32, scalar: Scalar) -> Option<Operand> {
        let bits = variable.binary(BinaryOp::Add, Expr::c("0ULL"));
        let bits = self.stop.debugger.read_number(FrameContext { lane, ..self.context }, bits).await.ok()?;
        Some(Operand::integer(bits.into(), scalar))
    }
}

impl Memory for Sample<'_> {
    async fn read(&self, reads: &[Read]) -> Vec<Option<u64>> {
        self.source.read_numbers(&self.stop.debugger, self.wave, reads).await
    }
}
