//! Arithmetic on numbers of which only some bits are known.

use crate::term::Operator;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    /// Zero where it is not known.
    pub value: u64,
    pub known: u64,
}

fn lowest(count: u32) -> u64 {
    1u64.checked_shl(count).map_or(u64::MAX, |bit| bit - 1)
}

impl Bits {
    pub const UNKNOWN: Self = Self { value: 0, known: 0 };

    pub fn new(value: u64, known: u64) -> Self {
        Self { value: value & known, known }
    }

    pub fn exactly(value: u64) -> Self {
        Self { value, known: u64::MAX }
    }

    pub fn whole(self) -> Option<u64> {
        (self.known == u64::MAX).then_some(self.value)
    }

    pub fn contradicts(self, other: Self) -> bool {
        (self.value ^ other.value) & self.known & other.known != 0
    }

    /// What is known of a number that is one of the two.
    pub fn either(self, other: Self) -> Self {
        Self::new(self.value, self.known & other.known & !(self.value ^ other.value))
    }

    fn zeros(self) -> u64 {
        self.known & !self.value
    }

    fn largest(self) -> u64 {
        !self.zeros()
    }

    fn inverted(self) -> Self {
        Self::new(!self.value, self.known)
    }

    /// A bit of the sum is known where both operands' are, and the carry is the same in the least and the largest sum.
    fn sum(self, other: Self, carry: u64) -> Self {
        let least = self.value.wrapping_add(other.value).wrapping_add(carry);
        let largest = self.largest().wrapping_add(other.largest()).wrapping_add(carry);
        let carries_differ = (least ^ self.value ^ other.value) ^ (largest ^ self.largest() ^ other.largest());
        Self::new(least, self.known & other.known & !carries_differ)
    }

    fn product(self, other: Self) -> Self {
        let reach = |a: Self, b: Self| a.known.trailing_ones() + b.zeros().trailing_ones();
        let low = lowest(reach(self, other).min(reach(other, self)));
        let high = self.largest().checked_mul(other.largest()).map_or(0, |most| !lowest(64 - most.leading_zeros()));
        Self::new(self.value.wrapping_mul(other.value), low | high)
    }

    /// The number whose product with `factor` this is. The factor's trailing zeros have cost it its top bits.
    fn quotient(self, factor: Self) -> Self {
        let Some(factor) = factor.whole().filter(|factor| *factor != 0) else { return Self::UNKNOWN };
        let (twos, odd) = (factor.trailing_zeros(), factor >> factor.trailing_zeros());
        // Newton's iteration doubles the right bits of an inverse modulo 2^64, and an odd number has its own first three.
        let inverse = (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))));
        Self::new((self.value >> twos).wrapping_mul(inverse), lowest(self.known.trailing_ones().saturating_sub(twos)))
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self::new(change(self.value), change(self.known))
    }
}

fn truth(answer: Option<bool>) -> Bits {
    answer.map_or(Bits::new(0, !1), |answer| Bits::exactly(answer.into()))
}

/// What is known of the result.
pub fn forward(operator: Operator, a: Bits, b: Bits) -> Bits {
    match (operator, b.whole()) {
        (Operator::Add, _) => a.sum(b, 0),
        (Operator::Subtract, _) => a.sum(b.inverted(), 1),
        (Operator::Multiply, _) => a.product(b),
        (Operator::And, _) => Bits::new(a.value & b.value, a.value & b.value | a.zeros() | b.zeros()),
        (Operator::Or, _) => Bits::new(a.value | b.value, a.value | b.value | a.zeros() & b.zeros()),
        (Operator::Xor, _) => Bits::new(a.value ^ b.value, a.known & b.known),
        (Operator::ShiftLeft | Operator::ShiftRight, Some(64..)) => Bits::exactly(0),
        (Operator::ShiftLeft, Some(by)) => Bits::new(a.value << by, !(!a.known << by)),
        (Operator::ShiftRight, Some(by)) => Bits::new(a.value >> by, !(!a.known >> by)),
        (Operator::ShiftRightSigned, Some(by)) => a.map(|bits| (bits as i64 >> by.min(63)) as u64),
        (Operator::ShiftLeft | Operator::ShiftRight | Operator::ShiftRightSigned, None) => Bits::UNKNOWN,
        (Operator::Equal, _) if a.contradicts(b) => truth(Some(false)),
        (Operator::Equal, whole) => truth(whole.and(a.whole()).map(|_| true)),
        (Operator::Below, _) if a.largest() < b.value => truth(Some(true)),
        (Operator::Below, _) => truth((a.value >= b.largest()).then_some(false)),
    }
}

/// What the result tells of each operand, given what is known of the other.
pub fn backward(operator: Operator, result: Bits, a: Bits, b: Bits) -> [Bits; 2] {
    let both = |operand: &dyn Fn(Bits) -> Bits| [operand(b), operand(a)];
    match (operator, b.whole()) {
        (Operator::Add, _) => both(&|other| result.sum(other.inverted(), 1)),
        (Operator::Subtract, _) => [result.sum(b, 0), a.sum(result.inverted(), 1)],
        (Operator::Multiply, _) => both(&|other| result.quotient(other)),
        (Operator::And, _) => both(&|other| Bits::new(result.value, result.value | result.zeros() & other.value)),
        (Operator::Or, _) => both(&|other| Bits::new(result.value, result.zeros() | result.value & other.zeros())),
        (Operator::Xor, _) => both(&|other| forward(Operator::Xor, result, other)),
        (Operator::ShiftLeft, Some(by @ ..64)) => [result.map(|bits| bits >> by), Bits::UNKNOWN],
        (Operator::ShiftRight | Operator::ShiftRightSigned, Some(by @ ..64)) => {
            [result.map(|bits| bits << by), Bits::UNKNOWN]
        }
        (Operator::Equal, _) if result.value == 1 => [b, a],
        _ => [Bits::UNKNOWN; 2],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Operator::*;
    use proptest::prelude::*;

    fn exact(operator: Operator, a: u64, b: u64) -> u64 {
        let by = u32::try_from(b).unwrap_or(u32::MAX);
        match operator {
            Add => a.wrapping_add(b),
            Subtract => a.wrapping_sub(b),
            Multiply => a.wrapping_mul(b),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft => a.checked_shl(by).unwrap_or(0),
            ShiftRight => a.checked_shr(by).unwrap_or(0),
            ShiftRightSigned => (a as i64 >> by.min(63)) as u64,
            Equal => (a == b).into(),
            Below => (a < b).into(),
        }
    }

    fn operator() -> impl Strategy<Value = Operator> {
        let all = [Add, Subtract, Multiply, And, Or, Xor, ShiftLeft, ShiftRight, ShiftRightSigned, Equal, Below];
        prop::sample::select(all.to_vec())
    }

    fn number() -> impl Strategy<Value = u64> {
        prop_oneof![any::<u64>(), 0..70u64, any::<i32>().prop_map(|small| small as u64)]
    }

    fn mask() -> impl Strategy<Value = u64> {
        let run = || (0..=64u32).prop_map(lowest);
        prop_oneof![Just(u64::MAX), any::<u64>(), run(), run().prop_map(|low| !low)]
    }

    proptest! {
        #[test]
        fn known_operands_give_the_exact_result(operator in operator(), a in number(), b in number()) {
            let result = forward(operator, Bits::exactly(a), Bits::exactly(b));
            prop_assert_eq!(result.whole(), Some(exact(operator, a, b)));
        }

        #[test]
        fn no_bit_is_ever_wrong(operator in operator(), a in number(), b in number(), masks in [mask(), mask(), mask()]) {
            let result = exact(operator, a, b);
            let (some_a, some_b) = (Bits::new(a, masks[0]), Bits::new(b, masks[1]));
            prop_assert!(!forward(operator, some_a, some_b).contradicts(Bits::exactly(result)));
            let [first, second] = backward(operator, Bits::new(result, masks[2]), some_a, some_b);
            prop_assert!(!first.contradicts(Bits::exactly(a)) && !second.contradicts(Bits::exactly(b)));
        }

        #[test]
        fn an_index_is_recovered_from_its_product(index: u32, size in 1..4096u64) {
            let product = Bits::exactly(u64::from(index) * size);
            let [found, _] = backward(Multiply, product, Bits::UNKNOWN, Bits::exactly(size));
            prop_assert_eq!((found.value as u32, found.known as u32), (index, u32::MAX));
        }
    }
}
