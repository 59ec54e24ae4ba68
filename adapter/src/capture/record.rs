//! What a dump does not tell of its process: its rank, its host's stack, and why it was taken.

use crate::os::{files, host_name};
use crate::python;
use serde::{Deserialize, Serialize};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub const ENDING: &str = ".process.json";
const MAX_SIZE: u64 = 16 << 20;

/// Why a process was recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    /// Its runtime began a dump by itself.
    Fault,
    /// The job's time ran out.
    Hang,
    /// The job was ended, by a signal or for another process's fault.
    Interrupted,
    /// It was gone when the others were recorded.
    Ended,
    /// The user named it, or its dump.
    #[default]
    Asked,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub cause: Cause,
    pub pid: Option<u32>,
    pub host: Option<String>,
    pub rank: Option<u32>,
    /// When its dump began.
    pub time: Option<SystemTime>,
    pub dump: Option<PathBuf>,
    pub python: Vec<python::Frame>,
    /// Whether `python` was read while it waited for the launch of the kernel in the dump.
    pub is_at_launch: bool,
    /// The main thread's stack, in a process that has no Python.
    pub native: Vec<python::Frame>,
    /// The GPU errors that the job printed.
    pub printed: Vec<String>,
    pub notes: Vec<String>,
    /// The debugger that can tell more by attaching to it.
    #[serde(skip)]
    pub attach_with: Option<PathBuf>,
}

impl Record {
    pub fn of_process(pid: u32) -> Self {
        Self { pid: Some(pid), host: Some(host_name()), ..Self::default() }
    }

    /// With what was saved beside it, if anything.
    pub fn of_dump(dump: PathBuf) -> Self {
        let saved = Self::load(&dump.with_extension(&ENDING[1..])).ok();
        saved.filter(|saved| saved.dump.as_ref() == Some(&dump)).unwrap_or_else(|| Self {
            time: dump.metadata().and_then(|facts| facts.modified()).ok(),
            dump: Some(dump),
            ..Self::default()
        })
    }

    pub fn has_faulted(&self) -> bool {
        self.cause == Cause::Fault
    }

    /// `rank 1`, or else `process 4711`, or else its dump's name.
    pub fn title(&self) -> String {
        match (self.rank, self.pid, self.dump.as_ref().and_then(|dump| dump.file_name())) {
            (Some(rank), ..) => format!("rank {rank}"),
            (_, Some(pid), _) => format!("process {pid}"),
            (.., Some(name)) => name.display().to_string(),
            _ => "a process".into(),
        }
    }

    /// Reads where the process's Python is now. The result is whether only one of its threads is at work.
    pub async fn read_python(&mut self, pid: u32) -> bool {
        let threads = python::threads(pid).await.unwrap_or_else(|cause| {
            self.notes.push(cause.to_string());
            Vec::new()
        });
        self.python = python::foremost(&threads).map(|thread| thread.frames.clone()).unwrap_or_default();
        threads.iter().filter(|thread| !thread.is_parked()).count() == 1
    }

    /// The dump is named from the folder, so that the folder can be moved.
    pub(super) fn save(&self, folder: &Path) -> io::Result<()> {
        let dump = self.dump.as_ref().map(|dump| dump.strip_prefix(folder).unwrap_or(dump).to_owned());
        let name = format!("{}.{}{ENDING}", self.host.as_deref().unwrap_or_default(), self.pid.unwrap_or(0));
        std::fs::write(folder.join(name), serde_json::to_vec_pretty(&Self { dump, ..self.clone() })?)
    }

    pub(super) fn load(path: &Path) -> io::Result<Self> {
        let saved: Self = serde_json::from_slice(&files::read_to_end(files::open(path)?, MAX_SIZE)?)?;
        Ok(Self { dump: saved.dump.as_ref().map(|dump| path.with_file_name(dump)), ..saved })
    }
}
