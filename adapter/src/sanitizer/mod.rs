//! From a sanitizer's report to the guilty lane. Knows neither DAP nor MI.

mod environment;
mod external;
pub mod facts;
mod instrumented;
mod live;
mod plan;
mod replay;
mod transcript;

pub use environment::{Environment, runtime_folder as rocm_runtime_folder};
pub use external::External;
pub use instrumented::Instrumentation;
pub use plan::Plan;

use crate::Result;
use crate::launch::Sources;
use crate::model::{self, Cause, Fault, Halt};
use gpusan_reports::{Frame, Report};
use std::fs::File;
use std::path::{Path, PathBuf};

/// Reads on another thread, as a log can have gigabytes.
async fn read_log(path: &Path) -> Result<Report> {
    let owned = path.to_owned();
    let read = tokio::task::spawn_blocking(move || File::open(owned).and_then(gpusan_reports::parse)).await;
    read.unwrap_or_else(|cause| Err(cause.into()))
        .map_err(|cause| error!("Cannot read the sanitizer's log {}: {cause}", path.display()))
}

/// The file on this machine that a log means.
pub fn local_file(sources: &Sources, file: &str) -> Option<PathBuf> {
    // A search for an SDK's file is slow, and finds only a namesake.
    let is_foreign_library = Frame { file: Some(file.to_owned()), ..Frame::default() }.is_library()
        && sources.mapped(Path::new(file)).canonicalize().is_err();
    (!is_foreign_library).then(|| sources.for_editor(file)).filter(|found| found.exists).map(|found| found.path)
}

/// Makes a breakpoint's hit a fault. `site` is the frame to show on top, if that is not the innermost.
fn stop_at_finding(halt: Halt, kind: &str, explanation: String, site: Option<model::Frame>) -> Halt {
    let lane = halt.wave.as_ref().map(|_| halt.lane);
    let fault = Fault { name: kind.into(), meaning: explanation, site, lane, is_finding: true, ..Fault::default() };
    Halt { cause: Cause::Fault(fault), ..halt }
}
