//! What to run, and with what.

use super::setting::Variables;
use super::{Config, env_file};
use crate::Result;
use crate::binary::{self, Executable};
use crate::debugger::Invocation;
use crate::key::Key;
use crate::os::{files, process};
use crate::vendor::{self, Vendor};
use std::io::Read;
use std::path::{Path, PathBuf};

/// As many bytes of a `#!` line as Linux reads.
const MAX_SHEBANG: u64 = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub path: PathBuf,
    /// What an interpreter gets before the user's arguments.
    pub first_arguments: Vec<String>,
    is_python: bool,
}

impl Program {
    /// A file on another machine, taken on trust.
    pub fn remote(path: &Path) -> Self {
        let looks_like_option = path.as_os_str().as_encoded_bytes().starts_with(b"-");
        let path = if looks_like_option { Path::new(".").join(path) } else { path.to_owned() };
        Self { path, first_arguments: Vec::new(), is_python: false }
    }

    /// `search_path` is the program's own PATH, which may name a virtual environment.
    pub fn find(named: &Path, directory: &Path, search_path: Option<&str>) -> Result<Self> {
        Self::locate(named, directory, search_path)
            .map_err(|why| error!("{} {why}. Build it, or correct its path.", Key::Program))
    }

    /// Like [`find`](Self::find), with an error that starts with a file's name and not with a key.
    pub fn locate(named: &Path, directory: &Path, search_path: Option<&str>) -> Result<Self, String> {
        let on_path = |name: &Path| match search_path {
            Some(folders) => which::which_in(name, Some(folders), directory),
            None => which::which(name),
        };
        let beside = directory.join(named);
        let path = match (beside.metadata().map(|file| file.file_type()), named.components().count()) {
            (Ok(kind), _) if kind.is_file() => beside,
            (_, 1) => on_path(named)
                .map_err(|_| format!("{} is neither in {} nor on PATH", named.display(), directory.display()))?,
            (Ok(kind), _) => return Err(format!("{} is {}", beside.display(), files::describe(kind))),
            (Err(_), _) => return Err(format!("{} does not exist", beside.display())),
        };
        let mut program = Self { is_python: is_python(&path), path, first_arguments: Vec::new() };
        // The interpreter can be a script in turn, as pyenv's are.
        for _ in 0..4 {
            let Some(mut words) = shebang(&program.path) else { break };
            let interpreter = PathBuf::from(words.remove(0));
            let script = program.path.to_string_lossy().into_owned();
            program.path = on_path(&interpreter).map_err(|_| {
                format!("{script} needs the interpreter {}, which was not found", interpreter.display())
            })?;
            program.is_python |= is_python(&interpreter);
            program.first_arguments.splice(..0, words.into_iter().chain([script]));
        }
        Ok(program)
    }

    pub fn is_python(&self) -> bool {
        self.is_python
    }

    /// Python loads its kernels later, so only the machine tells whose they will be.
    pub fn vendor(&self) -> Option<Vendor> {
        let own = Executable::read(&self.path).ok().and_then(|executable| executable.vendor);
        own.or_else(|| self.is_python.then(vendor_of_this_machine)?)
    }
}

pub fn vendor_of_process(pid: u32) -> Option<Vendor> {
    binary::vendor_of_process(pid)
        .or_else(|| is_python(&process::executable(pid).read_link().ok()?).then(vendor_of_this_machine)?)
}

fn vendor_of_this_machine() -> Option<Vendor> {
    vendor::of_machine(Path::new("/"), |vendor| vendor::find_debugger(Some(vendor)).is_some())
}

fn is_python(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"))
}

/// The interpreter and its arguments. `env` is left out, so that the debugger starts on the real one.
fn shebang(script: &Path) -> Option<Vec<String>> {
    let mut start = Vec::new();
    files::open(script).ok()?.take(MAX_SHEBANG).read_to_end(&mut start).ok()?;
    let start = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let line = start.lines().next()?.trim();
    let (interpreter, argument) = line.split_once([' ', '\t']).map_or((line, ""), |(first, rest)| (first, rest.trim()));
    if interpreter.ends_with("/env") {
        let words = shell_words::split(argument.strip_prefix("-S").unwrap_or(argument)).unwrap_or_default();
        if words.first().is_some_and(|name| !name.starts_with('-') && !name.contains('=')) {
            return Some(words);
        }
    }
    let words: Vec<_> = [interpreter, argument].into_iter().filter(|word| !word.is_empty()).map(String::from).collect();
    (!words.is_empty()).then_some(words)
}

impl Config {
    /// The arguments, environment and files that the configuration asks for.
    pub async fn invocation(&self) -> Result<Invocation> {
        let from_file = match &self.env_file {
            Some(file) => env_file::read(self.directory().join(file)).await?,
            None => Vec::new(),
        };
        Ok(Invocation {
            arguments: self.arguments.0.clone(),
            environment: [from_file, self.environment.0.clone(), self.env.0.clone()].concat(),
            redirects: self.redirects(),
            ..Invocation::default()
        })
    }

    /// The same configuration with its variables all in `env`, so that `envFile` is read only once.
    pub async fn with_variables_read(&self) -> Result<Self> {
        let env = Variables(self.invocation().await?.environment);
        Ok(Self { env_file: None, environment: Variables::default(), env, ..self.clone() })
    }
}

pub fn search_path(invocation: &Invocation) -> Option<&str> {
    invocation.environment.iter().rfind(|(name, _)| name == "PATH")?.1.as_deref()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn a_script_is_run_by_the_interpreter_on_the_programs_path() {
        let folder = tempfile::tempdir().unwrap();
        let [script, python] = ["train.py", "python3"].map(|name| folder.path().join(name));
        std::fs::write(&python, "").unwrap();
        std::fs::set_permissions(&python, std::fs::Permissions::from_mode(0o755)).unwrap();
        std::fs::write(&script, "#!/usr/bin/env -S python3 -u\r\nimport torch\r\n").unwrap();
        let program = Program::find(Path::new("train.py"), folder.path(), folder.path().to_str()).unwrap();
        let first_arguments = vec!["-u".into(), script.display().to_string()];
        assert_eq!(program, Program { path: python, first_arguments, is_python: true });
    }
}
