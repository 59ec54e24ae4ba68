//! What explaining a bad access adds to opening its dump.

use crate::dump::open;
use crate::floor::Floor;
use crate::report::{self, Target, interleaved};
use gpusan_dap_tests::tools;
use std::time::{Duration, Instant};

const OPENINGS: usize = 9;

/// Both dumps are of one program. A failed `assert` has no access to explain.
fn opening(name: &str) -> Duration {
    let (dump, began) = (tools::core(&format!("optimised/{name}")), Instant::now());
    let _session = open(&dump);
    began.elapsed()
}

/// cuda-gdb starts NVIDIA's disassembler for its first disassembly.
fn disassembly() -> Duration {
    let mut floor = Floor::start(&tools::cuda_gdb());
    floor.ask(&[&format!("-target-select cudacore {}", tools::core("optimised/spmv-li").display())]);
    let began = Instant::now();
    assert!(floor.ask(&["-data-disassemble -a $pc -- 0"])[0].contains("LDG"));
    began.elapsed()
}

pub fn measure() {
    let mut turns: [fn() -> Duration; 3] = [|| opening("spmv-li"), || opening("assert-li"), disassembly];
    let [explained, plain, disassembled] = interleaved(&mut turns, OPENINGS, |turn| vec![turn()])[..] else { return };
    let work = "`spmv-li`: launch to an explained fault";
    report::times(work, explained, "`assert-li`", plain, Target::AtMost(1.2));
    report::times(work, explained, "`assert-li` and one disassembly", plain + disassembled, Target::AtMost(1.2));
}
