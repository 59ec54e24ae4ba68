//! Conditions that cuda-gdb tests.

use super::{CudaGdb, WARP_SIZE};
use crate::debugger::dialect::bulk::Located;
use crate::debugger::dialect::gpu::{Conditions, coordinate_condition};
use crate::model::{Dim3, Dispatch, Filter, Wave};
use gpusan_machine_code::Register;

impl Conditions for CudaGdb {
    fn local_ids(&self, wave: &Wave, dispatch: &Dispatch) -> Option<Vec<Dim3>> {
        let first = u64::from(wave.index? * WARP_SIZE);
        Some((first..first + u64::from(WARP_SIZE)).map(|rank| Dim3::unflatten(rank, dispatch.group_size)).collect())
    }

    fn registers_holding(&self, variable: &Located<'_>) -> Option<Vec<Register>> {
        let register = |name: &str| name.strip_prefix("$R")?.parse().ok().map(Register::Vector);
        variable.registers()?.into_iter().map(register).collect()
    }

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
