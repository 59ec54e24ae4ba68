//! The vendors' run-time compilers: where they are given a text, and what they call it in debug information.

use super::comgr;
use std::path::{Component, Path, PathBuf};

#[derive(Debug, PartialEq)]
pub struct Compiler {
    /// The function that is given a text: it takes the program, the text, its name, a count of headers, their texts and their names.
    pub create: &'static str,
    /// How the name of its library starts.
    pub library: &'static str,
    /// What a text with no name is called.
    default_name: &'static str,
    /// The compiler works in a temporary folder, and adds random letters to the default name.
    uses_comgr: bool,
}

pub const KNOWN: [&Compiler; 2] = [
    &Compiler { create: "hiprtcCreateProgram", library: "libhiprtc", default_name: "CompileSource", uses_comgr: true },
    &Compiler { create: "nvrtcCreateProgram", library: "libnvrtc", default_name: "default_program", uses_comgr: false },
];

/// The name under which a text was given to a compiler.
#[derive(Clone, Debug, PartialEq)]
pub struct Given {
    pub compiler: &'static Compiler,
    /// Empty if it has none.
    pub name: String,
    pub is_header: bool,
}

impl Given {
    /// How the recorded path ends.
    pub fn ending(&self) -> PathBuf {
        let parts: Vec<_> = Path::new(self.name_or_default()).components().collect();
        let is_kept = |part: &&Component| match part {
            Component::RootDir => !self.compiler.uses_comgr,
            other => matches!(other, Component::Normal(_)),
        };
        let kept = &parts[parts.len() - parts.iter().rev().take_while(is_kept).count()..];
        let folder = if self.compiler.uses_comgr { comgr::subfolder(self.is_header) } else { "" };
        Path::new(folder).join(kept.iter().collect::<PathBuf>())
    }

    /// Whether [`ending`](Self::ending) is all of the file's name, so that a breakpoint can wait for it.
    pub fn is_predictable(&self) -> bool {
        !(self.name.is_empty() && self.compiler.uses_comgr)
    }

    pub fn is_recorded_as(&self, path: &Path) -> bool {
        let ends_so = match path.file_name().filter(|_| !self.is_predictable()) {
            Some(name) => name.as_encoded_bytes().starts_with(self.compiler.default_name.as_bytes()),
            None => self.ending().file_name().is_some() && path.ends_with(self.ending()),
        };
        ends_so && (!self.compiler.uses_comgr || comgr::is_inside(path))
    }

    /// `a/k~2.cu` for `a/k.cu`. The folder stays, as includes are looked for there.
    pub fn numbered(&self, number: usize) -> Self {
        let name = self.name_or_default();
        let dot = name.rfind('.').filter(|dot| !name[*dot..].contains('/')).unwrap_or(name.len());
        Self { name: format!("{}~{number}{}", &name[..dot], &name[dot..]), ..self.clone() }
    }

    fn name_or_default(&self) -> &str {
        if self.name.is_empty() { self.compiler.default_name } else { &self.name }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_known_in_the_path_that_each_compiler_records() {
        let fits = |compiler: usize, name: &str, path: &str| {
            Given { compiler: KNOWN[compiler], name: name.into(), is_header: false }.is_recorded_as(Path::new(path))
        };
        assert!(fits(0, "k.hip", "/tmp/comgr-cf5d71/input/k.hip") && !fits(0, "k.hip", "/src/input/k.hip"));
        assert!(fits(0, "", "/tmp/comgr-71-2-x/input/CompileSourceAb12Cd"));
        assert!(fits(1, "../a/k.cu", "/demo/a/k.cu") && !fits(1, "k.cu", "/demo/ak.cu") && !fits(1, "..", "/k.cu"));
    }
}
