//! Finds the files that a runtime names by a pattern, in which `%h` is the host, `%p` the process and `%t` the time.

use crate::os::host_name;
use regex::Regex;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub struct Pattern {
    folder: PathBuf,
    name: Regex,
}

pub struct Found {
    pub path: PathBuf,
    pub host: Option<String>,
    pub pid: Option<u32>,
    pub time: SystemTime,
    pub size: u64,
}

impl Found {
    pub fn is_local(&self) -> bool {
        self.host.as_ref().is_none_or(|host| *host == host_name())
    }

    pub fn local_pid(&self) -> Option<u32> {
        self.pid.filter(|_| self.is_local())
    }
}

impl Pattern {
    /// `None` for a pipe into a command, and where the folder differs by process.
    pub fn new(text: &str) -> Option<Self> {
        let path = std::path::absolute(Some(text).filter(|text| !text.starts_with('|'))?).ok()?;
        let folder = path.parent()?.to_str()?.replace("%h", &host_name());
        let name = regex::escape(path.file_name()?.to_str()?);
        let name = name.replacen("%h", "(?<host>.+)", 1).replacen("%p", r"(?<pid>\d+)", 1);
        let name = ["%h", "%p", "%t", "%e"].iter().fold(name, |name, rest| name.replace(rest, ".+"));
        (!folder.contains('%')).then_some(Self { folder: folder.into(), name: Regex::new(&format!("^{name}$")).ok()? })
    }

    pub fn find(&self) -> Vec<Found> {
        // As a process's open files are named.
        let entries = self.folder.canonicalize().and_then(|folder| folder.read_dir());
        entries.into_iter().flatten().flatten().filter_map(|entry| self.examine(&entry.path())).collect()
    }

    fn examine(&self, path: &Path) -> Option<Found> {
        let parts = self.name.captures(path.file_name()?.to_str()?)?;
        let facts = path.metadata().ok()?;
        Some(Found {
            path: path.to_owned(),
            host: parts.name("host").map(|host| host.as_str().to_owned()),
            pid: parts.name("pid").and_then(|pid| pid.as_str().parse().ok()),
            time: facts.created().or(facts.modified()).ok()?,
            size: facts.len(),
        })
    }
}
