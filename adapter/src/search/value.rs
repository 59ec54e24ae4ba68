//! C's arithmetic, as gdb does it. Wherever the two could differ, the answer is left to the debugger.

use crate::model::number::Scalar;
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug)]
pub enum Value {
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
    Unknown(String),
}

/// How a variable's bits are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Number(Scalar),
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    /// Holds for less, equal, greater and unordered operands.
    Compare([bool; 4]),
}

pub const INT: Scalar = Scalar::Signed(4);

impl Type {
    pub fn size(self) -> usize {
        match self {
            Self::Number(scalar) => scalar.size(),
            Self::Pointer => 8,
        }
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Pointer | Self::Number(Scalar::Signed(_) | Scalar::Unsigned(_)))
    }

    pub fn of_bits(self, bits: u64) -> Value {
        let Self::Number(scalar) = self else { return Value::Pointer(bits) };
        let float = match scalar {
            Scalar::F64 => f64::from_bits(bits),
            Scalar::F32 => f32::from_bits(bits as u32).into(),
            Scalar::F16 => half::f16::from_bits(bits as u16).into(),
            Scalar::Bf16 => half::bf16::from_bits(bits as u16).into(),
            _ => return Value::integer(bits.into(), scalar),
        };
        Value::Float(float, scalar)
    }

    /// From what the debugger prints for the value as a `double` or a `long long`.
    pub fn of_printed(self, text: &str) -> Option<Value> {
        match self {
            Self::Number(scalar) if self.is_float() => {
                Some(Value::Float(text.split('(').next()?.parse().ok()?, scalar))
            }
            _ => Some(self.of_bits(text.parse::<i64>().ok()?.cast_unsigned())),
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Integer(truth.into(), INT)
    }
}

impl Value {
    /// Wraps the number to fit the type, and then promotes it.
    pub fn integer(number: i128, scalar: Scalar) -> Self {
        let unused = 128 - 8 * scalar.size();
        let wrapped = match scalar {
            Scalar::Signed(_) => number << unused >> unused,
            _ => ((number << unused).cast_unsigned() >> unused).cast_signed(),
        };
        Self::Integer(wrapped, if scalar.size() < INT.size() { INT } else { scalar })
    }

    fn float(number: f64, scalar: Scalar) -> Result<Self, Doubt> {
        let rounded = match scalar {
            Scalar::F32 => return Ok(Self::Float((number as f32).into(), scalar)),
            Scalar::F16 => half::f16::from_f64(number).into(),
            Scalar::Bf16 => half::bf16::from_f64(number).into(),
            _ => number,
        };
        // How gdb rounds to a small float depends on how it was built.
        if rounded == number || number.is_nan() { Ok(Self::Float(number, scalar)) } else { Err(Doubt::Undecided) }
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
        match (self, Type::Number(to).is_float()) {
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

    pub fn unary(self, sign: char) -> Result<Self, Doubt> {
        match (sign, self) {
            ('!', _) => Ok((!self.is_true()).into()),
            ('+', Self::Integer(..) | Self::Float(..)) => Ok(self),
            // gdb subtracts from zero, so it has no negative zero here.
            ('-', Self::Integer(..) | Self::Float(..)) => Self::from(false).binary(Operator::Subtract, self),
            ('~', Self::Integer(number, scalar)) => Ok(Self::integer(!number, scalar)),
            _ => Err(Doubt::Undecided),
        }
    }

    pub fn binary(self, operator: Operator, other: Self) -> Result<Self, Doubt> {
        let (a, b) = match (operator, self, other) {
            (Operator::ShiftLeft | Operator::ShiftRight, ..) => return self.shift(operator, other),
            (Operator::Compare(_), Self::Pointer(_), _) | (Operator::Compare(_), _, Self::Pointer(_)) => {
                (self.as_address()?, other.as_address()?)
            }
            _ => self.balance(other)?,
        };
        match (operator, a, b) {
            (Operator::Compare(holds), Self::Integer(a, _), Self::Integer(b, _)) => Ok(compare(holds, Some(a.cmp(&b)))),
            (Operator::Compare(holds), Self::Float(a, _), Self::Float(b, _)) => Ok(compare(holds, a.partial_cmp(&b))),
            (_, Self::Integer(a, scalar), Self::Integer(b, _)) => integers(a, operator, b, scalar),
            (Operator::Add, Self::Float(a, scalar), Self::Float(b, _)) => Self::float(a + b, scalar),
            (Operator::Subtract, Self::Float(a, scalar), Self::Float(b, _)) => Self::float(a - b, scalar),
            (Operator::Multiply, Self::Float(a, scalar), Self::Float(b, _)) => Self::float(a * b, scalar),
            (Operator::Divide, Self::Float(a, scalar), Self::Float(b, _)) => Self::float(a / b, scalar),
            _ => Err(Doubt::Undecided),
        }
    }

    fn shift(self, operator: Operator, count: Self) -> Result<Self, Doubt> {
        match (self, count) {
            (Self::Integer(number, scalar), Self::Integer(count, _))
                if (0..8 * scalar.size() as i128).contains(&count) =>
            {
                Ok(Self::integer(
                    if operator == Operator::ShiftLeft { number << count } else { number >> count },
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

    /// The usual arithmetic conversions.
    fn balance(self, other: Self) -> Result<(Self, Self), Doubt> {
        let common = match (self, other) {
            (Self::Integer(_, a), Self::Integer(_, b)) | (Self::Float(_, a), Self::Float(_, b)) if a == b => {
                return Ok((self, other));
            }
            (Self::Integer(_, a), Self::Integer(_, b)) if a.size() == b.size() => Scalar::Unsigned(a.size()),
            (Self::Integer(_, a), Self::Integer(_, b)) | (Self::Float(_, a), Self::Float(_, b)) => {
                match a.size().cmp(&b.size()) {
                    Ordering::Less => b,
                    Ordering::Greater => a,
                    Ordering::Equal => return Err(Doubt::Undecided),
                }
            }
            (Self::Float(_, scalar), Self::Integer(..)) | (Self::Integer(..), Self::Float(_, scalar)) => scalar,
            _ => return Err(Doubt::Undecided),
        };
        Ok((self.cast(common)?, other.cast(common)?))
    }
}

fn compare([less, equal, greater, unordered]: [bool; 4], order: Option<Ordering>) -> Value {
    Value::from(match order {
        Some(Ordering::Less) => less,
        Some(Ordering::Equal) => equal,
        Some(Ordering::Greater) => greater,
        None => unordered,
    })
}

fn integers(a: i128, operator: Operator, b: i128, scalar: Scalar) -> Result<Value, Doubt> {
    let exact = match operator {
        Operator::Divide | Operator::Remainder if b == 0 => return Err(Doubt::Unknown("Division by zero".into())),
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a.wrapping_mul(b),
        Operator::Divide => a / b,
        Operator::Remainder => a % b,
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::ShiftLeft | Operator::ShiftRight | Operator::Compare(_) => return Err(Doubt::Undecided),
    };
    Ok(Value::integer(exact, scalar))
}
