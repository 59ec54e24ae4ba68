//! What triage has found. This is also the shape of `--json`.

use crate::launch::mpi::Identity;
use crate::model::WaveName;
use gpusan_reports::render::printable;
use serde::{Serialize, Serializer};
use serde_json::Value;
use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Clean,
    Fault,
    Hang,
    /// The program's exit code is not 0.
    Failed,
    Interrupted,
    #[default]
    Unknown,
    Error,
}

impl Outcome {
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Clean => 0,
            Self::Fault | Self::Hang => 1,
            Self::Failed | Self::Interrupted | Self::Unknown | Self::Error => 2,
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub outcome: Outcome,
    pub summary: String,
    pub rank: Option<u32>,
    pub host: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dump: Option<String>,
    pub debugger: Option<&'static str>,
    pub exit_code: Option<i32>,
    pub fault: Option<Fault>,
    pub failed_calls: Vec<String>,
    /// The vendor's word for a wave.
    #[serde(skip)]
    pub word: &'static str,
    /// It is of a GPU's dump that has no waves.
    #[serde(skip)]
    pub is_idle_gpu: bool,
    pub waves: Vec<Group>,
    pub host_threads: Vec<Group>,
    pub stacks: Vec<Stack>,
    /// Innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub python: Vec<Place>,
    /// Whether `python` is known to be where the faulting kernel was launched.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub python_is_launch: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evaluated: Vec<Evaluated>,
    pub notes: Vec<String>,
}

/// A console line of `--eval`.
#[derive(Serialize)]
pub struct Evaluated {
    pub line: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Evaluated {
    pub fn failed(line: &str, why: &str) -> Self {
        Self { line: line.into(), result: None, error: Some(why.into()) }
    }
}

#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Place {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The text of the line.
    pub source: Option<String>,
    /// `file:line` without the folder, or else the function.
    #[serde(skip)]
    pub label: String,
}

#[derive(Default, Serialize)]
pub struct Fault {
    pub name: String,
    pub meaning: String,
    pub thread: String,
    pub workgroup: Option<[u64; 3]>,
    pub wave: Option<u32>,
    /// Only where it is known, and not just suspected.
    pub lane: Option<u32>,
    #[serde(flatten)]
    pub place: Place,
    #[serde(rename = "lineIsApproximate")]
    pub line_is_approximate: bool,
    pub pc: Option<String>,
    pub instruction: Option<String>,
    pub access: Option<&'static str>,
    pub size: Option<u32>,
    pub accesses: Vec<BadAccess>,
    /// Around the fault, where it has no line.
    pub disassembly: Vec<Instruction>,
}

#[derive(Serialize)]
pub struct BadAccess {
    pub lane: u32,
    pub address: Option<String>,
    pub proven: bool,
}

#[derive(Serialize)]
pub struct Instruction {
    pub address: String,
    pub text: String,
    #[serde(skip)]
    pub is_at_fault: bool,
}

/// The waves or host threads that are on one line.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    #[serde(flatten)]
    pub place: Place,
    pub count: usize,
    pub examples: Vec<Example>,
    pub at_barrier: bool,
    /// Their own workgroups wait for them at a barrier.
    pub awaited: bool,
}

/// One of a group, which is given by its name.
pub enum Example {
    Wave(WaveName),
    HostThread(String),
}

impl Example {
    /// The name in a list whose heading says what these are.
    pub fn brief(&self) -> String {
        match self {
            Self::Wave(name) => name.without_noun().to_string(),
            Self::HostThread(name) => name.clone(),
        }
    }
}

impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wave(name) => name.fmt(f),
            Self::HostThread(name) => name.fmt(f),
        }
    }
}

impl Serialize for Example {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

#[derive(Serialize)]
pub struct Stack {
    pub thread: String,
    pub lane: Option<u32>,
    /// Where the wave's lanes are, unless they are together.
    pub lanes: Vec<String>,
    pub frames: Vec<Frame>,
    #[serde(rename = "hasMoreFrames")]
    pub has_more_frames: bool,
}

#[derive(Serialize)]
pub struct Frame {
    #[serde(flatten)]
    pub place: Place,
    pub locals: Vec<Local>,
}

#[derive(Serialize)]
pub struct Local {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub value: String,
    /// How the other lanes compare, unless they agree.
    pub summary: Option<String>,
}

impl Report {
    pub fn new() -> Self {
        Self {
            summary: "No verdict: the program is still running, or triage was killed.".into(),
            rank: Identity::own().map(|own| own.rank),
            host: crate::os::host_name(),
            ..Self::default()
        }
    }

    pub fn set_verdict(&mut self, outcome: Outcome, summary: String) {
        (self.outcome, self.summary) = (outcome, summary.trim().to_owned());
    }

    pub fn headline(&self) -> String {
        self.rank.map(|rank| format!("Rank {rank} on {}: ", self.host)).unwrap_or_default() + &self.summary
    }

    pub fn json(&self) -> String {
        print_json(serde_json::to_value(self).unwrap_or_default())
    }
}

pub fn print_json(mut value: Value) -> String {
    disarm(&mut value);
    format!("{value:#}\n")
}

/// JSON escapes only some of what a terminal obeys, and `jq -r` undoes that.
fn disarm(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.lines().map(printable).collect::<Vec<_>>().join("\n"),
        Value::Array(items) => items.iter_mut().for_each(disarm),
        Value::Object(fields) => fields.values_mut().for_each(disarm),
        _ => {}
    }
}
