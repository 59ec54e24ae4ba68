//! Conditions on waves and work-items.

use crate::debugger::Debugger;
use crate::debugger::dialect::bulk::Located;
use crate::model::expression::coordinates::{AXES, Coordinate, Vector};
use crate::model::{Dim3, Dispatch, Filter, Wave};
use async_trait::async_trait;
use gpusan_machine_code::Register;

/// Something that holds wherever a breakpoint's condition does. A wave that fails it need not stop to be asked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Screen {
    /// The coordinates that have one value.
    Equal { group: [Option<u64>; 3], local_id: [Option<u64>; 3] },
    /// The work-item's X in the grid.
    GlobalX(u64),
}

/// Conditions for breakpoints, in C.
#[async_trait(?Send)]
pub trait Conditions {
    /// Whether the debugger is known to understand [`coordinate`](Self::coordinate) by now.
    fn knows_coordinates(&self) -> bool {
        true
    }

    /// Whether it understands them in some frames and not in others, so that only a hit can tell.
    fn coordinates_depend_on_frame(&self) -> bool {
        false
    }

    /// Whether it understands them where this wave is.
    async fn try_coordinates(&self, _debugger: &Debugger, _wave: &Wave) -> bool {
        self.knows_coordinates()
    }

    /// For a frame in which it does not.
    fn screen(&self, _screen: Screen) -> Option<String> {
        None
    }

    /// By default, in the variables that CUDA and HIP share.
    fn coordinate(&self, coordinate: Coordinate) -> String {
        coordinate.expression().to_string()
    }

    fn global_id(&self, axis: usize) -> String {
        let [group, size, own] = [Vector::Group, Vector::GroupSize, Vector::LocalId]
            .map(|vector| self.coordinate(Coordinate { vector, axis }));
        format!("{group} * {size} + {own}")
    }

    fn filter_condition(&self, filter: Filter) -> Option<String> {
        self.knows_coordinates().then(|| coordinate_condition(self, filter))
    }

    /// The work-items that a wave's lanes can be, where its index tells.
    fn local_ids(&self, _wave: &Wave, _dispatch: &Dispatch) -> Option<Vec<Dim3>> {
        None
    }

    /// The lane's own registers that hold a variable, the least significant first.
    fn registers_holding(&self, _variable: &Located<'_>) -> Option<Vec<Register>> {
        None
    }

    /// Holds in these waves, which are of one workgroup.
    fn wave_condition(&self, waves: &[Wave]) -> Option<String>;

    /// Keeps other waves' breakpoint hits from ending this wave's step, where they could.
    fn step_guard(&self, wave: &Wave) -> Option<String>;
}

pub fn coordinate_condition(conditions: &(impl Conditions + ?Sized), filter: Filter) -> String {
    let term = |axis: usize| match filter {
        Filter::Group(group) => {
            format!("{} == {}", conditions.coordinate(Coordinate { vector: Vector::Group, axis }), group.0[axis])
        }
        Filter::Item(item) => format!("{} == {}", conditions.global_id(axis), item.0[axis]),
    };
    (0..AXES.len()).map(term).collect::<Vec<_>>().join(" && ")
}
