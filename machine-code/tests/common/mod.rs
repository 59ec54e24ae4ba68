use futures_util::FutureExt;
use gpusan_machine_code::{Code, Explanation, InstructionSet, Lane, Memory, Read, Site, Wave, explain};

/// Memory whose every word a function gives.
struct Words<F>(F);

impl<F: Fn(Read) -> Option<u64>> Memory for Words<F> {
    async fn read(&self, reads: &[Read]) -> Vec<Option<u64>> {
        reads.iter().map(|read| self.0(*read)).collect()
    }
}

/// An instruction's address is its index.
pub fn explained(
    set: InstructionSet,
    listing: &[String],
    faulting: usize,
    lanes: Vec<Lane>,
    memory: impl Fn(Read) -> Option<u64>,
) -> Explanation {
    let code = Code::new(set, &Vec::from_iter((0..).zip(listing.iter().cloned())), &[]);
    let wave = Wave { lanes, group: Some([1, 0, 0]), is_in_kernel: true, ..Wave::default() };
    explain(&code, Site::Exact(faulting as u64), &wave, &Words(memory)).now_or_never().unwrap().unwrap()
}

pub fn lane(index: u32, pc: usize) -> Lane {
    Lane { index, pc: Some(pc as u64), local_id: Some([index.into(), 0, 0]), ..Lane::default() }
}
