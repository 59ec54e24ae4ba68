//! Whether a program has kernels from which a fault can escape.

use crate::binary::{Executable, images_in};
use crate::debugger::Debugger;
use crate::model::frame::base_name;
use crate::os::files;
use crate::vendor::Vendor;

/// The driver's and the runtime's own libraries.
const WITHOUT_KERNELS: [&str; 2] = ["libcuda", "libnvidia-"];
const COMPILERS: [&str; 3] = ["libnvrtc", "libnvJitLink", "libnvvm"];

/// True only if all the kernels are in the program's own file, and have the error barrier.
pub async fn is_covered(debugger: &Debugger, libraries: Vec<String>) -> bool {
    let Some(program) = debugger.modules().await.unwrap_or_default().into_iter().next() else { return false };
    let has_barriers = move || {
        let images = images_in(program.path.as_ref());
        !images.is_empty() && images.iter().all(|image| image.has_error_barrier)
    };
    files::unblock(move || !libraries.iter().any(|library| may_run_kernels(library)) && has_barriers()).await
}

fn may_run_kernels(library: &str) -> bool {
    let is_among = |starts: &[&str]| starts.iter().any(|start| base_name(library).starts_with(start));
    let uses_gpu = || Executable::read(library.as_ref()).is_ok_and(|file| file.vendor == Some(Vendor::Nvidia));
    is_among(&COMPILERS) || (!is_among(&WITHOUT_KERNELS) && uses_gpu())
}
