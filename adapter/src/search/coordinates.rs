//! `threadIdx` and its kin, which are known without asking, and which some debuggers lack.

use super::value::Value;
use crate::model::number::Scalar;
use crate::model::{Dim3, Dispatch, Lane, Wave};
use regex::{Captures, Regex};
use std::borrow::Cow;
use std::sync::LazyLock;

static NAME: LazyLock<Regex> = regex!(r"\b(threadIdx|blockIdx|blockDim|gridDim)\s*\.\s*([xyz])\b");

#[derive(Clone, Copy)]
pub struct Coordinate {
    vector: usize,
    axis: usize,
}

/// What a lane's coordinates are, as far as the debugger knows.
#[derive(Clone, Copy)]
pub struct Position([Option<Dim3>; 4]);

impl Coordinate {
    pub fn parse(term: &str) -> Option<Self> {
        NAME.captures(term).filter(|found| found[0].len() == term.len()).and_then(|found| Self::named(&found))
    }

    fn named(found: &Captures) -> Option<Self> {
        let vector = ["threadIdx", "blockIdx", "blockDim", "gridDim"].iter().position(|name| *name == &found[1])?;
        Some(Self { vector, axis: "xyz".find(&found[2])? })
    }
}

impl Position {
    pub fn of(wave: &Wave, dispatch: Option<&Dispatch>, lane: &Lane) -> Self {
        Self([lane.local_id, wave.group, dispatch.map(|shape| shape.group_size), dispatch.map(|shape| shape.grid)])
    }

    fn get(self, coordinate: Coordinate) -> Option<u64> {
        Some(self.0[coordinate.vector]?.0[coordinate.axis])
    }

    pub fn value(self, coordinate: Coordinate) -> Option<Value> {
        self.get(coordinate).map(|at| Value::integer(at.into(), Scalar::Unsigned(4)))
    }

    /// The condition with a number for each coordinate that is known.
    pub fn fill_in(self, condition: &str) -> Cow<'_, str> {
        NAME.replace_all(condition, |found: &Captures| {
            let known = Coordinate::named(found).and_then(|coordinate| self.get(coordinate));
            known.map_or(found[0].to_owned(), |at| format!("{at}u"))
        })
    }
}
