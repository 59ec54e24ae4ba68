//! How the editor spells paths that go through symbolic links.
//!
//! gdb gives real paths. An editor whose workspace was opened through a link would open each as a second copy.

use crate::os::files::unless_stalled;
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

/// The editor's spelling of each real file and folder that it has named.
#[derive(Default)]
pub struct Spellings(HashMap<PathBuf, PathBuf>);

impl Spellings {
    /// Takes note of a path and of each folder above it. Returns whether anything has changed.
    pub fn learn(&mut self, path: &Path) -> bool {
        let is_usable =
            |path: &&Path| path.is_absolute() && !path.components().any(|part| part == Component::ParentDir);
        let named: Vec<PathBuf> = path.ancestors().filter(is_usable).map(|path| path.components().collect()).collect();
        let resolve = |spelled: PathBuf| Some((spelled.canonicalize().ok()?, spelled));
        let pairs = unless_stalled(move || Ok(named.into_iter().rev().filter_map(resolve).collect::<Vec<_>>()));
        let mut has_changed = false;
        for (real, spelled) in pairs.unwrap_or_default() {
            has_changed |= self.0.insert(real, spelled.clone()) != Some(spelled);
        }
        has_changed
    }

    /// The editor's spelling of a real path, if it has named the file, or a folder above it through a link.
    pub fn of(&self, real: &Path) -> Option<PathBuf> {
        let (known, spelled) = real.ancestors().find_map(|known| Some((known, self.0.get(known)?)))?;
        match real.strip_prefix(known).ok()? {
            rest if rest.as_os_str().is_empty() => Some(spelled.clone()),
            rest => (spelled != known).then(|| spelled.join(rest)),
        }
    }
}

pub fn real_path(path: &Path) -> Option<PathBuf> {
    let path = path.to_owned();
    unless_stalled(move || path.canonicalize()).ok()
}
