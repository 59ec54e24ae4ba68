//! The user's files, any of which may be where a compiled text came from.

use super::{MAX_TEXT_SIZE, comgr, copies, matching};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// `cwd` can be a home folder, and a stop must not wait for all of that.
const MAX_ENTRIES: usize = 50_000;
const MAX_BYTES: u64 = 64 << 20;
const EXTENSIONS: &[&str] = &[
    "c", "cc", "cl", "cpp", "cu", "cuh", "cxx", "h", "hh", "hip", "hpp", "hxx", "in", "inc", "inl", "py", "src", "txt",
];

/// Changes when a file does.
pub type Stamp = Option<(SystemTime, u64)>;

pub fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    Some((metadata.modified().ok()?, metadata.len()))
}

pub fn read(path: &Path) -> Option<String> {
    Some(matching::normalise(&crate::os::files::read(path, MAX_TEXT_SIZE as u64).ok()?))
}

/// The files worth reading, the likeliest first: `callers` of the compiler, those called `name`, those in `folders`.
/// Of equals the oldest comes first, as the others may be copies of it.
pub fn candidates(name: &str, callers: &[PathBuf], folders: &[PathBuf]) -> Vec<PathBuf> {
    let is_namesake = |path: &Path| path.file_name() == Path::new(name).file_name();
    let is_source = |path: &Path| EXTENSIONS.iter().any(|known| path.extension().is_some_and(|own| own == *known));
    let is_visible = |entry: &walkdir::DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !(is_hidden || comgr::is_folder(entry.path()) || copies::is_copy(entry.path()))
    };
    let walk = |folder: &Path, depth| {
        let entries = walkdir::WalkDir::new(folder).max_depth(depth).same_file_system(true).into_iter();
        entries.filter_entry(is_visible).flatten().take(MAX_ENTRIES).map(walkdir::DirEntry::into_path)
    };
    let beside_callers = callers.iter().filter_map(|caller| caller.parent()).flat_map(|folder| walk(folder, 2));
    let unlikeliness = |path: &PathBuf| {
        (!callers.contains(path), !is_namesake(path), !folders.iter().any(|folder| path.starts_with(folder)))
    };
    let mut seen = HashSet::new();
    let mut found: Vec<_> = (callers.iter().cloned())
        .chain(beside_callers)
        .chain(folders.iter().flat_map(|folder| walk(folder, usize::MAX)))
        .filter(|path| (is_source(path) || is_namesake(path)) && seen.insert(path.clone()))
        .filter_map(|path| Some((unlikeliness(&path), stamp(&path)?, path)))
        .filter(|(_, (_, size), _)| *size <= MAX_TEXT_SIZE as u64)
        .collect();
    found.sort();
    let mut bytes = 0;
    let affordable = found.into_iter().take_while(|(_, (_, size), _)| {
        bytes += size;
        bytes <= MAX_BYTES
    });
    affordable.map(|(.., path)| path).collect()
}
