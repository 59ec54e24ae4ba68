//! Groups processes by where they are, and decides which most likely went wrong first.

use super::process::Process;
use crate::capture::Cause;
use crate::model::frame::{bare_name, short_name};
use crate::model::lane_set;
use crate::python::{self, Frame};
use crate::triage::report::Outcome;
use crate::vendor::collectives;
use std::collections::{BTreeSet, HashMap};

const MAX_NAMES: usize = 4;

/// The more suspect is the less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Standing {
    Faulted,
    Apart,
    Ended,
    InCollective,
    Unknown,
}

/// Processes that are in the same place.
pub struct Cluster {
    pub standing: Standing,
    /// As in `at train.py:12 in main`.
    pub place: String,
    pub members: Vec<Process>,
}

impl Cluster {
    /// `rank 1`, `ranks 0, 2-7`, or the first few processes or dumps.
    pub fn names(&self) -> String {
        let ranks: Option<BTreeSet<_>> = self.members.iter().map(|member| member.record.rank).collect();
        match ranks.map(Vec::from_iter) {
            Some(ranks) if ranks.len() > 1 => format!("ranks {}", lane_set::numbers(&ranks)),
            _ => {
                let names: Vec<_> = self.members.iter().take(MAX_NAMES).map(|member| member.record.title()).collect();
                let more = self.members.len() - names.len();
                names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
            }
        }
    }

    pub fn in_words(&self) -> String {
        let number = |one, many| if self.members.len() == 1 { one } else { many };
        let verb = match self.standing {
            Standing::Faulted => "faulted",
            Standing::Apart => number("is", "are"),
            Standing::Ended => "had ended",
            Standing::InCollective => number("waits in a collective", "wait in a collective"),
            Standing::Unknown => "cannot be placed",
        };
        format!("{} {verb} {}", self.names(), self.place).trim_end().into()
    }

    /// A fault spreads, so the earliest comes first. Otherwise the fewest do: the others wait for them.
    fn suspicion(&self) -> (Standing, usize) {
        match self.standing {
            Standing::Faulted => (Standing::Faulted, 0),
            Standing::Ended => (Standing::Apart, self.members.len()),
            standing => (standing, self.members.len()),
        }
    }
}

pub fn rank(mut processes: Vec<Process>) -> Vec<Cluster> {
    processes.sort_by_cached_key(|Process { record, report }| {
        let time = record.time.filter(|_| report.outcome == Outcome::Fault);
        (time.is_none(), time, record.rank, record.pid, record.dump.clone())
    });
    let (mut clusters, mut indices) = (Vec::new(), HashMap::new());
    for process in processes {
        let (standing, place) = (standing(&process), place(&process));
        let index = *indices.entry((standing, place.clone(), way_there(&process))).or_insert(clusters.len());
        if index == clusters.len() {
            clusters.push(Cluster { standing, place, members: Vec::new() });
        }
        clusters[index].members.push(process);
    }
    clusters.sort_by_key(|cluster| (cluster.suspicion(), cluster.standing));
    clusters
}

fn host_stack(process: &Process) -> &[Frame] {
    if process.record.python.is_empty() { &process.record.native } else { &process.record.python }
}

fn kernel(process: &Process) -> Option<&str> {
    let stack = process.report.stacks.iter().find(|stack| stack.lane.is_some())?;
    stack.frames.last()?.place.function.as_deref()
}

fn standing(process: &Process) -> Standing {
    let waits_on_host = || host_stack(process).iter().any(|frame| collectives::is_call(&frame.function, &frame.file));
    match kernel(process) {
        _ if process.report.outcome == Outcome::Fault => Standing::Faulted,
        _ if process.record.cause == Cause::Ended => Standing::Ended,
        Some(kernel) if collectives::is_kernel(kernel) => Standing::InCollective,
        // Its host may have run ahead into the collective that its GPU never comes to.
        Some(_) => Standing::Apart,
        None if waits_on_host() => Standing::InCollective,
        None if host_stack(process).is_empty() && process.report.stacks.is_empty() && !process.report.is_idle_gpu => {
            Standing::Unknown
        }
        None => Standing::Apart,
    }
}

fn place(process: &Process) -> String {
    let Process { record, report } = process;
    if let Some(fault) = &report.fault {
        let at = Some(&fault.place.label).filter(|label| !label.is_empty()).map(|label| format!("at {label}"));
        return at.unwrap_or_default();
    }
    let native = || {
        let own = record.native.iter().find(|frame| frame.location().is_users());
        own.or(record.native.first()).map(Frame::location)
    };
    let host = python::own_frame(&record.python).map(Frame::location).or_else(native);
    let host = host.map(|own| match own.line {
        Some(_) => format!("at {own} in {}", own.function_name()),
        None => format!("in {own}"),
    });
    match (host, kernel(process), report.waves.first().or(report.host_threads.first())) {
        (Some(host), Some(kernel), _) => format!("{host}, with {} on the GPU", short_name(bare_name(kernel))),
        (Some(host), None, _) => host,
        (None, Some(kernel), _) => format!("in {}", short_name(bare_name(kernel))),
        (None, None, _) if report.is_idle_gpu => "running no kernel".into(),
        (None, None, group) => group.map(|group| format!("at {}", group.place.label)).unwrap_or_default(),
    }
}

/// What tells apart two processes on one line: the calls that led there, or else the lines of their waves.
fn way_there(process: &Process) -> Vec<String> {
    let stack = host_stack(process);
    let own = python::own_frame(stack).and_then(|own| stack.iter().position(|frame| frame == own));
    match own {
        _ if process.report.outcome == Outcome::Fault => {
            process.report.fault.iter().map(|it| it.meaning.clone()).collect()
        }
        Some(own) if !process.record.python.is_empty() => {
            stack[own..].iter().map(|frame| frame.location().to_string()).collect()
        }
        Some(_) => stack.iter().map(Frame::location).filter(|it| it.is_users()).map(|it| it.to_string()).collect(),
        None if standing(process) == Standing::InCollective => Vec::new(),
        None => Vec::from_iter(BTreeSet::from_iter(process.report.waves.iter().map(|group| group.place.label.clone()))),
    }
}

/// `why` says why the job was stopped, if that is known.
pub fn verdict(clusters: &[Cluster], why: &str) -> (Outcome, String) {
    let all: Vec<_> = clusters.iter().flat_map(|cluster| &cluster.members).collect();
    let count = |outcome| all.iter().filter(|process| process.report.outcome == outcome).count();
    let (outcome, opening) = match &all[..] {
        [] => return (Outcome::Unknown, format!("{why} None of its processes is left.")),
        [first, ..] if first.report.outcome == Outcome::Fault => {
            let others = match count(Outcome::Fault) {
                1 => String::new(),
                faults => format!(" first, of {faults} that did"),
            };
            let title = capitalised(&first.record.title());
            return (Outcome::Fault, format!("{title} faulted{others}: {}", first.report.summary));
        }
        [only] if only.record.cause == Cause::Asked => return (only.report.outcome, only.report.summary.clone()),
        _ if count(Outcome::Hang) > 0 => (Outcome::Hang, "Hang: the job's time ran out.".into()),
        _ if count(Outcome::Interrupted) > 0 => (Outcome::Interrupted, "The job was ended while it ran.".into()),
        _ if count(Outcome::Clean) == all.len() => (Outcome::Clean, format!("None of the {} has a fault.", all.len())),
        _ => (Outcome::Unknown, format!("{} of {} cannot be read.", all.len() - count(Outcome::Clean), all.len())),
    };
    let who = match clusters {
        [first, second, ..] if first.suspicion() == second.suspicion() => {
            format!("None stands out: {}, and {}", first.in_words(), second.in_words())
        }
        [first, rest @ ..] => match rest.iter().max_by_key(|cluster| cluster.members.len()) {
            Some(most) => format!("{}, while {}", capitalised(&first.in_words()), most.in_words()),
            None => capitalised(&first.in_words()),
        },
        [] => String::new(),
    };
    (outcome, format!("{} {who}.", if why.is_empty() { &opening } else { why }))
}

/// A file's name keeps its case.
pub fn capitalised(names: &str) -> String {
    match ["rank ", "ranks ", "process ", "a process"].iter().any(|noun| names.starts_with(noun)) {
        true => names[..1].to_uppercase() + &names[1..],
        false => names.into(),
    }
}
