//! C's arithmetic. What C leaves undefined is left to the debugger.

use super::{BinaryOp, UnaryOp};
use crate::model::Unavailable;
use crate::model::number::{Number, Scalar};
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// Already promoted: it has 4 or 8 bytes.
    Integer(i128, Scalar),
    Float(f64, Scalar),
    Pointer(u64),
}

/// Why there is no value.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// Only the debugger can tell.
    Undecided,
    /// Nor can the debugger.
    Unknown(Unavailable),
}

/// How a variable's bits are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Number(Scalar),
    Pointer,
}

pub const INT: Scalar = Scalar::Signed(4);

/// The integer promotions. A small float is promoted to `float`.
pub fn promoted(scalar: Scalar) -> Scalar {
    match (scalar.size() < INT.size(), scalar.is_float()) {
        (true, true) => Scalar::F32,
        (true, false) => INT,
        (false, _) => scalar,
    }
}

/// The usual arithmetic conversions, of types that are promoted already.
pub fn common(left: Scalar, right: Scalar) -> Scalar {
    let rank = |scalar: &Scalar| (scalar.is_float(), scalar.size(), matches!(scalar, Scalar::Unsigned(_)));
    std::cmp::max_by_key(left, right, rank)
}

impl Layout {
    pub fn size(self) -> usize {
        match self {
            Self::Number(scalar) => scalar.size(),
            Self::Pointer => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Number(scalar) if scalar.is_float())
    }

    pub fn of_bits(self, bits: u64) -> Operand {
        match self {
            Self::Pointer => Operand::Pointer(bits),
            Self::Number(scalar) if scalar.is_float() => Operand::Float(scalar.float(bits), promoted(scalar)),
            Self::Number(scalar) => Operand::integer(bits.into(), scalar),
        }
    }

    /// From the value as the debugger gives it when it is cast to a `double` or a `long long`.
    pub fn of_widened(self, number: Number) -> Option<Operand> {
        match self {
            Self::Number(scalar) if scalar.is_float() => Some(Operand::Float(number.float(), promoted(scalar))),
            _ => Some(self.of_bits(number.integer()? as u64)),
        }
    }
}

impl From<bool> for Operand {
    fn from(truth: bool) -> Self {
        Self::Integer(truth.into(), INT)
    }
}

impl Operand {
    /// Wraps the number to fit the type, and then promotes it.
    pub fn integer(number: i128, scalar: Scalar) -> Self {
        let unused = 128 - 8 * scalar.size();
        let wrapped = match scalar {
            Scalar::Signed(_) => number << unused >> unused,
            _ => ((number << unused).cast_unsigned() >> unused).cast_signed(),
        };
        Self::Integer(wrapped, promoted(scalar))
    }

    fn float(number: f64, scalar: Scalar) -> Result<Self, Doubt> {
        match scalar {
            Scalar::F32 => Ok(Self::Float((number as f32).into(), scalar)),
            Scalar::F64 => Ok(Self::Float(number, scalar)),
            _ => Err(Doubt::Undecided),
        }
    }

    /// `None` for a string, and for a number of a type that is not modelled.
    pub fn of_literal(text: &str) -> Option<Self> {
        match text.as_bytes() {
            b"true" | b"false" => return Some((text == "true").into()),
            [b'\'', letter @ b' '..=b'~', b'\''] => return Some(Self::Integer((*letter).into(), INT)),
            _ => {}
        }
        let text = text.to_ascii_lowercase();
        if !text.starts_with("0x") && text.contains(['.', 'e']) {
            return Some(match text.strip_suffix('f') {
                Some(digits) => Self::Float(digits.parse::<f32>().ok()?.into(), Scalar::F32),
                None => Self::Float(text.parse().ok()?, Scalar::F64),
            });
        }
        let (digits, suffix) = text.split_at(text.trim_end_matches(['u', 'l']).len());
        let (digits, radix) = match digits.strip_prefix("0x") {
            Some(digits) => (digits, 16),
            None => (digits, if digits.starts_with('0') { 8 } else { 10 }),
        };
        let number = i128::from(u64::from_str_radix(digits, radix).ok()?);
        let is_allowed = |scalar: &Scalar| match scalar {
            _ if suffix.contains('l') && scalar.size() < 8 => false,
            Scalar::Signed(_) => !suffix.contains('u'),
            _ => suffix.contains('u') || radix != 10,
        };
        [INT, Scalar::Unsigned(4), Scalar::Signed(8), Scalar::Unsigned(8)]
            .into_iter()
            .filter(is_allowed)
            .map(|scalar| Self::integer(number, scalar))
            .find(|value| value.is_same_as(Self::Integer(number, INT)))
    }

    pub fn is_true(self) -> bool {
        match self {
            Self::Integer(number, _) => number != 0,
            Self::Float(number, _) => number != 0.0,
            Self::Pointer(address) => address != 0,
        }
    }

    pub fn is_same_as(self, other: Self) -> bool {
        match (self, other) {
            (Self::Integer(a, _), Self::Integer(b, _)) => a == b,
            (Self::Float(a, _), Self::Float(b, _)) => a == b || (a.is_nan() && b.is_nan()),
            (Self::Pointer(a), Self::Pointer(b)) => a == b,
            _ => false,
        }
    }

    pub fn cast(self, to: Scalar) -> Result<Self, Doubt> {
        match (self, to.is_float()) {
            (Self::Integer(number, _), false) => Ok(Self::integer(number, to)),
            (Self::Integer(number, _), true) if to == Scalar::F32 => Ok(Self::Float((number as f32).into(), to)),
            (Self::Integer(number, _), true) => Self::float(number as f64, to),
            (Self::Float(number, _), true) => Self::float(number, to),
            (Self::Float(number, _), false) if number.abs() < 1e18 => {
                let exact = Self::Integer(number as i128, to);
                Some(Self::integer(number as i128, to)).filter(|cast| cast.is_same_as(exact)).ok_or(Doubt::Undecided)
            }
            _ => Err(Doubt::Undecided),
        }
    }

    pub fn unary(self, operator: UnaryOp) -> Result<Self, Doubt> {
        match (operator, self) {
            (UnaryOp::Not, _) => Ok((!self.is_true()).into()),
            (UnaryOp::Plus, Self::Integer(..) | Self::Float(..)) => Ok(self),
            (UnaryOp::Negate, Self::Integer(number, scalar)) => Ok(Self::integer(-number, scalar)),
            (UnaryOp::Negate, Self::Float(number, scalar)) => Ok(Self::Float(-number, scalar)),
            (UnaryOp::Complement, Self::Integer(number, scalar)) => Ok(Self::integer(!number, scalar)),
            _ => Err(Doubt::Undecided),
        }
    }

    pub fn binary(self, operator: BinaryOp, other: Self) -> Result<Self, Doubt> {
        let (a, b) = match (operator, self, other) {
            (BinaryOp::ShiftLeft | BinaryOp::ShiftRight, ..) => return self.shift(operator, other),
            (_, Self::Pointer(_), _) | (_, _, Self::Pointer(_)) if operator.is_comparison() => {
                (self.as_address()?, other.as_address()?)
            }
            _ => self.balance(other)?,
        };
        match (operator, a, b) {
            (_, Self::Integer(a, _), Self::Integer(b, _)) if operator.is_comparison() => {
                Ok(compare(operator, Some(a.cmp(&b))))
            }
            (_, Self::Float(a, _), Self::Float(b, _)) if operator.is_comparison() => {
                Ok(compare(operator, a.partial_cmp(&b)))
            }
            (_, Self::Integer(a, scalar), Self::Integer(b, _)) => integers(a, operator, b, scalar),
            (BinaryOp::Add, Self::Float(a, scalar), Self::Float(b, _)) => Self::float(a + b, scalar),
            (BinaryOp::Subtract, Self::Float(a, scalar), Self::Float(b, _)) => Self::float(a - b, scalar),
            (BinaryOp::Multiply, Self::Float(a, scalar), Self::Float(b, _)) => Self::float(a * b, scalar),
            (BinaryOp::Divide, Self::Float(a, scalar), Self::Float(b, _)) => Self::float(a / b, scalar),
            _ => Err(Doubt::Undecided),
        }
    }

    fn shift(self, operator: BinaryOp, count: Self) -> Result<Self, Doubt> {
        match (self, count) {
            (Self::Integer(number, scalar), Self::Integer(count, _))
                if (0..8 * scalar.size() as i128).contains(&count) =>
            {
                Ok(Self::integer(
                    if operator == BinaryOp::ShiftLeft { number << count } else { number >> count },
                    scalar,
                ))
            }
            _ => Err(Doubt::Undecided),
        }
    }

    fn as_address(self) -> Result<Self, Doubt> {
        match self {
            Self::Pointer(address) => Ok(Self::Integer(address.into(), Scalar::Unsigned(8))),
            Self::Integer(0.., _) => Ok(self),
            _ => Err(Doubt::Undecided),
        }
    }

    fn balance(self, other: Self) -> Result<(Self, Self), Doubt> {
        let (Self::Integer(_, left) | Self::Float(_, left), Self::Integer(_, right) | Self::Float(_, right)) =
            (self, other)
        else {
            return Err(Doubt::Undecided);
        };
        if left == right {
            Ok((self, other))
        } else {
            Ok((self.cast(common(left, right))?, other.cast(common(left, right))?))
        }
    }
}

fn compare(operator: BinaryOp, order: Option<Ordering>) -> Operand {
    Operand::from(match (operator, order) {
        (_, None) => operator == BinaryOp::NotEqual,
        (BinaryOp::Equal, Some(order)) => order.is_eq(),
        (BinaryOp::NotEqual, Some(order)) => order.is_ne(),
        (BinaryOp::Less, Some(order)) => order.is_lt(),
        (BinaryOp::LessOrEqual, Some(order)) => order.is_le(),
        (BinaryOp::Greater, Some(order)) => order.is_gt(),
        (_, Some(order)) => order.is_ge(),
    })
}

fn integers(a: i128, operator: BinaryOp, b: i128, scalar: Scalar) -> Result<Operand, Doubt> {
    let exact = match operator {
        BinaryOp::Divide | BinaryOp::Remainder if b == 0 => {
            return Err(Doubt::Unknown(Unavailable::other("Division by zero")));
        }
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a.wrapping_mul(b),
        BinaryOp::Divide => a / b,
        BinaryOp::Remainder => a % b,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        _ => return Err(Doubt::Undecided),
    };
    Ok(Operand::integer(exact, scalar))
}
