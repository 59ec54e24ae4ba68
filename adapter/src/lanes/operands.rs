//! Finds out what an operand is to arithmetic.

use crate::model::expression::Node;
use crate::model::expression::arithmetic::INT;
use crate::model::expression::lowering::OperandType;
use crate::model::number::Scalar;
use crate::model::{Expr, FrameContext, Language, TypeKind};
use crate::stop::Stop;

pub async fn operand_type(stop: &Stop, context: FrameContext, operand: &Expr) -> OperandType {
    let Some(definition) = stop.definition(context, operand).await else { return OperandType::Other };
    match definition.referent().kind {
        TypeKind::Bool => OperandType::Bool,
        TypeKind::Pointer(ref target)
            if context.language == Language::Fortran && matches!(target.kind, TypeKind::Number(_) | TypeKind::Bool) =>
        {
            OperandType::Alias
        }
        TypeKind::Function => OperandType::Function,
        TypeKind::Packed(packed) if packed.format.count == 1 => {
            OperandType::Wrapped(packed.format.scalar, packed.member)
        }
        TypeKind::Number(own @ (Scalar::Unsigned(4 | 8) | Scalar::Signed(8))) => {
            match width(stop, context, operand).await {
                Some(..32) => OperandType::Promoted(INT),
                _ => OperandType::Number(own),
            }
        }
        TypeKind::Number(own) => OperandType::Number(own),
        TypeKind::Enum { fits_int, .. } => match stop.debugger.read_number(context, operand.size()).await {
            Ok(..=4) if fits_int => OperandType::Promoted(INT),
            _ => OperandType::Other,
        },
        _ => OperandType::Other,
    }
}

/// The width of a bit-field.
async fn width(stop: &Stop, context: FrameContext, operand: &Expr) -> Option<u32> {
    let (Node::Member { name, .. }, [whole]) = operand.parts() else { return None };
    let whole = stop.definition(context, whole).await?;
    let TypeKind::Record(fields) = &whole.pointee().unwrap_or(whole.referent()).kind else { return None };
    fields.iter().find(|field| field.name == *name)?.bits
}
