//! The way to a term that lies in memory: `in[gid]`, `p.out[i * D + d]`, `node->next->x`.
//!
//! The debugger tells the types' sizes and offsets, once. Each lane's address then follows from its own variables.

use super::term::{Site, target_space};
use crate::model::expression::arithmetic::{Doubt, Operand};
use crate::model::expression::formula::{Formula, Step};
use crate::model::expression::{BinaryOp, Node, TypeName, UnaryOp};
use crate::model::{Address, Expr, Space, Type, TypeKind};

/// Where an object is imagined, to learn the offset of a member. Some debuggers do not follow a null pointer.
const ANY_ADDRESS: u64 = 0x1000;

/// How an address is worked out.
pub enum Path {
    At(Address),
    /// Where a pointer leads. Its type may name the space.
    Target(Step, Space),
    Member(Box<Path>, i64),
    /// An index, and the size of an element.
    Element(Box<Path>, Step, i64),
}

impl Path {
    /// `place` tells where a generic address is.
    pub fn address(
        &self,
        term: &impl Fn(usize) -> Result<Operand, Doubt>,
        place: &impl Fn(u64) -> Address,
    ) -> Result<Address, Doubt> {
        let (start, distance) = match self {
            Self::At(address) => return Ok(*address),
            Self::Target(pointer, Space::Generic) => return Ok(place(bits(pointer.value(term)?)?)),
            Self::Target(pointer, space) => return Ok(Address { space: *space, offset: bits(pointer.value(term)?)? }),
            Self::Member(whole, offset) => (whole.address(term, place)?, *offset),
            Self::Element(first, index, size) => {
                (first.address(term, place)?, bits(index.value(term)?)?.cast_signed().wrapping_mul(*size))
            }
        };
        Ok(Address { offset: start.offset.wrapping_add_signed(distance), ..start })
    }
}

fn bits(operand: Operand) -> Result<u64, Doubt> {
    match operand {
        Operand::Pointer(bits) => Ok(bits),
        Operand::Integer(number, _) => Ok(number as u64),
        Operand::Float(..) => Err(Doubt::Undecided),
    }
}

/// Each method gives `None` for what only the debugger can follow.
pub struct Pathfinder<'a> {
    pub site: &'a Site<'a>,
    /// It gains the pointers and indices as terms.
    pub formula: &'a mut Formula,
}

impl Pathfinder<'_> {
    /// Where the value of an expression is. That of a reference is what it refers to.
    pub async fn object(&mut self, object: &Expr) -> Option<Path> {
        let own = self.site.definition(object).await?;
        match own.is_reference() {
            true => self.target(&object.ungrouped().address(), own.referent()),
            false => self.storage(object).await,
        }
    }

    /// Where a variable, a member or an element is itself.
    pub async fn storage(&mut self, object: &Expr) -> Option<Path> {
        let object = object.ungrouped();
        match object.parts() {
            (Node::Name(name), _) if self.site.scope.members.contains(name) => {
                Box::pin(self.storage(&Expr::c("*this").member(name)?)).await
            }
            (Node::Name(name), _) => {
                let address = self.site.address(&object.address()).await?;
                // Only there does a local have the same address in all lanes.
                let is_on_chip = matches!(address.space, Space::Private | Space::Local);
                (is_on_chip || !self.site.scope.is_local(name)).then_some(Path::At(address))
            }
            (Node::Member { name, .. }, [whole]) => Box::pin(self.member(object, whole, name)).await,
            (Node::Index, [first, index]) => Box::pin(self.element(first, index, 1)).await,
            (Node::Unary(UnaryOp::Dereference), [pointer]) => Box::pin(self.pointer(pointer)).await,
            _ => None,
        }
    }

    /// gdb takes `.` on a pointer too, and gives a bit-field the address of its word.
    async fn member(&mut self, member: &Expr, whole: &Expr, name: &str) -> Option<Path> {
        let (of_whole, own) = (self.site.definition(whole).await?, self.site.definition(member).await?);
        let may_be_bit_field = matches!(own.kind, TypeKind::Bool | TypeKind::Enum { .. })
            || matches!(own.kind, TypeKind::Number(scalar) if !scalar.is_float());
        if may_be_bit_field && !has_whole_member(of_whole.pointee().unwrap_or(of_whole.referent()), name) {
            return None;
        }
        let pointer = if of_whole.pointee().is_some() { whole.pointee().address() } else { whole.address() };
        let imagined = Expr::hex(ANY_ADDRESS).cast(TypeName::type_of(&self.site.spell(&pointer)));
        let address = imagined.pointee().member(name)?.address();
        let address = if own.is_reference() { address.address() } else { address };
        let offset = self.site.number(&address).await?.checked_sub(ANY_ADDRESS)?;
        // A static member is elsewhere.
        if offset > self.site.number(&imagined.pointee().size()).await? {
            return None;
        }
        let start = if of_whole.pointee().is_some() { self.pointer(whole).await } else { self.object(whole).await };
        Some(Path::Member(start?.into(), offset.try_into().ok()?))
    }

    async fn element(&mut self, first: &Expr, index: &Expr, direction: i64) -> Option<Path> {
        let start = self.pointer(first).await?;
        let size = i64::try_from(self.site.number(&first.pointee().size()).await?).ok()?;
        Some(Path::Element(start.into(), self.formula.part(index)?, direction * size))
    }

    /// Where a pointer leads, or where an array begins.
    async fn pointer(&mut self, pointer: &Expr) -> Option<Path> {
        let pointer = pointer.ungrouped();
        let own = self.site.definition(pointer).await?;
        if let TypeKind::Array(..) = own.referent().kind {
            return Box::pin(self.object(pointer)).await;
        }
        let pointee = own.pointee()?;
        match pointer.parts() {
            (Node::Unary(UnaryOp::AddressOf), [object]) => Box::pin(self.object(object)).await,
            (Node::Binary(BinaryOp::Subtract), [first, index]) => Box::pin(self.element(first, index, -1)).await,
            (Node::Binary(BinaryOp::Add), [first, index] | [index, first]) if self.is_address(first).await => {
                Box::pin(self.element(first, index, 1)).await
            }
            (Node::Cast(_) | Node::NamedCast(..), [operand]) => match without_space(operand) {
                operand if self.is_address(operand).await => Box::pin(self.pointer(operand)).await,
                number => self.target(number, pointee),
            },
            (Node::Convenience(_), _) if self.site.is_workgroup_pointer(pointer) => {
                self.site.address(pointer).await.map(Path::At)
            }
            _ => self.target(pointer, pointee),
        }
    }

    fn target(&mut self, pointer: &Expr, pointee: &Type) -> Option<Path> {
        Some(Path::Target(self.formula.part(pointer)?, target_space(&self.site.stop.debugger, pointee)?))
    }

    async fn is_address(&self, operand: &Expr) -> bool {
        let own = self.site.definition(operand).await;
        own.is_some_and(|own| matches!(own.referent().kind, TypeKind::Pointer(_) | TypeKind::Array(..)))
    }
}

/// The `p` of `generic#(unsigned long long)p`, which only helps the debugger to follow it.
fn without_space(operand: &Expr) -> &Expr {
    match operand.ungrouped().parts() {
        (Node::InSpace(space), [Expr { node: Node::Cast(_), operands }]) if space == "generic" => &operands[0],
        _ => operand,
    }
}

/// Whether a member is known to lie in the record, and to be no bit-field.
pub fn has_whole_member(record: &Type, name: &str) -> bool {
    match &record.kind {
        TypeKind::Record(fields) => fields.iter().any(|field| field.name == name && field.bits.is_none()),
        kind => matches!(kind, TypeKind::Packed(_) | TypeKind::Vector(_)),
    }
}
