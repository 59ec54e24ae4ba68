//! A breakpoint's hit condition. On a GPU, each wave is one hit.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HitCount {
    Exactly(u64),
    AtLeast(u64),
    Below(u64),
    Every(u64),
}

impl HitCount {
    pub fn parse(text: &str) -> Option<Self> {
        let (operator, number) = text.trim().split_at(text.trim().find(|letter: char| letter.is_ascii_digit())?);
        let number: u64 = number.parse().ok()?;
        Some(match operator.trim() {
            "" | "=" | "==" => Self::Exactly(number),
            ">=" => Self::AtLeast(number),
            ">" => Self::AtLeast(number.checked_add(1)?),
            "<" => Self::Below(number),
            "<=" => Self::Below(number.checked_add(1)?),
            "%" if number > 0 => Self::Every(number),
            _ => return None,
        })
    }

    /// `hit` counts from 1.
    pub fn admits(self, hit: u64) -> bool {
        match self {
            Self::Exactly(number) => hit == number,
            Self::AtLeast(number) => hit >= number,
            Self::Below(number) => hit < number,
            Self::Every(number) => hit.is_multiple_of(number),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::HitCount;

    #[test]
    fn each_form_admits_its_hits() {
        let admitted =
            |text| HitCount::parse(text).map(|count| (1..=4).filter(|hit| count.admits(*hit)).collect::<Vec<_>>());
        assert_eq!(
            ["3", "> 2", ">=2", "<=1", "%2"].map(|text| admitted(text).unwrap()),
            [vec![3], vec![3, 4], vec![2, 3, 4], vec![1], vec![2, 4]]
        );
        assert_eq!(["", "x", "%0", "3 4", "-1"].map(admitted), [const { None }; 5]);
    }
}
