//! From a sanitizer's report to the guilty lane. Knows neither DAP nor MI.

mod driver;
mod environment;
mod external;
pub mod facts;
mod live;
mod plan;
mod replay;
mod transcript;

pub use driver::{DriverVerdict, DriverWatch};
pub use environment::{Environment, runtime_folder as rocm_runtime_folder};
pub use external::External;
pub use plan::Plan;

use crate::Result;
use crate::model::{self, Fault, StopInfo, StopReason};
use crate::os::files;
use gpusan_reports::Report;
use std::path::Path;

/// Reads on another thread, as a log can have gigabytes.
async fn read_log(path: &Path) -> Result<Report> {
    let owned = path.to_owned();
    files::unblock(move || files::open(&owned).and_then(gpusan_reports::parse))
        .await
        .map_err(|cause| error!("Cannot read the sanitizer's log {}: {cause}", path.display()))
}

/// Makes a breakpoint's hit a fault. `site` is the frame to show on top, if that is not the innermost.
fn stop_at_finding(info: StopInfo, kind: &str, explanation: String, site: Option<model::Frame>) -> StopInfo {
    let lane = info.wave.as_ref().map(|_| info.lane);
    let fault = Fault { name: kind.into(), meaning: explanation, site, lane, is_finding: true, ..Fault::default() };
    StopInfo { reason: StopReason::Fault(fault), ..info }
}
