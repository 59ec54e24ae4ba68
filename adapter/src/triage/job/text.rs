//! The report on several processes, for a job's log.

use super::Job;
use super::ranking::{Cluster, capitalised};
use crate::model::counted;
use crate::os::shell_word;
use crate::python::Frame;
use crate::triage::report::{Outcome, Place};
use crate::triage::text::{self, Section};

const MAX_CLUSTERS: usize = 12;

pub fn render(job: &Job) -> String {
    let mut sections = vec![job.whole.summary.lines().map(String::from).collect()];
    let (shown, rest) = job.clusters.split_at(job.clusters.len().min(MAX_CLUSTERS));
    for (index, cluster) in shown.iter().enumerate() {
        sections.extend(entry(cluster, index == 0, &job.whole.summary));
    }
    let hidden = rest.iter().map(|cluster| cluster.members.len()).sum::<usize>();
    let more = format!("… and {hidden} more in {}, which --json has.", counted(rest.len(), "other place"));
    sections.push((hidden > 0).then_some(more).into_iter().collect());
    sections.push(text::notes(&job.whole.notes));
    sections.extend(job.folder.iter().map(|folder| {
        let folder = shell_word(&folder.to_string_lossy());
        vec![format!("The dumps are in {folder}. Open one in your editor, or all with `triage --core`.")]
    }));
    text::print(&sections)
}

/// One of its processes stands for a cluster, and only the first cluster's is shown in full.
fn entry(cluster: &Cluster, is_first: bool, headline: &str) -> Vec<Section> {
    let Some(example) = cluster.members.first() else { return Vec::new() };
    let (record, report) = (&example.record, &example.report);
    let mut heading = vec![format!("== {}", capitalised(&cluster.in_words()))];
    let process = record.pid.map(|pid| format!("process {pid} on {}", report.host));
    let facts: Vec<_> = process.into_iter().chain(report.dump.iter().map(|dump| format!("dump {dump}"))).collect();
    let which = record.rank.filter(|_| cluster.members.len() > 1).map(|rank| format!("rank {rank}: "));
    heading.push(format!("   {}{}", which.unwrap_or_default(), facts.join(", ")));
    let is_in_headline = is_first && headline.contains(&report.summary);
    if !is_in_headline && (matches!(report.outcome, Outcome::Fault | Outcome::Error) || !report.waves.is_empty()) {
        heading.extend(report.summary.lines().map(|line| format!("   {line}")));
    }
    let native = record.native.iter().filter(|_| !is_first || report.stacks.is_empty());
    let place = |frame: &Frame| Place {
        function: Some(frame.function.clone()),
        line: frame.line,
        label: frame.location().to_string(),
        ..Place::default()
    };
    let native = text::calls("Host stack", &native.map(place).collect::<Vec<_>>());
    let body = if is_first { text::body(report) } else { text::brief_body(report) };
    [vec![heading, native], body].concat()
}
