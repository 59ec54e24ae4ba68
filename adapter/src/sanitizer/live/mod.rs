//! Stops an instrumented program at its sanitizer's report, before the sanitizer ends it.

mod rocm;

use super::transcript::Transcript;
use super::{facts, stop_at_finding};
use crate::Result;
use crate::binary::{Check, Instrumentation};
use crate::debugger::BreakpointSpec;
use crate::launch::Terminal;
use crate::model::{StopInfo, users_frame};
use crate::stop::Stop;
use crate::target::{BreakpointId, Hit, StopHook, Target};
use async_trait::async_trait;
use gpusan_reports::render::printable;
use gpusan_reports::{Finding, Reporter, Tool};
use std::collections::HashMap;
use std::rc::Rc;

/// What it means that a function of the runtime is called.
#[derive(Clone, Copy)]
enum Hook {
    /// A report has been printed, all but its summary, which is the argument.
    Summary,
    /// There is a report, and the user has switched summaries off.
    Unsummarised(Check),
    /// A wave has failed a check.
    DeviceCheck,
    /// The host has been asked to print a wave's report.
    Hostcall,
    /// The program is ending. Intel's layer exports no hook, and ends it after a report.
    Exit,
}

struct Watch {
    hooks: HashMap<BreakpointId, Hook>,
    terminal: Option<Rc<Terminal>>,
    transcript: Rc<Transcript>,
    rocm: rocm::Reports,
}

/// `unsummarised` are the sanitizers that will print no summary. The program must not be running.
pub async fn arm(
    target: &Target,
    program: &Instrumentation,
    unsummarised: &[Check],
    terminal: Option<Rc<Terminal>>,
    transcript: Rc<Transcript>,
) {
    let mut wanted = Vec::new();
    if !program.host.is_empty() {
        wanted.push(("__sanitizer_report_error_summary".to_owned(), Hook::Summary));
    }
    for &check in unsummarised {
        let event = if check == Check::Address { "error" } else { "report" };
        wanted.push((format!("__{}_on_{event}", check.short_name()), Hook::Unsummarised(check)));
    }
    if program.has_rocm_asan() {
        wanted.push((rocm::HOSTCALL.to_owned(), Hook::Hostcall));
        let on_device = rocm::report_functions().filter(|_| target.debugger.gpu().is_ok());
        wanted.extend(on_device.map(|name| (name, Hook::DeviceCheck)));
    }
    if program.intel_device.is_some() {
        wanted.extend(["exit", "abort"].map(|name| (name.to_owned(), Hook::Exit)));
    }
    let mut hooks = HashMap::new();
    for (function, hook) in wanted {
        match target.add_internal_breakpoint(BreakpointSpec::Function(function.clone()), None, None).await {
            Ok(id) => drop(hooks.insert(id, hook)),
            Err(cause) => {
                target.say(format!("The sanitizer's reports may be missed: cannot break on {function}: {cause}"))
            }
        }
    }
    target.add_stop_hook(Watch { hooks, terminal, transcript, rocm: rocm::Reports::default() });
}

#[async_trait(?Send)]
impl StopHook for Watch {
    async fn on_hit(&self, target: &Target, &Hit { stop, .. }: &Hit<'_>) -> Result<Option<StopInfo>> {
        let Some(hook) = stop.breakpoint.and_then(|id| self.hooks.get(&id)) else { return Ok(None) };
        let (kind, explanation) = match hook {
            Hook::DeviceCheck => return self.rocm.at_failed_check(stop).await,
            Hook::Hostcall => return self.rocm.at_hostcall(stop).await,
            Hook::Summary => match self.printed(target, Tool::HostSanitizer).await.pop() {
                Some(finding) => (finding.kind.clone(), facts::describe(&finding)),
                None => summary(stop).await,
            },
            Hook::Unsummarised(check) => (
                check.name().to_owned(),
                format!("{} has found an error; see the program's output for its report.", check.name()),
            ),
            Hook::Exit => {
                let Some(finding) = self.printed(target, Tool::IntelDeviceSanitizer).await.into_iter().next() else {
                    return Ok(None);
                };
                let place =
                    finding.user_frame().and_then(facts::place).map(|place| format!("{place}: ")).unwrap_or_default();
                let late = finding.is_on_device().then_some(" The kernel has ended, so this is the host's stack.");
                (finding.kind.clone(), printable(&place) + &facts::describe(&finding) + late.unwrap_or(""))
            }
        };
        let site = users_frame::innermost(&stop.stack(stop.info.thread, 0).await?).cloned();
        Ok(Some(stop_at_finding(stop.info.clone(), &kind, explanation, site)))
    }
}

impl Watch {
    /// The findings that the program has printed since the last stop.
    async fn printed(&self, target: &Target, tool: Tool) -> Vec<Finding> {
        if let Some(terminal) = &self.terminal {
            terminal.settle().await;
            target.relay_output(terminal.read_rest());
        }
        self.transcript
            .take_findings()
            .into_iter()
            .filter(|finding| finding.reporter() == Reporter::Tool(tool))
            .collect()
    }
}

/// The kind and the text, for when the report went to a file or to a terminal of the user's.
async fn summary(stop: &Stop) -> (String, String) {
    for argument in ["error_summary", "(char *)$rdi", "(char *)$x0"] {
        let value = stop
            .debugger
            .read(stop.info.context(), argument)
            .await
            .ok()
            .and_then(Result::ok)
            .map(|value| value.text)
            .unwrap_or_default();
        if let Some((_, text)) = value.split_once("\"SUMMARY: ") {
            let text = printable(text.trim_end_matches(['"', '.']).trim_end().trim_end_matches(" in"));
            return (text.split(':').next().unwrap_or_default().to_owned(), text);
        }
    }
    ("sanitizer".into(), "A sanitizer has found an error; see the program's output for its report.".into())
}
