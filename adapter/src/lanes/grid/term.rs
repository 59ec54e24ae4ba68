//! Where one term of a condition gets its values, for all lanes that are in the same calls.

use super::scope::Scope;
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::{Located, Piece, VarLocation};
use crate::lanes::reader;
use crate::model::expression::arithmetic::{Doubt, Layout, Operand};
use crate::model::expression::coordinates::{Coordinate, Vector};
use crate::model::expression::{BinaryOp, Node, TypeName};
use crate::model::number::Scalar;
use crate::model::{Expr, FrameContext, Lack, Lane, Type, TypeKind, Unavailable};

pub enum Source {
    Coordinate(Coordinate),
    /// It is the same in all the lanes. So is the lack of a value, or of a way to get one.
    Fixed(Result<Operand, Doubt>),
    PerWave(Layout),
    PerLane(Layout, Vec<Piece>),
}

/// A term's values in some lanes of one wave.
pub enum Column {
    Coordinate(Coordinate),
    Shared(Result<Operand, Doubt>),
    Each(Vec<Operand>),
}

pub const UNDECIDED: Source = Source::Fixed(Err(Doubt::Undecided));

impl Source {
    /// `hidden` are the coordinates whose names are variables of the frame.
    pub async fn of(debugger: &Debugger, scope: &Scope, term: &Expr, hidden: &[Vector]) -> Self {
        match Coordinate::of(term).filter(|coordinate| !hidden.contains(&coordinate.vector)) {
            Some(coordinate) => Self::Coordinate(coordinate),
            None => Self::of_variable(debugger, scope, term).await.unwrap_or(UNDECIDED),
        }
    }

    async fn of_variable(debugger: &Debugger, scope: &Scope, term: &Expr) -> Option<Self> {
        let context = scope.context;
        let root = root(debugger, context, term).await.filter(|root| !scope.members.contains(*root))?;
        let definition = debugger.definition(context, term).await.ok()?;
        let layout = layout(debugger, context, term, &definition).await?;
        let address = debugger.read(context, term.address()).await.ok()?;
        let address = address.and_then(|pointer| pointer.address().ok_or(Unavailable::other("It has no address")));
        let location = if scope.locals.contains(root) {
            let value = read(debugger, context, term, layout).await;
            if matches!(&value, Err(Doubt::Unknown(why)) if why.kind == Lack::OptimizedOut) {
                return Some(Self::Fixed(value));
            }
            let variable = Located { address, definition: &definition, size: layout.size() };
            debugger.gpu().ok()?.bulk()?.locate(debugger, context, variable).await?
        } else if address.is_err() || root == "warpSize" {
            // An enumerator, or another constant.
            VarLocation::Dispatch
        } else {
            VarLocation::Wave
        };
        Some(match location {
            VarLocation::Dispatch => Self::Fixed(read(debugger, context, term, layout).await),
            VarLocation::Wave => Self::PerWave(layout),
            VarLocation::Lane(pieces) => Self::PerLane(layout, pieces),
        })
    }

    pub async fn column(&self, debugger: &Debugger, context: FrameContext, term: &Expr, lanes: &[Lane]) -> Column {
        match self {
            Self::Coordinate(coordinate) => Column::Coordinate(*coordinate),
            Self::Fixed(value) => Column::Shared(value.clone()),
            Self::PerWave(layout) => Column::Shared(read(debugger, context, term, *layout).await),
            Self::PerLane(layout, pieces) => match read_bits(debugger, context, pieces, lanes).await {
                Some(bits) => Column::Each(bits.into_iter().map(|bits| layout.of_bits(bits)).collect()),
                None => Column::Shared(Err(Doubt::Undecided)),
            },
        }
    }
}

/// The variable in whose own bytes the term lies. gdb takes `.` on a pointer too, and gives a bit-field the address of
/// its word.
async fn root<'a>(debugger: &Debugger, context: FrameContext, mut term: &'a Expr) -> Option<&'a str> {
    loop {
        let whole = match term.ungrouped().parts() {
            (Node::Name(name), _) => return Some(name),
            (Node::Member { is_indirect: false, .. }, [whole])
            | (Node::Index, [whole, Expr { node: Node::Literal(_), .. }]) => whole,
            _ => return None,
        };
        let is_within = match (term.ungrouped().parts(), &debugger.definition(context, whole).await.ok()?.kind) {
            ((Node::Member { name, .. }, _), TypeKind::Record(fields)) => {
                fields.iter().any(|field| field.name == *name && field.bits.is_none())
            }
            ((Node::Member { .. }, _), TypeKind::Packed(_) | TypeKind::Vector(_)) => true,
            ((Node::Index, [_, Expr { node: Node::Literal(index), .. }]), TypeKind::Array(_, length)) => {
                index.parse().is_ok_and(|index: usize| index < *length)
            }
            _ => false,
        };
        term = is_within.then_some(whole)?;
    }
}

async fn read_bits(debugger: &Debugger, context: FrameContext, pieces: &[Piece], lanes: &[Lane]) -> Option<Vec<u64>> {
    let mut values = vec![0; lanes.len()];
    for piece in pieces.iter().rev() {
        let words = debugger.gpu().ok()?.bulk()?.read_piece(debugger, context, *piece, lanes).await?;
        values.iter_mut().zip(words).for_each(|(bits, word)| *bits = *bits << 32 | u64::from(word));
    }
    Some(values)
}

/// The debugger's own value, exactly.
pub async fn read(debugger: &Debugger, context: FrameContext, term: &Expr, layout: Layout) -> Result<Operand, Doubt> {
    let widest = TypeName::of_scalar(if layout.is_float() { Scalar::F64 } else { Scalar::Signed(8) });
    let reading = reader::evaluate_one(debugger, context, term.cast(widest)).await.map_err(|_| Doubt::Undecided)?;
    reading.map_err(Doubt::Unknown)?.number().and_then(|number| layout.of_widened(number)).ok_or(Doubt::Undecided)
}

async fn layout(debugger: &Debugger, context: FrameContext, term: &Expr, definition: &Type) -> Option<Layout> {
    let size =
        debugger.read_number(context, term.size()).await.ok().filter(|size| [1, 2, 4, 8].contains(size))? as usize;
    let layout = match definition.kind {
        TypeKind::Pointer(_) => Layout::Pointer,
        TypeKind::Number(scalar) if scalar.is_float() => Layout::Number(scalar),
        TypeKind::Number(_) | TypeKind::Bool | TypeKind::Enum { .. } => {
            let is_signed = Expr::integer(-1).cast(TypeName::type_of(term)).binary(BinaryOp::Less, Expr::integer(0));
            let is_signed = reader::test(debugger, context, &is_signed).await.ok()?.ok()?;
            Layout::Number(if is_signed { Scalar::Signed(size) } else { Scalar::Unsigned(size) })
        }
        _ => return None,
    };
    (layout.size() == size).then_some(layout)
}
