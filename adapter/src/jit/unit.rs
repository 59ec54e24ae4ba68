//! One text that was compiled at run time, and the files that hold its lines.

use super::compilers::Given;
use super::matching::{self, Segment};
use super::originals::{self, Stamp};
use super::{comgr, copies};
use crate::model::frame::{bare_name, base_name};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// How the debugger's lines are known to be of a text.
#[derive(Clone, Debug, PartialEq)]
pub enum Identity {
    /// The text was in a file when a library was loaded. The file may have been used again for another.
    InLibrary { path: String, addresses: Range<u64> },
    /// The compiler saved the text in a folder of its own.
    Saved { path: String },
    /// The text is in a file that a framework wrote and keeps. Its kernels are not at their library's addresses.
    Generated { path: String },
    /// The text was passed to a compiler. `is_shared`: the program has an ordinary source of that name too.
    Given { given: Given, is_shared: bool },
}

impl Identity {
    pub fn has_path(&self, file: &str) -> bool {
        match self {
            // gdb resolves links in a path only while the file exists.
            Self::InLibrary { path, .. } => {
                path == file || (base_name(path) == base_name(file) && !Path::new(file).exists())
            }
            Self::Saved { path } => path == file,
            Self::Generated { path } => {
                let real = |path: &str| Path::new(path).canonicalize().ok();
                path == file
                    || (base_name(path) == base_name(file) && real(path).is_some_and(|own| real(file) == Some(own)))
            }
            Self::Given { given, .. } => given.is_recorded_as(Path::new(file)) || given.ending() == Path::new(file),
        }
    }

    /// What to call the file in a breakpoint.
    pub fn spelling(&self) -> String {
        match self {
            Self::InLibrary { path, .. } | Self::Saved { path } | Self::Generated { path } => path.clone(),
            Self::Given { given, .. } => given.ending().to_string_lossy().into_owned(),
        }
    }
}

pub struct Unit {
    pub identity: Identity,
    /// `None` if it was lost.
    pub text: Option<String>,
    matches: RefCell<HashMap<PathBuf, (Stamp, Vec<Segment>)>>,
    /// The files that have held some of it, the best first.
    holders: RefCell<Vec<PathBuf>>,
    /// The line of the last breakpoint in it, which decides between equal literals.
    favourite: Cell<u32>,
    was_searched_for: Cell<bool>,
    copy: OnceCell<Option<PathBuf>>,
}

impl Unit {
    pub fn new(identity: Identity, text: Option<String>) -> Self {
        Self {
            text: text.and_then(|text| matching::as_numbered(text, &identity.spelling())),
            identity,
            matches: RefCell::default(),
            holders: RefCell::default(),
            favourite: Cell::default(),
            was_searched_for: Cell::default(),
            copy: OnceCell::new(),
        }
    }

    pub fn name(&self) -> String {
        base_name(&self.identity.spelling()).to_owned()
    }

    /// Whether the text has a function's name in it.
    pub fn mentions(&self, function: Option<&str>) -> bool {
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let name = function.and_then(|name| bare_name(name).split('<').next()?.rsplit("::").next());
        let words = |text: &String| text.split(|letter| !is_word(letter)).any(|word| Some(word) == name);
        self.text.as_ref().is_some_and(words)
    }

    /// What it has in common with a file, as that is now.
    pub fn segments_in(&self, file: &Path) -> Vec<Segment> {
        let stamp = originals::stamp(file);
        if let Some((_, known)) = self.matches.borrow().get(file).filter(|(then, _)| *then == stamp) {
            return known.clone();
        }
        let found = self.compare(file);
        self.matches.borrow_mut().insert(file.to_owned(), (stamp, found.clone()));
        found
    }

    fn compare(&self, file: &Path) -> Vec<Segment> {
        match (&self.text, originals::read(file)) {
            // A copy stands for one compile, however like it another is.
            (Some(text), Some(content)) if !copies::is_copy(file) || *text == content => {
                matching::segments(text, file, &content)
            }
            _ => Vec::new(),
        }
    }

    /// Frames are to open the file in which the user has set a breakpoint.
    pub fn prefer(&self, file: &Path, line: u32) {
        if !comgr::is_inside(file) {
            self.holders.borrow_mut().retain(|known| known != file);
            self.holders.borrow_mut().insert(0, file.to_owned());
            self.favourite.set(line);
        }
    }

    pub fn line_in(&self, file: &Path, line: u32) -> Option<u32> {
        let mut segments = self.segments_in(file);
        segments.sort_by_key(|segment| segment.to_compiled(self.favourite.get()).is_none());
        segments.iter().find_map(|segment| segment.to_original(line))
    }

    /// Where to show a line: in a file of the user's if one has it, else in the generated file or the copy.
    pub fn shown(&self, line: u32, candidates: impl FnOnce() -> Vec<PathBuf>) -> Option<(PathBuf, u32)> {
        let text = self.text.as_ref()?;
        let held = || self.holders.borrow().iter().find_map(|file| Some((file.clone(), self.line_in(file, line)?)));
        if held().is_none() && !self.was_searched_for.replace(true) {
            let found: Vec<_> = candidates().into_iter().filter(|file| !self.compare(file).is_empty()).collect();
            self.holders.borrow_mut().extend(found);
        }
        let generated = || match &self.identity {
            Identity::Generated { path } => Some((path.into(), self.line_in(Path::new(path), line)?)),
            _ => None,
        };
        held()
            .or_else(generated)
            .or_else(|| Some((self.copy.get_or_init(|| copies::keep(&self.name(), text)).clone()?, line)))
    }
}
