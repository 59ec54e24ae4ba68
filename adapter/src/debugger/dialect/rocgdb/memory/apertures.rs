//! A kernel's plain pointers are generic: two ranges of their values, the apertures, mean local and private memory.
//!
//! Before ROCm 10.2, ROCgdb takes every such pointer or reference for a global one, and cannot follow it into an
//! aperture. It can once `generic#` stands before the same number.

use crate::debugger::Debugger;
use crate::model::expression::coordinates::{Coordinate, Position, Vector};
use crate::model::expression::{BinaryOp, Node, TypeName, UnaryOp};
use crate::model::number::Scalar;
use crate::model::{Address, Expr, FrameContext, Lack, Space, Unavailable};
use futures_util::future::join_all;

/// Linux's driver puts them here for every GPU that ROCgdb supports.
const APERTURES: [(Space, u64, &str); 2] =
    [(Space::Local, 1 << 48, "local"), (Space::Private, 2 << 48, "private_lane")];
const APERTURE_SIZE: u64 = 1 << 32;
/// Each pointer in a chain doubles the text.
const MAX_LENGTH: usize = 1 << 14;

/// Local memory's, and then private memory's.
pub fn ranges() -> [std::ops::Range<u64>; 2] {
    APERTURES.map(|(_, start, _)| start..start + APERTURE_SIZE)
}

/// The place that a wave means by an address. Outside the apertures, a generic one is global.
pub fn place(address: Address) -> Address {
    if !matches!(address.space, Space::Global | Space::Generic) {
        return address;
    }
    let within = |(space, start, _)| {
        address
            .offset
            .checked_sub(start)
            .filter(|offset| *offset < APERTURE_SIZE)
            .map(|offset| Address { space, offset })
    };
    APERTURES.into_iter().find_map(within).unwrap_or(Address::global(address.offset))
}

/// Whether it is in an aperture, and the debugger does not know.
fn is_bare(address: Address) -> bool {
    address.space == Space::Global && place(address).space != Space::Global
}

pub fn is_bare_failure(why: &Unavailable) -> bool {
    let named = why.message.rsplit(' ').next().and_then(|word| Address::parse(word.trim_end_matches(['>', '.', ')'])));
    why.kind == Lack::NoAccess && named.is_some_and(is_bare)
}

fn in_space(space: &str, number: Expr) -> Expr {
    Expr::new(Node::InSpace(space.into()), [number])
}

/// `#` takes only an integer, and gives a `void *`. The type is that of `like`, which gdb may read to find that.
fn generic(pointer: &Expr, like: &Expr) -> Expr {
    in_space("generic", pointer.cast(TypeName::of_scalar(Scalar::Unsigned(8)))).cast(TypeName::type_of(like))
}

/// A plain pointer, also from an array or from a reference to a pointer.
fn plain(pointer: &Expr) -> Expr {
    pointer.pointee().address()
}

pub fn referent(reference: &Expr) -> Expr {
    generic(&reference.address(), &reference.address()).pointee()
}

/// An address, or why there is none.
type Probe = Result<Address, Unavailable>;

fn is_out_of_reach(probe: &Probe) -> bool {
    probe.as_ref().map_or_else(is_bare_failure, |address| is_bare(*address))
}

/// Puts `generic#` on the pointers that need it in one lane. The result holds for any value that they have in others.
pub struct Mender<'a> {
    pub debugger: &'a Debugger,
    pub context: FrameContext,
    pub position: Position,
}

impl Mender<'_> {
    pub async fn mend(&self, expression: &Expr) -> Expr {
        let operands = async || join_all(expression.operands.iter().map(|operand| Box::pin(self.mend(operand)))).await;
        let with = |operands: Vec<Expr>| Expr::new(expression.node.clone(), operands);
        match expression.parts() {
            _ if Coordinate::of(expression).is_some() => expression.clone(),
            (Node::Call, _) => expression.clone(),
            (Node::Name(name), _) if Vector::named(name).is_none() => self.variable(expression, name).await,
            // An address that needs no help keeps its bits.
            (Node::Unary(UnaryOp::AddressOf), _) if self.probe(expression).await.is_ok() => expression.clone(),
            (Node::Member { .. } | Node::Index | Node::Unary(UnaryOp::Dereference), _) => {
                self.access(with(operands().await)).await
            }
            (Node::Binary(operator), _) if operator.is_comparison() || *operator == BinaryOp::Subtract => {
                with(self.in_one_space(&expression.operands, operands().await).await)
            }
            _ => with(operands().await),
        }
    }

    /// The value of an expression that is an address.
    async fn probe(&self, pointer: &Expr) -> Probe {
        let no_address = || Unavailable::other("It is no address");
        if pointer.has_effects() || pointer.to_string().len() > MAX_LENGTH {
            return Err(no_address());
        }
        let told =
            self.debugger.evaluate_as_given(self.context, &[self.position.fill_in(pointer)], Default::default()).await;
        told.ok().and_then(|mut told| told.pop()).ok_or_else(no_address)??.address().ok_or_else(no_address)
    }

    /// A type's text is final, so it can have no coordinates left in it.
    fn generic(&self, pointer: &Expr, like: &Expr) -> Expr {
        generic(pointer, &self.position.fill_in(like))
    }

    /// A reference, or a member that is named without its `this`.
    async fn variable(&self, variable: &Expr, name: &str) -> Expr {
        let address = self.probe(&variable.address()).await;
        if !is_out_of_reach(&address) {
            return variable.clone();
        }
        match Expr::c("*this").member(name) {
            Some(member) if self.probe(&member.address()).await == address => Box::pin(self.mend(&member)).await,
            _ if address.is_ok() => referent(variable),
            _ => variable.clone(),
        }
    }

    /// Its operands are mended already.
    async fn access(&self, mut access: Expr) -> Expr {
        if !access.has_effects() && !is_out_of_reach(&self.probe(&access.address()).await) {
            return access;
        }
        if self.probe(&plain(&access.operands[0])).await.is_ok_and(is_bare) {
            access.operands[0] = self.generic(&access.operands[0], &plain(&access.operands[0]));
        }
        // A member can be a reference itself.
        match self.probe(&access.address()).await.is_ok_and(is_bare) {
            true => self.generic(&access.address(), &access.address()).pointee(),
            false => access,
        }
    }

    /// The debugger compares and subtracts pointers by their bits, and keeps their spaces among those.
    async fn in_one_space(&self, given: &[Expr], operands: Vec<Expr>) -> Vec<Expr> {
        let is_number = |operand: &Expr| matches!(operand.node, Node::Literal(_)) || Coordinate::of(operand).is_some();
        if operands.iter().any(is_number) {
            return operands;
        }
        let probes = join_all(operands.iter().map(async |operand| self.probe(&plain(operand)).await)).await;
        let [Ok(left), Ok(right)] = probes[..] else { return operands };
        let has_aperture = |address: Address| matches!(address.space, Space::Local | Space::Private);
        let is_unknown = |one: Address, other: Address| {
            is_bare(one) || one.space == Space::Generic || one.space == Space::Global && has_aperture(other)
        };
        if left.space == right.space || !(is_unknown(left, right) || is_unknown(right, left) || operands != given) {
            return operands;
        }
        // From ROCm 10.2 a space is part of a pointer's type, and a cast to that would undo the conversion.
        let like = plain(&operands[usize::from(has_aperture(left))]);
        let convert = |(operand, address): (&Expr, Address)| {
            let bytes = |pointer: &Expr| pointer.cast(TypeName::of_scalar(Scalar::Signed(1)).pointer());
            let number = APERTURES.into_iter().find(|(space, ..)| *space == address.space).map(|(_, start, space)| {
                let offset = bytes(operand).binary(BinaryOp::Subtract, bytes(&in_space(space, Expr::integer(0))));
                Expr::hex(start).binary(BinaryOp::Add, offset)
            });
            self.generic(number.as_ref().unwrap_or(operand), &like)
        };
        operands.iter().zip([left, right]).map(convert).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_placed_by_its_aperture() {
        let cases = [
            ("0x1000000000040", "local#0x40"),
            ("generic#0x2000000000008", "private#0x8"),
            ("generic#0x7fff00001000", "0x7fff00001000"),
            ("0x1234500000000", "0x1234500000000"),
            ("local#0x40", "local#0x40"),
        ];
        for (given, meant) in cases {
            assert_eq!(place(Address::parse(given).unwrap()).to_string(), meant);
        }
    }
}
