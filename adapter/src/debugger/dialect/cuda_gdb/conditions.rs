//! Conditions that cuda-gdb tests.

use super::{CudaGdb, WARP_SIZE};
use crate::debugger::dialect::gpu::{Conditions, coordinate_condition};
use crate::model::{Filter, Wave};

impl Conditions for CudaGdb {
    fn wave_condition(&self, waves: &[Wave]) -> Option<String> {
        let in_block = coordinate_condition(self, Filter::Group(waves.first()?.group?));
        let [only] = waves else { return Some(in_block) };
        let rank = "(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x";
        Some(format!("{in_block} && ({rank}) / {WARP_SIZE} == {}", only.index?))
    }

    fn step_guard(&self, _wave: &Wave) -> Option<String> {
        None
    }
}
