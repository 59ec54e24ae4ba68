//! Where one term of a condition gets its values, for all lanes that are in the same calls.

use super::lanes::Lanes;
use super::path::{Path, Pathfinder, has_whole_member};
use super::scope::Scope;
use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::{Located, Piece, VarLocation};
use crate::lanes::reader;
use crate::model::expression::arithmetic::{Doubt, Layout, Operand};
use crate::model::expression::coordinates::Coordinate;
use crate::model::expression::formula::Formula;
use crate::model::expression::{BinaryOp, Node, TypeName, UnaryOp};
use crate::model::number::Scalar;
use crate::model::{Address, Expr, Lack, Lane, Space, Type, TypeKind, Unavailable};
use crate::stop::Stop;
use std::rc::Rc;

pub enum Source {
    Coordinate(Coordinate),
    /// It is the same in all the lanes. So is the lack of a value, or of a way to get one.
    Fixed(Result<Operand, Doubt>),
    PerWave(Layout),
    PerLane(Layout, Vec<Piece>),
    InMemory(Layout, Path),
}

/// A term's values in some lanes of one wave.
pub enum Column {
    Coordinate(Coordinate),
    Shared(Result<Operand, Doubt>),
    Each(Vec<Operand>),
    /// Each is `None` until its lane needs it.
    Loaded(Vec<Option<Result<Operand, Doubt>>>),
}

pub const UNDECIDED: Source = Source::Fixed(Err(Doubt::Undecided));

/// The lane in which the debugger is asked about types and addresses.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub stop: &'a Stop,
    pub scope: &'a Scope,
    pub lanes: Lanes<'a>,
    pub lane: &'a Lane,
}

impl Site<'_> {
    /// As it can be given to a debugger that lacks the coordinates.
    pub fn spell(&self, expression: &Expr) -> Expr {
        self.lanes.position(self.lane).fill_in(expression)
    }

    pub async fn definition(&self, expression: &Expr) -> Option<Rc<Type>> {
        self.stop.definition(self.lanes.context(self.lane), &self.spell(expression)).await
    }

    pub async fn number(&self, expression: &Expr) -> Option<u64> {
        self.stop.debugger.read_number(self.lanes.context(self.lane), self.spell(expression)).await.ok()
    }

    async fn pointer(&self, pointer: &Expr) -> Option<Result<Address, Unavailable>> {
        let value = self.stop.debugger.read(self.lanes.context(self.lane), self.spell(pointer)).await.ok()?;
        Some(value.and_then(|value| value.address().ok_or(Unavailable::other("It has no address"))))
    }

    /// Where the debugger says that a pointer leads.
    pub async fn address(&self, pointer: &Expr) -> Option<Address> {
        let (address, own) = tokio::join!(self.pointer(pointer), self.definition(pointer));
        Some(match self.stop.debugger.gpu().ok()?.pointee(address?.ok()?, own?.pointee()?) {
            Address { space: Space::Global | Space::Generic, offset } => self.lanes.bulk()?.place(offset),
            placed => placed,
        })
    }

    /// Whether it is the debugger's variable through which a callee reaches one of the workgroup's.
    pub fn is_workgroup_pointer(&self, pointer: &Expr) -> bool {
        !self.scope.condition.walk().any(|typed| typed == pointer)
    }

    async fn layout(&self, term: &Expr, definition: &Type) -> Option<Layout> {
        let layout = match definition.kind {
            TypeKind::Pointer(_) => Layout::Pointer,
            TypeKind::Number(scalar) if scalar.is_float() => Layout::Number(scalar),
            TypeKind::Number(_) | TypeKind::Bool | TypeKind::Enum { .. } => Layout::Number(Scalar::Unsigned(0)),
            _ => return None,
        };
        let size = self.number(&term.size()).await.filter(|size| [1, 2, 4, 8].contains(size))? as usize;
        if layout.size() > 0 {
            return (layout.size() == size).then_some(layout);
        }
        let own = TypeName::type_of(&self.spell(term));
        let is_signed = Expr::integer(-1).cast(own).binary(BinaryOp::Less, Expr::integer(0));
        let is_signed =
            reader::test(&self.stop.debugger, self.lanes.context(self.lane), &is_signed).await.ok()?.ok()?;
        Some(Layout::Number(if is_signed { Scalar::Signed(size) } else { Scalar::Unsigned(size) }))
    }

    /// The variable in whose own bytes the term lies, at the same place in every lane.
    async fn root<'a>(&self, mut term: &'a Expr) -> Option<&'a str> {
        loop {
            let whole = match term.ungrouped().parts() {
                (Node::Name(name), _) => return Some(name.as_str()).filter(|name| !self.scope.members.contains(*name)),
                (Node::Member { is_indirect: false, .. }, [whole])
                | (Node::Index, [whole, Expr { node: Node::Literal(_), .. }]) => whole,
                _ => return None,
            };
            let (of_whole, own) = tokio::join!(self.definition(whole), self.definition(term));
            let is_within = match (term.ungrouped().parts(), &*of_whole?) {
                // A record's fields leave out its references.
                ((Node::Member { .. }, _), Type { kind: TypeKind::Record(_), .. }) if own?.is_reference() => true,
                ((Node::Member { name, .. }, _), record) => has_whole_member(record, name),
                ((_, [_, Expr { node: Node::Literal(index), .. }]), Type { kind: TypeKind::Array(_, length), .. }) => {
                    index.parse().is_ok_and(|index: usize| index < *length)
                }
                _ => false,
            };
            term = is_within.then_some(whole)?;
        }
    }
}

/// The space that the type of a pointer's target names, or else the generic one.
pub fn target_space(debugger: &Debugger, target: &Type) -> Option<Space> {
    let space = debugger.gpu().ok()?.pointee(Address::global(0), target).space;
    Some(if space == Space::Global { Space::Generic } else { space })
}

impl Source {
    /// `formula` gains the terms that lead to this one.
    pub async fn of(site: &Site<'_>, term: &Expr, formula: &mut Formula) -> Self {
        match Coordinate::of(term).filter(|coordinate| !site.lanes.hidden.contains(&coordinate.vector)) {
            Some(coordinate) => Self::Coordinate(coordinate),
            None => Self::of_value(site, term, formula).await.unwrap_or(UNDECIDED),
        }
    }

    async fn of_value(site: &Site<'_>, term: &Expr, formula: &mut Formula) -> Option<Self> {
        if matches!(term.node, Node::Convenience(_)) {
            return None;
        }
        let (definition, mut finder) = (site.definition(term).await?, Pathfinder { site, formula });
        if definition.is_reference() {
            let layout = site.layout(&term.address().pointee(), definition.referent()).await?;
            return Some(Self::InMemory(layout, finder.object(term).await?));
        }
        // The address of a reference is the pointer that it is made of.
        let stored = match term.parts() {
            (Node::Unary(UnaryOp::AddressOf), [inner]) if site.definition(inner).await?.is_reference() => inner,
            _ => term,
        };
        let layout = site.layout(term, &definition).await?;
        match site.root(stored).await {
            Some(root) => Self::of_variable(site, root, term, layout, &definition).await,
            None => Some(Self::InMemory(layout, site.lanes.bulk().and(finder.storage(stored).await)?)),
        }
    }

    async fn of_variable(site: &Site<'_>, root: &str, term: &Expr, layout: Layout, definition: &Type) -> Option<Self> {
        let (lanes, pointer) = (site.lanes, term.address());
        let (address, value) = tokio::join!(site.pointer(&pointer), lanes.read(site.lane, term, layout));
        let address = address?;
        if matches!(&value, Err(Doubt::Unknown(why)) if why.kind == Lack::OptimizedOut) {
            return Some(Self::Fixed(value));
        }
        let location = if site.scope.is_local(root) {
            let variable = Located { address: address.clone(), definition, size: layout.size() };
            lanes.bulk()?.locate(lanes.debugger, lanes.context(site.lane), variable).await?
        } else if address.is_err() || root == "warpSize" {
            // An enumerator, or another constant.
            VarLocation::Dispatch
        } else {
            VarLocation::Wave
        };
        Some(match location {
            VarLocation::Dispatch => Self::Fixed(value),
            VarLocation::Lane(pieces) => Self::PerLane(layout, pieces),
            VarLocation::Wave => match site.address(&pointer).await {
                Some(Address { space: Space::Global, .. }) if !site.scope.is_local(root) => Self::Fixed(value),
                Some(address @ Address { space: Space::Local, .. }) => Self::InMemory(layout, Path::At(address)),
                _ => Self::PerWave(layout),
            },
        })
    }

    pub async fn column(&self, term: &Expr, lanes: Lanes<'_>) -> Column {
        match self {
            Self::Coordinate(coordinate) => Column::Coordinate(*coordinate),
            Self::Fixed(value) => Column::Shared(value.clone()),
            Self::PerWave(layout) => Column::Shared(lanes.read(&lanes.lanes[0], term, *layout).await),
            Self::PerLane(layout, pieces) => {
                lanes.gather(*layout, pieces).await.map_or(Column::Shared(Err(Doubt::Undecided)), Column::Each)
            }
            Self::InMemory(..) => Column::Loaded(vec![None; lanes.lanes.len()]),
        }
    }
}
