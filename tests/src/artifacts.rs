//! Files that tests make once and share: unpacked dumps and compiled programs.
//!
//! Each lives in a folder named after a hash of its inputs, so a stale copy is never used, and is
//! moved there only when whole, so an interrupted or parallel run does no harm.

use crate::tools::{artifacts_dir, gfortran, repo_root};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

/// The dump `tests/cores/NAME.nvcore.xz`, unpacked.
pub fn core(name: &str) -> PathBuf {
    unpack(repo_root().join(format!("tests/cores/{name}.nvcore.xz")))
}

/// Any `.xz` file, unpacked.
pub fn unpack(archive: impl AsRef<Path>) -> PathBuf {
    let archive = archive.as_ref();
    let packed = read(archive);
    cached(stem(archive), &packed, |output| {
        let mut file = File::create(output).expect("the artifacts folder is writable");
        lzma_rs::xz_decompress(&mut packed.as_slice(), &mut file)
            .unwrap_or_else(|error| panic!("cannot unpack {}: {error}", archive.display()));
    })
}

/// Builds a program with `-g -O0` and then `flags`: by `$CC` or `cc` from a `.c` file, by gfortran
/// from a `.f90` file, else by `$CXX` or `c++`. A relative `source` is under the repository's root.
pub fn compile(source: impl AsRef<Path>, flags: &[&str]) -> PathBuf {
    let source = repo_root().join(source);
    if source.extension().is_some_and(|extension| extension == "f90") {
        return cached(stem(&source), &(gfortran(), flags, &source, read(&source)), |output| {
            // The compiler writes its module files where it runs.
            let folder = output.parent().expect("an artifact is made in a folder");
            run(Command::new(gfortran())
                .current_dir(folder)
                .args(["-g", "-O0"])
                .arg(&source)
                .args(flags)
                .arg("-o")
                .arg(output));
        });
    }
    let is_c = source.extension().is_some_and(|extension| extension == "c");
    let (variable, default, language) = if is_c { ("CC", "cc", "c") } else { ("CXX", "c++", "c++") };
    let compiler = std::env::var_os(variable).unwrap_or_else(|| default.into());
    let command = || {
        let mut command = Command::new(&compiler);
        // Flags come last so that libraries link; `-x` lets a kernel's source be built for the host.
        command.args(["-g", "-O0", "-x", language]).arg(&source).args(["-x", "none"]).args(flags);
        command
    };
    // Preprocessing brings in the headers; the source's own bytes keep columns and comments.
    let inputs = (&compiler, flags, read(&source), run(command().arg("-E")));
    cached(stem(&source), &inputs, |output| {
        run(command().arg("-o").arg(output));
    })
}

pub(crate) fn cached(name: &OsStr, inputs: &impl Hash, make: impl FnOnce(&Path)) -> PathBuf {
    // Threads wait rather than repeat the work. Processes may repeat it, and the first one wins.
    static MAKING: Mutex<()> = Mutex::new(());
    let mut hasher = DefaultHasher::new();
    (name, inputs).hash(&mut hasher);
    let folder = artifacts_dir().join(format!("{:016x}", hasher.finish()));
    let artifact = folder.join(name);

    let _guard = MAKING.lock().unwrap_or_else(PoisonError::into_inner);
    if !artifact.exists() {
        fs::create_dir_all(&folder).expect("the artifacts folder is writable");
        let scratch = tempfile::tempdir_in(&folder).expect("the artifacts folder is writable");
        let made = scratch.path().join(name);
        make(&made);
        // Unlike a rename, a link never replaces a program that another test is debugging.
        if let Err(error) = fs::hard_link(&made, &artifact) {
            assert!(artifact.exists(), "cannot keep {}: {error}", artifact.display());
        }
    }
    artifact
}

pub(crate) fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub(crate) fn read(path: &Path) -> Vec<u8> {
    fs::read(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

pub(crate) fn stem(path: &Path) -> &OsStr {
    path.file_stem().expect("a file that could be read has a name")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parallel_tests_get_the_same_whole_dump() {
        let threads: Vec<_> = (0..4).map(|_| std::thread::spawn(|| core("halt-8"))).collect();
        for thread in threads {
            assert_eq!(thread.join().unwrap(), core("halt-8"));
        }
        assert!(read(&core("halt-8")).starts_with(b"\x7fELF"));
    }

    #[test]
    fn a_program_is_rebuilt_when_a_header_or_flag_changes() {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("exit.c");
        fs::write(&source, "#include \"code.h\"\nint main(void) { return CODE + EXTRA; }\n").unwrap();
        let exit_code = |header: &str, flag| {
            fs::write(folder.path().join("code.h"), header).unwrap();
            Command::new(compile(&source, &[flag])).status().unwrap().code()
        };
        assert_eq!(exit_code("#define CODE 1", "-DEXTRA=10"), Some(11));
        assert_eq!(exit_code("#define CODE 2", "-DEXTRA=10"), Some(12));
        assert_eq!(exit_code("#define CODE 2", "-DEXTRA=20"), Some(22));
    }
}
