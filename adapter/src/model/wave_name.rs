//! The names of waves and threads, as data until they are printed.

use super::{Location, lane_set};
use std::fmt;

/// `wave (2,0,0)/1 lane 9 rank 3 gpu 1 #7`: what the console's `wave` command takes.
#[derive(Clone, Debug, PartialEq)]
pub struct WaveName {
    /// The vendor's word for a wave.
    pub noun: Option<&'static str>,
    pub coordinates: String,
    pub lanes: Vec<u32>,
    pub rank: Option<u32>,
    /// The GPU and the dispatch are present only where the coordinates alone are ambiguous.
    pub gpu: Option<u64>,
    pub dispatch: Option<u64>,
    pub number: Option<u32>,
}

impl WaveName {
    /// The name for a list whose heading says that these are waves.
    pub fn without_noun(&self) -> Self {
        Self { noun: None, ..self.clone() }
    }

    /// `lanes` must ascend.
    pub fn with_lanes(&self, lanes: impl IntoIterator<Item = u32>) -> Self {
        Self { lanes: lanes.into_iter().collect(), ..self.clone() }
    }

    pub fn in_rank(&self, rank: Option<u32>) -> Self {
        Self { rank, ..self.clone() }
    }
}

impl fmt::Display for WaveName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(noun) = self.noun {
            write!(f, "{noun} ")?;
        }
        f.write_str(&self.coordinates)?;
        if !self.lanes.is_empty() {
            write!(f, " {}", lane_set::describe(&self.lanes))?;
        }
        let (rank, number) = (self.rank.map(u64::from), self.number.map(u64::from));
        for (word, value) in [("rank ", rank), ("gpu ", self.gpu), ("dispatch ", self.dispatch), ("#", number)] {
            if let Some(value) = value {
                write!(f, " {word}{value}")?;
            }
        }
        Ok(())
    }
}

/// An entry in a list of threads.
#[derive(Clone, Debug, PartialEq)]
pub enum ThreadName {
    Host(String),
    Wave(WaveName, Location),
}

impl ThreadName {
    pub fn text(&self, rank: Option<u32>) -> String {
        match (self, rank) {
            (Self::Host(name), None) => name.clone(),
            (Self::Host(name), Some(rank)) => format!("rank {rank} {name}"),
            (Self::Wave(name, location), _) => format!("{} {location}", name.in_rank(rank)),
        }
    }
}
