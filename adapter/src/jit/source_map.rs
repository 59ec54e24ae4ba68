//! All the run-time sources of one program. Lines go out through it to the user's files, and come in from them.

use super::compilers::Given;
use super::unit::{Identity, Unit};
use super::{comgr, matching, originals};
use crate::model::Location;
use crate::model::frame::base_name;
use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const SYSTEM_HEADERS: &str = "/usr/include/";

/// From a path as the debugger knows it to the path on this machine.
type PathMap = Box<dyn Fn(&Path) -> PathBuf>;

#[derive(Default)]
pub struct JitSourceMap {
    /// The newest last.
    units: RefCell<Vec<Rc<Unit>>>,
    /// Where originals are looked for. Until it is set, no line is translated.
    home: OnceCell<(Vec<PathBuf>, PathMap)>,
    callers: RefCell<Vec<PathBuf>>,
}

/// Whose line the debugger has named.
enum Owner {
    OrdinaryFile,
    Unit(Rc<Unit>),
    /// One of several texts that had the same name.
    Unclear,
}

impl JitSourceMap {
    pub fn open(&self, folders: Vec<PathBuf>, map: impl Fn(&Path) -> PathBuf + 'static) {
        let _ = self.home.set((folders, Box::new(map)));
    }

    pub fn is_open(&self) -> bool {
        self.home.get().is_some()
    }

    pub fn add(&self, identity: Identity, text: Option<&[u8]>) {
        let unit = Unit::new(identity, text.map(matching::normalise));
        let mut units = self.units.borrow_mut();
        if !units.iter().any(|known| known.identity == unit.identity && known.text == unit.text) {
            units.push(Rc::new(unit));
        }
    }

    /// A library has been loaded where others may have been.
    pub fn forget(&self, taken: &Range<u64>) {
        self.units.borrow_mut().retain(|unit| {
            !matches!(&unit.identity, Identity::InLibrary { addresses, .. }
                if addresses.start < taken.end && taken.start < addresses.end)
        });
    }

    /// The files of the functions that called a compiler: the text is likely to be in one, or beside it.
    pub fn note_callers<'a>(&self, files: impl Iterator<Item = &'a str>) {
        for file in files.filter(|file| !file.starts_with(SYSTEM_HEADERS)).filter_map(|file| self.local(file)) {
            if !self.callers.borrow().contains(&file) {
                self.callers.borrow_mut().push(file);
            }
        }
    }

    /// Whether the program's own source has this name too. `None` if the name is new.
    pub fn is_shared(&self, wanted: &Given) -> Option<bool> {
        self.units.borrow().iter().find_map(|unit| match &unit.identity {
            Identity::Given { given, is_shared } if given == wanted => Some(*is_shared),
            _ => None,
        })
    }

    /// Whether another text was compiled under this name.
    pub fn is_taken(&self, wanted: &Given, text: &[u8]) -> bool {
        let new =
            Unit::new(Identity::Given { given: wanted.clone(), is_shared: false }, Some(matching::normalise(text)));
        let is_rival = |unit: &Rc<Unit>| matches!(&unit.identity, Identity::Given { given, .. } if given == wanted);
        self.units.borrow().iter().any(|unit| is_rival(unit) && unit.text != new.text)
    }

    /// Whether a path is that of a text which was read at the call of its compiler.
    pub fn was_given(&self, file: &str) -> bool {
        let is_given = |unit: &Rc<Unit>| matches!(unit.identity, Identity::Given { .. });
        self.units.borrow().iter().any(|unit| is_given(unit) && unit.identity.has_path(file))
    }

    /// A location of the debugger's, as the user is to see it.
    pub fn to_user(&self, location: Location, address: u64) -> Location {
        let (Some(file), Some(line)) = (&location.file, location.line) else { return location };
        let shown = match self.owner(&location, address) {
            Owner::OrdinaryFile => return location,
            Owner::Unit(unit) => unit.shown(line, || self.candidates(&unit)),
            Owner::Unclear => None,
        };
        // No editor opens a relative path, whereas the debugger's may hold some other text by now.
        let lost = || (format!("{} (text unknown)", base_name(file)), line);
        let (file, line) = shown.map_or_else(lost, |(path, line)| (path.to_string_lossy().into_owned(), line));
        Location { file: Some(file), line: Some(line), ..location }
    }

    /// The files that a source of the debugger's is shown as.
    pub fn user_files(&self, file: String) -> Vec<String> {
        let units: Vec<_> = self.units.borrow().iter().filter(|unit| unit.identity.has_path(&file)).cloned().collect();
        let shown = |unit: &Rc<Unit>| {
            let last_line = unit.text.as_ref()?.trim_end().lines().count() as u32;
            Some(unit.shown(last_line, || self.candidates(unit))?.0.to_string_lossy().into_owned())
        };
        if units.is_empty() { vec![file] } else { units.iter().filter_map(shown).collect() }
    }

    /// Every file and line under which the debugger knows, or will know, a line of the user's.
    pub fn to_debugger(&self, file: &str, line: u32) -> Vec<(String, u32)> {
        let Some(file) = self.local(file) else { return Vec::new() };
        let mut aliases = Vec::new();
        for unit in self.units.borrow().iter() {
            if let Some(compiled) = unit.segments_in(&file).iter().find_map(|segment| segment.to_compiled(line)) {
                unit.prefer(&file, line);
                aliases.push((unit.identity.spelling(), compiled));
            }
        }
        aliases.sort();
        aliases.dedup();
        aliases
    }

    /// The debugger's names for the texts that have lines of a file.
    pub fn compiled_from(&self, file: &str) -> Vec<String> {
        let Some(file) = self.local(file) else { return Vec::new() };
        let units = self.units.borrow();
        units.iter().filter(|unit| !unit.segments_in(&file).is_empty()).map(|unit| unit.identity.spelling()).collect()
    }

    /// The line of `file` that a location of the debugger's is, if it is in a text that came from there.
    pub fn line_in(&self, file: &str, location: &Location, address: u64) -> Option<u32> {
        let Owner::Unit(unit) = self.owner(location, address) else { return None };
        unit.line_in(&self.local(file)?, location.line?)
    }

    pub fn is_jit_code(&self, location: &Location, address: u64) -> bool {
        !matches!(self.owner(location, address), Owner::OrdinaryFile)
    }

    /// Whether a line is inside a string, where the host has no code and a kernel may have.
    pub fn is_in_literal(&self, file: &str, line: u32) -> bool {
        let holds = |path: PathBuf| Some(matching::is_in_literal(&path, &originals::read(&path)?, line));
        self.local(file).and_then(holds).unwrap_or(false)
    }

    /// The user's own copy of a file that the debugger names.
    pub fn local(&self, file: &str) -> Option<PathBuf> {
        let (_, map) = self.home.get()?;
        [map(Path::new(file)), file.into()].into_iter().find(|path| path.is_absolute() && path.is_file())
    }

    fn owner(&self, location: &Location, address: u64) -> Owner {
        let Some(file) = location.file.as_deref().filter(|_| self.is_open()) else { return Owner::OrdinaryFile };
        self.notice_saved(file);
        let (units, function) = (self.units.borrow(), location.function.as_deref());
        let mut given = Vec::new();
        for unit in units.iter().rev().filter(|unit| unit.identity.has_path(file)) {
            match &unit.identity {
                Identity::InLibrary { addresses, .. } if !addresses.contains(&address) => {}
                Identity::InLibrary { .. } | Identity::Saved { .. } => return Owner::Unit(unit.clone()),
                Identity::Given { is_shared: true, .. } if !unit.mentions(function) => {}
                Identity::Given { .. } | Identity::Generated { .. } => given.push(unit),
            }
        }
        // `a/k.cu` ends as `k.cu` does.
        let length = |unit: &Unit| unit.identity.spelling().len();
        let Some(longest) = given.iter().map(|unit| length(unit)).max() else { return Owner::OrdinaryFile };
        given.retain(|unit| length(unit) == longest);
        if given.len() > 1 {
            given.retain(|unit| unit.mentions(function));
        }
        if let [only] = given[..] { Owner::Unit(only.clone()) } else { Owner::Unclear }
    }

    /// A saved source needs no hook: it is there for a dump too, and for what a library compiled by other calls.
    fn notice_saved(&self, file: &str) {
        let identity = || Identity::Saved { path: file.to_owned() };
        if comgr::is_inside(Path::new(file))
            && !self.units.borrow().iter().any(|unit| unit.identity == identity())
            && let Some(text) = originals::read(Path::new(file))
        {
            self.add(identity(), Some(text.as_bytes()));
        }
    }

    fn candidates(&self, unit: &Unit) -> Vec<PathBuf> {
        let folders = self.home.get().map_or(&[][..], |(folders, _)| folders);
        let units = self.units.borrow();
        let temporary = units
            .iter()
            .filter(|unit| matches!(unit.identity, Identity::InLibrary { .. } | Identity::Generated { .. }));
        let temporary: Vec<_> =
            temporary.filter_map(|unit| Path::new(&unit.identity.spelling()).canonicalize().ok()).collect();
        let mut found = originals::candidates(&unit.name(), &self.callers.borrow(), folders);
        found.retain(|path| temporary.is_empty() || path.canonicalize().is_ok_and(|real| !temporary.contains(&real)));
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jit::compilers::KNOWN;

    #[test]
    fn texts_of_one_name_are_told_apart_by_their_functions_or_not_at_all() {
        let (folder, source_map) = (tempfile::tempdir().unwrap(), JitSourceMap::default());
        source_map.open(vec![folder.path().to_owned()], Path::to_owned);
        for (name, text) in [("a.cu", "void fill() { twice(); }"), ("b.cu", "void scale() { twice(); }")] {
            std::fs::write(folder.path().join(name), text).unwrap();
            let given = Given { compiler: KNOWN[1], name: "jit.cu".into(), is_header: false };
            source_map.add(Identity::Given { given, is_shared: false }, Some(format!("#define N\n{text}").as_bytes()));
        }
        let shown = |function: &str| {
            let location =
                Location { file: Some("/run/jit.cu".into()), line: Some(2), function: Some(function.into()) };
            source_map.to_user(location, 0).to_string()
        };
        assert_eq!(
            ["fill", "ns::scale<int>(int*)", "twice"].map(shown),
            ["a.cu:1", "b.cu:1", "jit.cu (text unknown):2"]
        );
    }
}
