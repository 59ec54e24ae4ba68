//! Faults that only NVIDIA's driver sees.
//!
//! Optimised code has no error barrier before it exits, so a warp whose last store is bad can end before the fault
//! arrives. Under a debugger the program is then told that all went well. The driver still raises an *Xid*, but only
//! when it destroys the context, so the verdict comes after the program's end.

mod blame;
mod blind_spot;
mod kernel_log;
mod nvml;

use crate::debugger::Debugger;
use crate::key::Key;
use crate::vendor::Vendor;
use crate::vendor::nvidia::ERROR_BARRIER_ADVICE;
use blame::{Blame, IsOwn, Xid};
use kernel_log::KernelLog;
use nvml::Watcher;

/// What there is to say of a program that has ended, besides that the debugger saw no fault.
#[derive(Clone, Debug)]
pub enum DriverVerdict {
    Fault {
        name: String,
        explanation: String,
    },
    /// There was a fault, which may be this program's.
    Doubt(String),
    /// There was a fault, which is another process's.
    Elsewhere(String),
    /// There may have been one that nothing saw.
    BlindSpot(String),
}

impl DriverVerdict {
    pub fn text(&self) -> &str {
        let (Self::Fault { explanation: text, .. } | Self::Doubt(text) | Self::Elsewhere(text) | Self::BlindSpot(text)) =
            self;
        text
    }
}

pub struct DriverWatch {
    is_local: bool,
    log: Option<KernelLog>,
    watcher: Option<Watcher>,
}

impl DriverWatch {
    /// `pid` is the program's, if that is on this machine. `None` if this debugger misses no fault in that way.
    pub fn start(debugger: &Debugger, pid: Option<u32>) -> Option<Self> {
        (debugger.vendor() == Some(Vendor::Nvidia)).then(|| Self {
            is_local: pid.is_some(),
            log: pid.map(blame::only).and_then(KernelLog::follow),
            watcher: pid.and_then(|pid| Watcher::start(blame::only(pid), Some(pid))),
        })
    }

    /// For a job with dumps armed, which swallows a fault as a debugger does.
    pub fn for_job(is_own: IsOwn) -> Self {
        Self { is_local: true, log: KernelLog::follow(is_own.clone()), watcher: Watcher::start(is_own, None) }
    }

    /// Call when all of the job's processes are gone. `name` gives what one of them is called.
    pub async fn job_verdict(
        self,
        has_used_gpu: bool,
        was_ended: bool,
        name: impl Fn(u32) -> Option<String>,
    ) -> Option<DriverVerdict> {
        let Some(mut xids) = self.xids().await else { return has_used_gpu.then(|| unwatched(true)) };
        // A healthy process that is dumped and then killed can get that one too.
        xids.retain(|xid| !was_ended || xid.number != blame::CHANNEL_STOPPED);
        let xid = gravest(xids, has_used_gpu)?;
        let whose = xid.pid.and_then(name).unwrap_or("this job".into());
        Some(in_words(xid, &whose))
    }

    /// `None` if any may have been missed.
    async fn xids(self) -> Option<Vec<Xid>> {
        let watched = match self.watcher {
            Some(watcher) => watcher.finish().await,
            None => None,
        };
        // The log says whose each Xid is, where NVML leaves that to be worked out.
        self.log.map(KernelLog::xids).filter(|xids| !xids.is_empty()).or(watched)
    }

    /// Call when the program has ended. `None` if all is well.
    pub async fn verdict(self, debugger: &Debugger) -> Option<DriverVerdict> {
        let libraries = debugger.gpu().ok()?.loaded_libraries();
        let has_used_gpu = libraries.iter().any(|library| library.contains("/libcuda.so"));
        let is_local = self.is_local;
        match self.xids().await {
            Some(xids) => gravest(xids, has_used_gpu).map(|xid| in_words(xid, "this program")),
            None if !has_used_gpu => None,
            None if is_local && blind_spot::is_covered(debugger, libraries).await => None,
            None => Some(unwatched(is_local)),
        }
    }
}

fn gravest(xids: Vec<Xid>, has_used_gpu: bool) -> Option<Xid> {
    xids.into_iter()
        .min_by_key(|xid| (xid.blame, xid.number != blame::PAGE_FAULT))
        .filter(|xid| has_used_gpu || xid.blame == Blame::Ours)
}

fn in_words(Xid { number, gpu, blame, .. }: Xid, whose: &str) -> DriverVerdict {
    let name = format!("Xid {number}");
    let kind = if number == blame::PAGE_FAULT { "an illegal memory access" } else { "an exception" };
    let raised = format!("The driver raised {name} on GPU {gpu}, for {kind}");
    let advice = format!(
        "A bad store at the end of an optimised kernel escapes the debugger and the program. To stop at it, {}.",
        ways_to_see()
    );
    match blame {
        Blame::Ours => DriverVerdict::Fault { name, explanation: format!("{raised} in {whose}. {advice}") },
        Blame::Unclear => DriverVerdict::Doubt(format!("{raised}, which may be this program's or another's. {advice}")),
        Blame::Others => DriverVerdict::Elsewhere(format!("{raised} in another process.")),
    }
}

fn unwatched(is_local: bool) -> DriverVerdict {
    let why = if is_local { "That needs python3 and libnvidia-ml.so.1" } else { "They are on another machine" };
    DriverVerdict::BlindSpot(format!(
        "A bad store at the end of an optimised kernel would not have been seen, as the driver's Xids could not be \
         watched. {why}. To rule one out, {}.",
        ways_to_see()
    ))
}

fn ways_to_see() -> String {
    format!("{ERROR_BARRIER_ADVICE}, or use {}", Key::Memcheck)
}
