//! A wave's or a thread's registers.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterClass {
    Vector,
    Scalar,
    Status,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Register {
    pub name: String,
    pub class: RegisterClass,
    pub value: RegisterValue,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RegisterValue {
    /// 32 bits for each lane, by lane index. `None` where it cannot be read.
    PerLane(Vec<Option<u32>>),
    /// 32 bits for the whole wave.
    Word(u32),
    /// A bit for each lane.
    Mask(u64),
    /// One bit for the whole wave.
    Flag(bool),
    /// As the debugger prints it.
    Text(String),
}

impl Register {
    pub fn word(&self, lane: u32) -> Option<u32> {
        match &self.value {
            RegisterValue::PerLane(words) => *words.get(lane as usize)?,
            RegisterValue::Word(word) => Some(*word),
            RegisterValue::Mask(_) | RegisterValue::Flag(_) | RegisterValue::Text(_) => None,
        }
    }
}

/// `("v", 3)` from `v3`.
pub fn split_name(name: &str) -> Option<(&str, u32)> {
    let (bank, number) = name.split_at(name.find(|letter: char| letter.is_ascii_digit())?);
    Some((bank, number.parse().ok()?))
}
