//! `threadIdx` and its kin, which are known without asking, and which some debuggers lack.

use super::{Expr, Node};
use crate::model::{Dim3, Dispatch, Lane, Wave};

pub const AXES: [&str; 3] = ["x", "y", "z"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vector {
    LocalId,
    Group,
    GroupSize,
    GridSize,
}

const NAMES: [(&str, Vector); 4] = [
    ("threadIdx", Vector::LocalId),
    ("blockIdx", Vector::Group),
    ("blockDim", Vector::GroupSize),
    ("gridDim", Vector::GridSize),
];

impl Vector {
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|known| known.0 == name).map(|known| known.1)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Coordinate {
    pub vector: Vector,
    pub axis: usize,
}

impl Coordinate {
    pub fn of(expression: &Expr) -> Option<Self> {
        let (Node::Member { name, is_indirect: false }, [vector]) = expression.parts() else { return None };
        Some(Self { vector: Vector::named(vector.name()?)?, axis: AXES.iter().position(|axis| axis == name)? })
    }

    /// As CUDA and HIP spell it.
    pub fn expression(self) -> Expr {
        Expr::c(&format!("{}.{}", NAMES[self.vector as usize].0, AXES[self.axis]))
    }
}

/// What a lane's coordinates are, as far as the debugger knows. A host thread has none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position([Option<Dim3>; 4]);

impl Position {
    pub fn of(wave: &Wave, dispatch: Option<&Dispatch>, lane: &Lane) -> Self {
        Self([lane.local_id, wave.group, dispatch.map(|shape| shape.group_size), dispatch.map(|shape| shape.grid)])
    }

    /// For a frame in which these names are the program's own variables.
    pub fn without(mut self, hidden: &[Vector]) -> Self {
        hidden.iter().for_each(|vector| self.0[*vector as usize] = None);
        self
    }

    pub fn vector(self, vector: Vector) -> Option<Dim3> {
        self.0[vector as usize]
    }

    pub fn get(self, coordinate: Coordinate) -> Option<u64> {
        Some(self.vector(coordinate.vector)?.0[coordinate.axis])
    }

    /// The expression with a number for each coordinate that is known.
    pub fn fill_in(self, expression: &Expr) -> Expr {
        expression.rewrite(&mut |part| Some(Expr::literal(format!("{}u", self.get(Coordinate::of(part)?)?))))
    }
}
