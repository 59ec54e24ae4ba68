//! Runs a program to each finding of an earlier run, and stops before the access.

mod pass;
mod trap;
mod work_item;

use super::{facts, stop_at_finding};
use crate::Result;
use crate::model::StopInfo;
use crate::sources::Sources;
use crate::target::{Hit, StopHook, Target};
use async_trait::async_trait;
use gpusan_reports::Report;
use gpusan_reports::render::printable;
use std::rc::Rc;
use trap::Trap;

/// Each costs the debugger time whenever code is loaded.
const MAX_TRAPS: usize = 100;

struct Replay {
    traps: Vec<Trap>,
}

/// Gives each finding a breakpoint, or says why it has none. The program must not be running.
pub async fn arm(target: &Target, report: &Report, sources: &Rc<Sources>) {
    let findings: Vec<_> = report.findings.iter().zip(1..).filter(|(finding, _)| !finding.is_echo).collect();
    let mut traps = Vec::new();
    for &(finding, number) in findings.iter().take(MAX_TRAPS) {
        let name = printable(&format!("Finding {number} ({})", facts::title(finding)));
        match Trap::set(target, finding, name.clone(), sources.clone()).await {
            Ok(trap) => traps.push(trap),
            Err(why) => target.say(format!("{name} cannot be bound: {}", printable(&why.to_string()))),
        }
    }
    if findings.len() > MAX_TRAPS {
        target.say(format!("Only the first {MAX_TRAPS} of {} findings get a breakpoint.", findings.len()));
    }
    target.add_stop_hook(Replay { traps });
}

#[async_trait(?Send)]
impl StopHook for Replay {
    async fn on_hit(&self, target: &Target, hit: &Hit<'_>) -> Result<Option<StopInfo>> {
        let mut catches = Vec::new();
        // One hit can be several findings', such as the read and the write of `a[i] += 1`.
        for trap in &self.traps {
            catches.extend(trap.spring(target, hit.stop).await?);
        }
        let Some(first) = catches.first() else { return Ok(None) };
        let explanation = catches.iter().map(|catch| catch.explanation.as_str()).collect::<Vec<_>>().join(" Also: ");
        Ok(Some(stop_at_finding(first.info.clone(), first.kind, explanation, None)))
    }

    fn on_exit(&self, target: &Target) {
        for why in self.traps.iter().filter_map(|trap| trap.why_missed(target)) {
            target.say(why);
        }
    }
}
