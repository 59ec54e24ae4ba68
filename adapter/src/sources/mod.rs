//! Source files: their paths as the debugger knows them and as they are on this machine, and their text.

mod remote_copies;
mod spellings;
mod text;

pub use remote_copies::RemoteCopies;
pub use text::read;

use crate::Result;
use crate::key::Key;
use crate::model::users_frame::is_library_file;
use spellings::{Spellings, real_path};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// `cwd` can be a home folder; the search for a source gives up after this many files.
const MAX_FILES_SEARCHED: usize = 200_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Resolved {
    pub path: PathBuf,
    pub exists: bool,
}

#[derive(Default)]
pub struct Sources {
    /// Build path and local path, the most specific first.
    map: Vec<(PathBuf, PathBuf)>,
    directory: PathBuf,
    /// The paths come from another machine, so missing files are looked for under `directory`.
    searches: bool,
    spellings: RefCell<Spellings>,
    resolved: RefCell<HashMap<String, Resolved>>,
    ambiguous: RefCell<HashSet<PathBuf>>,
    remarks: RefCell<Vec<String>>,
    remote: Option<RemoteCopies>,
}

impl Sources {
    /// `map` pairs build paths with local ones, which start in `directory`.
    pub fn new(directory: PathBuf, map: &[(PathBuf, PathBuf)]) -> Self {
        let mut map: Vec<_> = map.iter().map(|(build, local)| (build.clone(), directory.join(local))).collect();
        map.sort_by_key(|(build, _)| std::cmp::Reverse(build.components().count()));
        let sources = Self { map, directory, ..Self::default() };
        sources.learn_spelling(&sources.directory);
        sources
    }

    /// Takes note of a path as the editor spells it. Files in the same folders are then given to it in the same way.
    pub fn learn_spelling(&self, path: &Path) {
        if self.spellings.borrow_mut().learn(path) {
            self.resolved.borrow_mut().clear();
        }
    }

    /// For a dump or a log, whose paths come from another machine.
    pub fn searching(self) -> Self {
        Self { searches: true, ..self }
    }

    pub fn with_remote(self, remote: Option<RemoteCopies>) -> Self {
        Self { remote, ..self }
    }

    pub fn for_debugger(&self, local: &Path) -> String {
        if let Some(original) = self.remote.as_ref().and_then(|remote| remote.original(local)) {
            return original.to_string_lossy().into_owned();
        }
        self.learn_spelling(local);
        let mapped = self
            .map
            .iter()
            .filter_map(|(build, from)| Some((from.components().count(), build.join(local.strip_prefix(from).ok()?))));
        mapped.max().map_or(local.to_owned(), |(_, build)| build).to_string_lossy().into_owned()
    }

    pub fn for_editor(&self, file: &str) -> Resolved {
        self.resolved.borrow_mut().entry(file.to_owned()).or_insert_with(|| self.resolve(Path::new(file))).clone()
    }

    /// The file on this machine that a debugger or a log means.
    pub fn local_file(&self, file: &str) -> Option<PathBuf> {
        // A search for an SDK's file is slow, and finds only a namesake.
        let is_foreign_library = is_library_file(file) && real_path(&self.mapped(Path::new(file))).is_none();
        (!is_foreign_library).then(|| self.for_editor(file)).filter(|found| found.exists).map(|found| found.path)
    }

    /// Copies here those of `files` that exist only where a remote program is.
    pub async fn fetch(&self, files: impl Iterator<Item = &str>, read: impl AsyncFn(&Path, usize) -> Result<Vec<u8>>) {
        let Some(remote) = &self.remote else { return };
        for file in files {
            if !self.for_editor(file).exists
                && let Some(path) = remote.copy(Path::new(file), &read).await
            {
                self.resolved.borrow_mut().insert(file.to_owned(), Resolved { path, exists: true });
            }
        }
    }

    /// What the user should hear about the paths that were resolved since the last call.
    pub fn take_remarks(&self) -> Vec<String> {
        self.remarks.take()
    }

    /// A file of data that the user names. It is on this machine, wherever the debugger is.
    pub fn file_named(&self, name: &str) -> PathBuf {
        match name.strip_prefix("~/").zip(dirs::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => self.directory.join(name),
        }
    }

    /// A file named in the console. One that is nowhere here is left for the debugger to match.
    pub fn named_by_user(&self, name: &str) -> Result<PathBuf> {
        let beside = self.directory.join(name);
        if beside.is_file() {
            return Ok(beside);
        }
        let mut found = self.best_matches(Path::new(name));
        found.retain(|path| path.ends_with(name));
        if found.len() > 1 {
            fail!("{}", ambiguity(Path::new(name), &found));
        }
        Ok(found.pop().unwrap_or(name.into()))
    }

    /// Sentences on a file that cannot be opened, and on how to get it.
    pub fn why_missing(&self, file: &Path) -> Vec<String> {
        let folder = serde_json::Value::from(file.parent().unwrap_or(file).to_string_lossy());
        let mut sentences = vec![format!("The source file {} was not found on this machine.", file.display())];
        if self.searches {
            sentences.push(format!("If one file of that name is under {}, it is used.", self.directory.display()));
        }
        sentences
            .push(format!("To name its folder, set {} to {{{folder}: \"/its/folder/here\"}}.", Key::SourceFileMap));
        sentences.push("The stack and the variables can be read without it.".into());
        sentences
    }

    /// Whether the file was looked for, and several fit equally.
    pub fn is_ambiguous(&self, file: &str) -> bool {
        self.ambiguous.borrow().contains(Path::new(file))
    }

    /// By `sourceFileMap` alone.
    pub fn mapped(&self, file: &Path) -> PathBuf {
        let mapped = self.map.iter().find_map(|(build, local)| Some(local.join(file.strip_prefix(build).ok()?)));
        mapped.unwrap_or(file.to_owned())
    }

    /// Like [`for_editor`](Self::for_editor), but looks for nothing.
    pub fn known_for_editor(&self, file: &str) -> PathBuf {
        self.resolved.borrow().get(file).map_or_else(|| self.mapped(Path::new(file)), |resolved| resolved.path.clone())
    }

    fn resolve(&self, file: &Path) -> Resolved {
        let mapped = self.mapped(file);
        if let Some(real) = mapped.is_absolute().then(|| real_path(&mapped)).flatten() {
            return Resolved { path: self.spellings.borrow().of(&real).unwrap_or(mapped), exists: true };
        }
        match &if self.searches { self.best_matches(file) } else { Vec::new() }[..] {
            [only] => return Resolved { path: only.clone(), exists: true },
            [] => {}
            several => {
                self.ambiguous.borrow_mut().insert(file.to_owned());
                let remedy = Key::SourceFileMap.remedy();
                self.remarks.borrow_mut().push(format!("{} Neither is opened; {remedy}.", ambiguity(file, several)))
            }
        }
        Resolved { path: mapped, exists: false }
    }

    /// The files under `directory` that share the longest ending with `file`.
    fn best_matches(&self, file: &Path) -> Vec<PathBuf> {
        let is_visible =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        let entries = walkdir::WalkDir::new(&self.directory)
            .same_file_system(true)
            .into_iter()
            .filter_entry(is_visible)
            .flatten();
        let named = entries
            .take(MAX_FILES_SEARCHED)
            .filter(|entry| Some(entry.file_name()) == file.file_name() && entry.path().is_file());
        let shared =
            |path: &Path| path.components().rev().zip(file.components().rev()).take_while(|(a, b)| a == b).count();
        let mut found: Vec<_> = named.map(walkdir::DirEntry::into_path).collect();
        let longest = found.iter().map(|path| shared(path)).max();
        found.retain(|path| Some(shared(path)) == longest);
        found.sort();
        found
    }
}

fn ambiguity(file: &Path, found: &[PathBuf]) -> String {
    format!(
        "{} fits {} equally.",
        file.display(),
        found.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" and ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_foreign_path_is_found_by_its_longest_unique_ending() {
        let here = tempfile::tempdir().unwrap();
        for file in ["src/k.cu", "old/k.cu"].map(|file| here.path().join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
        let sources = Sources::new(here.path().into(), &[]).searching();
        assert_eq!(sources.for_editor("/build/src/k.cu").path, here.path().join("src/k.cu"));
        assert_eq!(sources.for_editor("/build/k.cu"), Resolved { path: "/build/k.cu".into(), exists: false });
        assert!(sources.take_remarks()[0].contains("equally"));
    }

    #[test]
    fn the_map_works_both_ways_on_whole_names() {
        let map = [("/b", "/here"), ("/b/lib", "/vendor")].map(|(build, local)| (build.into(), local.into()));
        let sources = Sources::new("/".into(), &map);
        assert_eq!(sources.for_debugger(Path::new("/vendor/x.h")), "/b/lib/x.h");
        assert_eq!(
            ["/b/lib/x.h", "/b/k.cu", "/bb/k.cu"].map(|file| sources.for_editor(file).path),
            ["/vendor/x.h", "/here/k.cu", "/bb/k.cu"].map(PathBuf::from)
        );
    }
}
