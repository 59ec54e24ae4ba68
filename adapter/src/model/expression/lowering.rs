//! Rewrites an expression so that gdb gives the value that the compiler would.
//!
//! gdb has no `isnan`, gives the branches of `?:` no common type, takes enumerations and bit-fields for unsigned, will
//! not add truth values, and casts a struct around a half's bits as if it were any bytes.

use super::arithmetic::{self, INT, Operand};
use super::{BinaryOp, Expr, Node, TypeName, UnaryOp};
use crate::model::Language;
use crate::model::number::Scalar;

/// `abs` repeats its argument, so nesting it multiplies the nodes.
const MAX_NODES: usize = 8192;

/// What an operand is to arithmetic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperandType {
    Number(Scalar),
    Bool,
    /// An enumeration or a bit-field, and the type that it is promoted to.
    Promoted(Scalar),
    /// A struct around a small float's bits, and the member that holds them.
    Wrapped(Scalar, &'static str),
    Function,
    /// Fortran's pointer to a number, which stands for that number.
    Alias,
    /// A pointer, an array, a struct, or something that has no type at all.
    Other,
    /// No frame is at hand to ask. The result is then right, or an error, for every type of number.
    Unknown,
}

/// The functions that work with every debugger, though a GPU can call none.
#[derive(Clone, Copy, PartialEq)]
pub enum Builtin {
    IsNan,
    IsInf,
    IsFinite,
    Abs,
    /// It makes an integer a `double`.
    Fabs,
    /// It makes anything a `float`.
    Fabsf,
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("std::").or(name.strip_prefix("::")).unwrap_or(name) {
            "isnan" | "isnanf" | "__isnan" | "__isnanf" | "__hisnan" | "ieee_is_nan" => Self::IsNan,
            "isinf" | "isinff" => Self::IsInf,
            "isfinite" | "isfinitef" | "ieee_is_finite" => Self::IsFinite,
            "abs" | "absf" => Self::Abs,
            "fabs" => Self::Fabs,
            "fabsf" => Self::Fabsf,
            _ => return None,
        })
    }
}

/// `type_of` is asked only about the operands of arithmetic, and is given them lowered. `None` if it grows too long.
pub fn lower(expression: &Expr, language: Language, type_of: &mut dyn FnMut(&Expr) -> OperandType) -> Option<Expr> {
    let mut lowering = Lowering { language, type_of, is_too_long: false };
    Some(lowering.lower(expression).0).filter(|_| !lowering.is_too_long)
}

struct Lowering<'a> {
    language: Language,
    type_of: &'a mut dyn FnMut(&Expr) -> OperandType,
    is_too_long: bool,
}

/// A lowered expression, with its type if that follows from its operands'.
type Lowered = (Expr, Option<OperandType>);

fn scalar(operand: OperandType) -> Option<Scalar> {
    match operand {
        OperandType::Number(scalar) | OperandType::Promoted(scalar) => Some(arithmetic::promoted(scalar)),
        OperandType::Bool => Some(INT),
        _ => None,
    }
}

/// The usual arithmetic conversions.
fn common(left: OperandType, right: OperandType) -> OperandType {
    match scalar(left).zip(scalar(right)) {
        Some((left, right)) => OperandType::Number(arithmetic::common(left, right)),
        None if [left, right].contains(&OperandType::Unknown) => OperandType::Unknown,
        None => OperandType::Other,
    }
}

fn cast(expression: &Expr, to: Scalar) -> Expr {
    expression.cast(TypeName::of_scalar(to))
}

impl Lowering<'_> {
    fn lower(&mut self, expression: &Expr) -> Lowered {
        let same = |operands: Vec<Expr>| Expr::new(expression.node.clone(), operands);
        match expression.parts() {
            (Node::Name(name), _) if name == "nullptr" || name == "NULL" => {
                (Expr::integer(0), Some(OperandType::Number(INT)))
            }
            (Node::Call | Node::Subscript, [function, arguments @ ..]) => {
                self.application(expression, function, arguments)
            }
            (Node::Binary(operator), operands)
                if self.language == Language::Fortran && *operator != BinaryOp::Repeat =>
            {
                (same(operands.iter().map(|operand| self.target_of(operand)).collect()), None)
            }
            (Node::Unary(UnaryOp::Negate | UnaryOp::Not), [operand]) if self.language == Language::Fortran => {
                (same(vec![self.target_of(operand)]), None)
            }
            // Otherwise gdb's Fortran has the compiler's rules, and no casts.
            (_, operands) if self.language == Language::Fortran => (same(self.all(operands)), None),
            (Node::Literal(text), _) => (expression.clone(), Some(literal_type(text))),
            (Node::Group, [inner]) => {
                let (inner, own) = self.lower(inner);
                (same(vec![inner]), own)
            }
            (Node::Unary(operator), [operand]) if !matches!(operator, UnaryOp::Dereference | UnaryOp::AddressOf) => {
                self.unary(*operator, operand)
            }
            (Node::Binary(operator), [left, right]) if !matches!(operator, BinaryOp::Comma | BinaryOp::Repeat) => {
                self.binary(*operator, left, right)
            }
            (Node::Assign(_), [to, from]) => {
                let to = self.lower(to).0;
                let is_number = matches!((self.type_of)(to.ungrouped()), OperandType::Number(_));
                (same(vec![to, if is_number { self.number(from).0 } else { self.lower(from).0 }]), None)
            }
            (Node::Conditional, [test, yes, no]) => self.conditional(test, yes, no),
            (Node::Cast(to) | Node::NamedCast("static_cast", to), [operand]) if !to.is_indirect() => {
                let operand = match (self.number(operand), to.scalar()) {
                    // These make a struct an error.
                    ((operand, OperandType::Unknown), Some(to)) if to.is_float() => operand.unary(UnaryOp::Plus),
                    ((operand, OperandType::Unknown), Some(_)) => operand.binary(BinaryOp::Add, Expr::integer(0)),
                    ((operand, _), _) => operand,
                };
                (same(vec![operand]), to.scalar().map(OperandType::Number))
            }
            (_, operands) => (same(self.all(operands)), None),
        }
    }

    fn all(&mut self, expressions: &[Expr]) -> Vec<Expr> {
        expressions.iter().map(|expression| self.lower(expression).0).collect()
    }

    /// An operand of Fortran's arithmetic. gdb would compute with a pointer's address.
    fn target_of(&mut self, operand: &Expr) -> Expr {
        let operand = self.lower(operand).0;
        let may_be_pointer = matches!(operand.ungrouped().node, Node::Name(_) | Node::Member { .. });
        if may_be_pointer && (self.type_of)(operand.ungrouped()) == OperandType::Alias {
            operand.pointee()
        } else {
            operand
        }
    }

    /// An operand of arithmetic. A small float becomes a `float`.
    fn number(&mut self, operand: &Expr) -> (Expr, OperandType) {
        let (operand, own) = self.lower(operand);
        let single = OperandType::Number(Scalar::F32);
        match own.unwrap_or_else(|| (self.type_of)(operand.ungrouped())) {
            OperandType::Number(scalar) if scalar.is_float() && scalar.size() < 4 => {
                (cast(&operand, Scalar::F32), single)
            }
            OperandType::Wrapped(scalar, member) => match operand.member(member).filter(|_| !operand.has_effects()) {
                Some(bits) => (decoded(&bits, scalar), single),
                None => (operand, OperandType::Other),
            },
            other => (operand, other),
        }
    }

    fn promoted(&mut self, operand: &Expr) -> (Expr, OperandType) {
        match self.number(operand) {
            (operand, OperandType::Bool) => (cast(&operand, INT), OperandType::Number(INT)),
            (operand, OperandType::Promoted(to)) => (cast(&operand, to), OperandType::Number(to)),
            other => other,
        }
    }

    fn unary(&mut self, operator: UnaryOp, operand: &Expr) -> Lowered {
        if operator == UnaryOp::Not {
            return (self.number(operand).0.unary(operator), Some(OperandType::Bool));
        }
        let (operand, own) = self.promoted(operand);
        let is_plain_constant =
            matches!(&operand.node, Node::Literal(text) if Operand::of_literal(text).is_some_and(Operand::is_true));
        let result = match (operator, scalar(own)) {
            // gdb subtracts from zero, and so has no negative zero.
            (UnaryOp::Negate, Some(own)) if own.is_float() && !is_plain_constant => {
                operand.binary(BinaryOp::Multiply, Expr::integer(-1))
            }
            _ => operand.unary(operator),
        };
        (result, Some(common(own, own)))
    }

    fn binary(&mut self, operator: BinaryOp, left: &Expr, right: &Expr) -> Lowered {
        if matches!(operator, BinaryOp::And | BinaryOp::Or) {
            return (self.number(left).0.binary(operator, self.number(right).0), Some(OperandType::Bool));
        }
        let ((left, of_left), (right, of_right)) = (self.promoted(left), self.promoted(right));
        let own = match operator {
            _ if operator.is_comparison() => Some(OperandType::Bool),
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => Some(common(of_left, of_left)),
            // The difference of two pointers is a number.
            _ => Some(common(of_left, of_right)).filter(|own| *own != OperandType::Other),
        };
        (left.binary(operator, right), own)
    }

    fn conditional(&mut self, test: &Expr, yes: &Expr, no: &Expr) -> Lowered {
        let (test, (yes, of_yes), (no, of_no)) = (self.number(test).0, self.number(yes), self.number(no));
        let own = if of_yes == of_no { of_yes } else { common(of_yes, of_no) };
        let to = match own {
            OperandType::Number(to) if of_yes != of_no => Some(TypeName::of_scalar(to)),
            OperandType::Unknown => Some(TypeName::type_of(&yes.binary(BinaryOp::Add, no.clone()))),
            _ => None,
        };
        let choice = Expr::new(Node::Conditional, [test, yes, no]);
        let converted = to.map_or(choice.clone(), |to| choice.cast(to));
        (self.bounded(converted), Some(own))
    }

    fn application(&mut self, whole: &Expr, function: &Expr, arguments: &[Expr]) -> Lowered {
        let mut node = whole.node.clone();
        if let (Some(builtin), [argument]) = (function.name().and_then(Builtin::named), arguments)
            && !argument.has_effects()
        {
            return self.builtin(builtin, function, argument);
        }
        let function = self.lower(function).0;
        if node == Node::Subscript && !function.is_intrinsic() && (self.type_of)(&function) == OperandType::Function {
            node = Node::Call;
        }
        (Expr::new(node, [function].into_iter().chain(self.all(arguments))), None)
    }

    fn builtin(&mut self, builtin: Builtin, function: &Expr, argument: &Expr) -> Lowered {
        let (x, own) = match self.language {
            Language::C => self.promoted(argument),
            Language::Fortran if builtin == Builtin::Abs => {
                return (function.subscript([self.target_of(argument)]), None);
            }
            Language::Fortran => (self.target_of(argument), OperandType::Number(Scalar::F64)),
        };
        if own == OperandType::Other {
            // The program's own overload, if there is one. The parentheses make it a call like any other.
            return (Expr::new(Node::Call, [Expr::new(Node::Group, [function.clone()]), x]), None);
        }
        // The `+` makes a struct an error: gdb would compare its bytes.
        let x = if own == OperandType::Unknown { x.unary(UnaryOp::Plus) } else { x };
        let (x, own) = match (builtin, scalar(own)) {
            (Builtin::Fabs, Some(given)) if given.is_float() => (x, own),
            (Builtin::Fabs, _) => (cast(&x, Scalar::F64), OperandType::Number(Scalar::F64)),
            (Builtin::Fabsf, _) => (cast(&x, Scalar::F32), OperandType::Number(Scalar::F32)),
            _ => (x, common(own, own)),
        };
        let (zero, with_itself) = (Expr::integer(0), |operator| x.binary(operator, x.clone()));
        let is_finite = |operator| with_itself(BinaryOp::Subtract).binary(operator, zero.clone());
        let (meaning, own) = match builtin {
            Builtin::IsNan => (with_itself(BinaryOp::NotEqual), OperandType::Bool),
            Builtin::IsInf => {
                (with_itself(BinaryOp::Equal).binary(BinaryOp::And, is_finite(BinaryOp::NotEqual)), OperandType::Bool)
            }
            Builtin::IsFinite => (is_finite(BinaryOp::Equal), OperandType::Bool),
            Builtin::Abs | Builtin::Fabs | Builtin::Fabsf => {
                let branches = [x.binary(BinaryOp::Add, zero.clone()), zero.binary(BinaryOp::Subtract, x.clone())];
                (
                    Expr::new(
                        Node::Conditional,
                        [x.binary(BinaryOp::Greater, zero.clone())].into_iter().chain(branches),
                    ),
                    own,
                )
            }
        };
        (self.bounded(meaning), Some(own))
    }

    fn bounded(&mut self, expression: Expr) -> Expr {
        let size = |part: &Expr| if let Node::Cast(to) = &part.node { 1 + to.to_string().len() / 16 } else { 1 };
        self.is_too_long |= expression.walk().map(size).sum::<usize>() > MAX_NODES;
        if self.is_too_long { Expr::integer(0) } else { expression }
    }
}

fn literal_type(text: &str) -> OperandType {
    match Operand::of_literal(text) {
        _ if text == "true" || text == "false" => OperandType::Bool,
        Some(Operand::Integer(_, scalar) | Operand::Float(_, scalar)) => OperandType::Number(scalar),
        _ => OperandType::Other,
    }
}

/// The `float` that a small float's bits stand for, in arithmetic that any debugger can do.
fn decoded(bits: &Expr, scalar: Scalar) -> Expr {
    let value = Expr::c(&if scalar == Scalar::E8m0 { power_of_two() } else { signed_float(scalar) });
    value.rewrite(&mut |part| matches!(&part.node, Node::Name(_)).then(|| bits.clone()))
}

fn power_of_two() -> String {
    let powers: String =
        (0..8).map(|bit| format!(" * (bits & {} ? {:e} : 1.0)", 1 << bit, 2f64.powi(1 << bit))).collect();
    format!("(float)(~bits & 255 ? {:e}{powers} : 0.0 / 0.0)", 2f64.powi(-127))
}

fn signed_float(scalar: Scalar) -> String {
    let (exponent_bits, mantissa_bits, is_fnuz) = match scalar {
        Scalar::Fp8 { exponent_bits, fnuz } => (exponent_bits as i32, 7 - exponent_bits as i32, fnuz),
        Scalar::Micro { exponent_bits, mantissa_bits } => (exponent_bits as i32, mantissa_bits as i32, false),
        Scalar::Bf16 => (8, 7, false),
        _ => (5, 10, false),
    };
    let (one, sign) = (1 << mantissa_bits, 1 << (mantissa_bits + exponent_bits));
    let (mantissa, exponent_mask) = (format!("(bits & {})", one - 1), sign - one);
    let power = |bit| format!(" * (bits & {} ? {:e} : 1.0)", one << bit, 2f64.powi(1 << bit));
    let unit = 2f64.powi(1 - (1 << (exponent_bits - 1)) - mantissa_bits - i32::from(is_fnuz));
    let powers: String = (0..exponent_bits).map(power).collect();
    let finite = format!("(bits & {exponent_mask} ? {mantissa} + {one} : 2 * {mantissa}) * {unit:e}{powers}");
    let magnitude = match (is_fnuz, exponent_bits) {
        (true, _) => format!("(bits & 255) == 128 ? 0.0 / 0.0 : {finite}"),
        (false, ..4) => finite,
        (false, 4) => format!("~bits & 127 ? {finite} : 0.0 / 0.0"),
        (false, _) => format!("~bits & {exponent_mask} ? {finite} : ({mantissa} ? 0.0 : 1.0) / 0.0"),
    };
    format!("(float)((bits & {sign} ? -1.0 : 1.0) * ({magnitude}))")
}

#[cfg(test)]
mod tests {
    use super::super::formula::Formula;
    use super::*;
    use crate::model::NumberFormat;

    fn lowered(text: &str, own: OperandType) -> Option<Expr> {
        lower(&Expr::c(text), Language::C, &mut |_| own)
    }

    fn holds(condition: &str, own: OperandType, x: Operand) -> bool {
        Formula::of(&lowered(condition, own).unwrap()).unwrap().holds(&|_| Ok(x)).unwrap()
    }

    #[test]
    fn the_classes_of_floats_are_told_apart() {
        let classes = |x, scalar| {
            ["isnan(x)", "std::isinf (x)", "isfinite(x)", "1>fabsf(x)"]
                .map(|test| holds(test, OperandType::Number(scalar), Operand::Float(x, scalar)))
        };
        assert_eq!(classes(f64::NAN, Scalar::F32), [true, false, false, false]);
        assert_eq!(classes(f64::NEG_INFINITY, Scalar::F64), [false, true, false, false]);
        assert_eq!(classes(-0.5, Scalar::F16), [false, false, true, true]);
        let others = "v.abs(1) + p->abs(1) + labs(1)";
        assert_eq!(lowered(others, OperandType::Other).unwrap().to_string(), others);
        assert_eq!(lowered(&format!("{}x{}", "abs(".repeat(30), ")".repeat(30)), OperandType::Unknown), None);
    }

    #[test]
    fn conversions_are_those_of_c() {
        let (int, five) = (OperandType::Number(INT), Operand::Integer(5, INT));
        for truth in
            ["fabs(x - 6) / 2 == 0.5", "(x % 2 ? 1 : 2.0) / 2 == 0.5", "(x ? -1 : 0u) > 0", "1 / -(x * 0.0) < 0"]
        {
            assert!(holds(truth, int, five), "{truth}");
        }
        assert!(holds("x - 6 < 0", OperandType::Promoted(INT), Operand::Integer(5, Scalar::Unsigned(4))));
    }

    #[test]
    fn with_no_types_a_struct_becomes_an_error_and_never_a_number() {
        let text = |condition| lowered(condition, OperandType::Unknown).unwrap().to_string();
        assert_eq!(text("(float)h > 1 && (long)p"), "(float)+h > 1 && (long)(p + 0)");
        assert_eq!(text("isnan(h)"), "+h != +h");
        assert_eq!(text("i == 3 && !done"), "i == 3 && !done");
    }

    #[test]
    fn every_small_float_is_decoded_exactly() {
        for name in ["f16", "bf16", "e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz", "e2m1", "e2m3", "e3m2", "e8m0"] {
            let scalar = NumberFormat::parse(name).unwrap().scalar;
            let own = decoded(&Expr::c("raw"), scalar);
            let formula = Formula::of(&Expr::c(&format!("{own} == x || x != x && {own} != {own}"))).unwrap();
            let all = if scalar.size() == 1 { (0..0x100).step_by(1) } else { (0..0x10000).step_by(3) };
            for bits in all.chain([0x7c00, 0x7f80].into_iter().filter(|_| scalar.size() == 2)) {
                let terms = [
                    Operand::integer(bits.into(), Scalar::Unsigned(2)),
                    Operand::Float(scalar.float(bits), Scalar::F32),
                ];
                assert_eq!(formula.holds(&|term| Ok(terms[term])), Ok(true), "{name} {bits:#x}");
            }
        }
    }
}
