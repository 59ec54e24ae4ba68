//! The private folder of a job's dumps. Beside each dump is a [`Record`] of its process.

use super::record::{self, Record};
use crate::Result;
use crate::binary::Dump;
use crate::os::{files, host_name};
use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use walkdir::WalkDir;

pub const DUMP: &str = "%h.%p.nvcore";
pub const AMD_DUMP: &str = "%h.%p.gpucore";
pub const TRIGGER: &str = "%h.%p.trigger";
const RECEIVER: &str = "receive.sh";
/// `receive.sh` holds its process for as long as this file is there.
const HOLD: &str = "hold";
/// With less than this free, a disk counts as full.
const LEAST_ROOM: u64 = 1 << 20;
const MAX_DEPTH: usize = 3;

/// It is removed when dropped, unless [`close`](Self::close) has kept it.
pub struct Folder(TempDir);

impl Folder {
    pub fn create(parent: Option<&Path>) -> Result<Self> {
        let parent = parent.map_or_else(std::env::temp_dir, Path::to_owned);
        let create = || {
            fs::create_dir_all(&parent)?;
            let parent = parent.canonicalize()?;
            if parent.to_str().is_none_or(|name| name.contains('%')) {
                return Err(io::Error::other("the drivers need a name in UTF-8 that has no %"));
            }
            let (prefix, private) = (format!("gpusan-{}-", host_name()), Permissions::from_mode(0o700));
            let folder = tempfile::Builder::new().prefix(&prefix).permissions(private).tempdir_in(parent)?;
            fs::write(folder.path().join(RECEIVER), include_str!("receive.sh"))?;
            fs::write(folder.path().join(HOLD), "")?;
            Ok(Self(folder))
        };
        create()
            .map_err(|cause| error!("Cannot keep dumps in {}: {cause}. Name another with --dumps.", parent.display()))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Lets the processes that have been dumped go on.
    pub fn release(&self) {
        let _ = fs::remove_file(self.path().join(HOLD));
    }

    pub fn lack_of_room(&self) -> Option<String> {
        let disk = nix::sys::statvfs::statvfs(self.path()).ok()?;
        let is_full = disk.blocks() > 0 && disk.blocks_available().saturating_mul(disk.fragment_size()) < LEAST_ROOM;
        is_full.then(|| format!("The disk of {} is full, so a dump may have been lost.", self.path().display()))
    }

    /// Leaves only the whole dumps and the records. `None` if there are none, and the folder is gone.
    pub fn close(self, records: &[Record], notes: &mut Vec<String>) -> Option<PathBuf> {
        let is_scaffolding = |path: &PathBuf| {
            path.ends_with(HOLD)
                || path.extension().is_some_and(|kind| ["sh", "trigger", "part", "failed"].iter().any(|it| kind == *it))
        };
        let all = self.path().read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for path in all.filter(is_scaffolding) {
            let _ = fs::remove_file(path);
        }
        if let Err(cause) = records.iter().try_for_each(|record| record.save(self.path())) {
            notes.push(format!("The ranks and Python stacks cannot be kept in {}: {cause}.", self.path().display()));
        }
        self.path().read_dir().ok()?.next().map(|_| self.0.keep())
    }
}

/// The processes of some dumps.
#[derive(Default)]
pub struct Dumps {
    pub records: Vec<Record>,
    /// What could not be listed or read, so that a process may be missing.
    pub gaps: Vec<String>,
}

/// The processes that these files, and the records and dumps under these folders, are of.
pub fn contents(paths: &[PathBuf]) -> Dumps {
    let (mut found, mut dumps, mut seen) = (Dumps::default(), Vec::new(), HashSet::new());
    let walk = |path| WalkDir::new(path).max_depth(MAX_DEPTH).follow_links(true).sort_by_file_name();
    for entry in paths.iter().flat_map(walk) {
        match entry {
            Err(cause) => found.gaps.push(format!("{cause}.")),
            Ok(entry) if entry.file_type().is_dir() || !seen.insert(identity(entry.path())) => {}
            Ok(entry) if entry.file_name().to_string_lossy().ends_with(record::ENDING) => {
                match Record::load(entry.path()) {
                    Ok(record) => found.records.push(record),
                    Err(cause) => found.gaps.push(format!("{} cannot be read: {cause}.", entry.path().display())),
                }
            }
            Ok(entry) if entry.depth() == 0 || is_dump(entry.path()) => dumps.push(entry.into_path()),
            Ok(_) => {}
        }
    }
    let recorded: HashSet<_> = found.records.iter().filter_map(|record| record.dump.as_deref()).map(identity).collect();
    found.records.extend(dumps.into_iter().filter(|dump| !recorded.contains(&identity(dump))).map(Record::of_dump));
    found
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// By its name, so that a damaged one is not passed over, or else by its header.
fn is_dump(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(".xz").trim_end_matches(".gz").trim_end_matches(".part");
    let mut header = [0; Dump::HEADER_SIZE];
    [".nvcore", ".nvcudmp", ".gpucore", ".core"].iter().any(|ending| name.ends_with(ending))
        || files::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
            && Dump::from_header(path, &header).is_ok()
}
