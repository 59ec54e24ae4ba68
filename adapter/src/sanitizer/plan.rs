//! What a launch configuration asks of sanitizers.

use super::environment::Environment;
use super::external::External;
use super::transcript::Transcript;
use super::{live, read_log, replay};
use crate::Result;
use crate::binary::{Check, Instrumentation};
use crate::debugger::Invocation;
use crate::jit::frameworks::PYTORCH_WITHOUT_POOL;
use crate::launch::mpi::describe_ranks;
use crate::launch::{Config, Launched, Program, Sanitizer, search_path};
use crate::os::{files, process};
use crate::sources::Sources;
use gpusan_reports::{Finding, Report, Tool};
use std::rc::Rc;

pub struct Plan {
    /// The user's, with the environment that the program needs.
    pub config: Config,
    /// For the user: what was recognised, and what was set.
    pub remarks: Vec<String>,
    /// To be run first. Its report then takes the place of `report`.
    pub external: Option<External>,
    pub report: Option<Report>,
    /// No debugger is needed.
    pub only_browses: bool,
    program: Instrumentation,
    unsummarised: Vec<Check>,
}

impl Plan {
    pub async fn new(config: &Config) -> Result<Self> {
        let mut plan = Self {
            config: config.clone(),
            remarks: Vec::new(),
            external: None,
            report: None,
            only_browses: false,
            program: Instrumentation::default(),
            unsummarised: Vec::new(),
        };
        let check = config.sanitizer.and_then(Sanitizer::external_check);
        match (&config.sanitizer_report, check) {
            (Some(_), _) | (_, Some(_)) if config.dump().is_some() => {
                plan.remarks.push("`sanitizerReport` and `sanitizer` are ignored, as a dump cannot run.".into());
            }
            (Some(path), _) => {
                plan.remarks
                    .extend(check.map(|check| format!("{check} is not run, as `sanitizerReport` names a log.")));
                plan.take_log(read_log(&config.directory().join(path)).await?);
            }
            (None, Some(check)) if !config.starts_program() => {
                fail!(
                    "`\"sanitizer\": \"{check}\"` starts the program, so it cannot be used to attach or with a gdbserver"
                )
            }
            (None, _) => {}
        }
        if !plan.only_browses {
            plan.config = config.with_variables_read().await?;
        }
        if !plan.only_browses && config.dump().is_none() && config.sanitizer != Some(Sanitizer::Off) {
            plan.examine_program(check.filter(|_| config.sanitizer_report.is_none())).await?;
        }
        Ok(plan)
    }

    fn take_log(&mut self, report: Report) {
        let config = &self.config;
        let has_program = config.program.is_some() || config.names_target();
        let is_ascends =
            !report.findings.is_empty() && report.findings.iter().all(|found| found.tool == Tool::MsSanitizer);
        if has_program && is_ascends {
            self.remarks.push("Ascend's kernels cannot be debugged, so the log is only browsed.".into());
        }
        let debugged = config.mpi.as_ref().map_or(&[][..], |mpi| &mpi.ranks);
        for (finding, number) in report.findings.iter().zip(1..).filter(|(finding, _)| !finding.is_echo) {
            if !debugged.is_empty() && !debugged.iter().any(|rank| is_of_rank(finding, *rank)) {
                let ranks = describe_ranks(&finding.ranks);
                self.remarks.push(format!("Finding {number} is in {ranks}, which `mpi.ranks` leaves out."));
            }
        }
        (self.only_browses, self.report) = (!has_program || is_ascends, Some(report));
    }

    async fn examine_program(&mut self, check: Option<&str>) -> Result<()> {
        let (config, is_local) = (self.config.clone(), self.config.is_local());
        let (owned, invocation) = (config.clone(), config.invocation().await?);
        let (program, instrumentation, mut environment) = files::unblock(move || inspect(&owned, invocation)).await;
        let program = if is_local && check.is_some() { program.transpose()? } else { program.and_then(Result::ok) };
        self.program = instrumentation;
        let has_no_summary = |check: &Check| match environment.option(*check, "print_summary").as_deref() {
            Some("0" | "false" | "no") => true,
            _ => *check == Check::Undefined && !config.starts_program(),
        };
        self.unsummarised = self.program.host.iter().copied().filter(has_no_summary).collect();
        if !self.program.names().is_empty() {
            let set = Some(environment.changes.join(" ")).filter(|changes| !changes.is_empty());
            let set = set.map(|changes| format!(" Set for it: {changes}")).unwrap_or_default();
            self.remarks.push(format!("The program is built with {}.{set}", self.program.names().join(" and ")));
        }
        let checks_pythons_memory =
            matches!(check, Some("memcheck" | "initcheck")) && program.as_ref().is_some_and(Program::is_python);
        let (name, value) = PYTORCH_WITHOUT_POOL;
        if checks_pythons_memory && environment.add(name, value) {
            self.remarks.push(format!(
                "In case it uses PyTorch, whose caching allocator hides bad accesses, the program gets {name}={value}."
            ));
        }
        self.remarks.extend(environment.warnings);
        self.config.env.0.extend(environment.added.into_iter().map(|(name, value)| (name, Some(value))));

        let Some(check) = check else { return Ok(()) };
        let local = program.as_ref().filter(|_| is_local).map(|program| (program, &self.program));
        let external = External::new(&self.config, check, local).await?;
        if config.no_debug {
            self.config = external.config;
        } else {
            (self.only_browses, self.external) = (external.is_for_browsing, Some(external));
        }
        Ok(())
    }

    /// Whether the program prints reports that explain its stops.
    pub fn is_instrumented(&self) -> bool {
        !self.program.names().is_empty()
    }

    /// Sets the breakpoints of a target that is about to start, and listens to its output.
    pub async fn arm(&self, launched: &Launched, sources: &Rc<Sources>) {
        let target = &launched.target;
        match (&self.report, &launched.rank) {
            (Some(report), Some(rank)) => replay::arm(target, &for_rank(report, rank.number), sources).await,
            (Some(report), None) => replay::arm(target, report, sources).await,
            (None, _) => {}
        }
        if self.config.sanitizer == Some(Sanitizer::Off) {
            return;
        }
        let is_instrumented = self.is_instrumented();
        let transcript = Rc::new(Transcript::new(is_instrumented));
        if let Some(terminal) = &launched.terminal {
            let (transcript, target) = (transcript.clone(), Rc::downgrade(target));
            terminal.tap(move |text| {
                let advice = transcript.hear(text);
                let Some(target) = target.upgrade() else { return };
                for line in advice {
                    target.say(line);
                }
            });
        }
        if is_instrumented {
            live::arm(target, &self.program, &self.unsummarised, launched.terminal.clone(), transcript).await;
        }
    }
}

/// Reads the program's file, and works out the environment that it needs.
fn inspect(config: &Config, invocation: Invocation) -> (Option<Result<Program>>, Instrumentation, Environment) {
    // A remote program may be on a shared disk, and so be readable here too.
    let program =
        config.program.as_ref().map(|named| Program::find(named, &config.directory(), search_path(&invocation)));
    let running = config.process_id().filter(|_| config.is_local()).map(process::executable);
    let mut environment = Environment::new(invocation.environment, config.is_local());
    let preloaded = environment.get("LD_PRELOAD").unwrap_or_default();
    let file = running.or_else(|| Some(program.as_ref()?.as_ref().ok()?.path.clone()));
    let instrumentation = file.and_then(|file| Instrumentation::read(&file, &preloaded)).unwrap_or_default();
    if config.starts_program() {
        environment.provide_for(&instrumentation, !config.no_debug, config.terminal().is_some());
    }
    (program, instrumentation, environment)
}

/// A finding whose log names no rank may be any rank's.
fn is_of_rank(finding: &Finding, rank: u32) -> bool {
    finding.ranks.is_empty() || finding.ranks.contains(&rank)
}

/// Other ranks' findings become echoes, which get no breakpoint, so that the rest keep their numbers.
fn for_rank(report: &Report, rank: u32) -> Report {
    let mut report = report.clone();
    for finding in &mut report.findings {
        finding.is_echo |= !is_of_rank(finding, rank);
        finding.work_items.retain(|item| item.rank.is_none_or(|own| own == rank));
        if finding.rank.is_some_and(|first| first != rank) {
            // These are the first rank's.
            let own = finding.work_items.first();
            finding.address = own.and_then(|item| item.address);
            finding.workgroup = own.and_then(|item| item.workgroup);
            finding.local_id = own.and_then(|item| item.local_id);
            finding.global_id = own.and_then(|item| item.global_id);
        }
    }
    report
}
