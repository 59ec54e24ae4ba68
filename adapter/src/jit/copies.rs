//! Read-only copies of the sources that have no original. A text has the same path in every session.

use sha2::{Digest, Sha256};
use std::fs::{DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

const MAX_NAME_LENGTH: usize = 100;

fn root() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("gpusan-dap/sources"))
}

pub fn is_copy(path: &Path) -> bool {
    root().is_some_and(|root| path.starts_with(root))
}

pub fn keep(name: &str, text: &str) -> Option<PathBuf> {
    keep_in(&root()?, name, text).ok()
}

fn keep_in(root: &Path, name: &str, text: &str) -> io::Result<PathBuf> {
    let digest: String = Sha256::digest(text).iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    let folder = root.join(digest);
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    // The name may be another at each run, so the first one stays.
    let mut earlier = folder.read_dir()?.flatten().map(|entry| entry.path());
    if let Some(path) = earlier.find(|path| std::fs::read(path).is_ok_and(|kept| kept == text.as_bytes())) {
        return Ok(path);
    }
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o400)).tempfile_in(root)?;
    file.write_all(text.as_bytes())?;
    let path = folder.join(file_name(name));
    file.persist(&path)?;
    Ok(path)
}

/// The program chose the name. An editor needs an extension to allow breakpoints.
fn file_name(name: &str) -> String {
    let plain = |letter: char| if letter.is_ascii_alphanumeric() || "._-+~".contains(letter) { letter } else { '_' };
    let name: String = name.rsplit('/').next().unwrap_or(name).chars().take(MAX_NAME_LENGTH).map(plain).collect();
    match name.trim_matches('.') {
        "" => "kernel.cpp".into(),
        name if name.contains('.') => name.into(),
        name => format!("{name}.cpp"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_depends_on_the_text_and_stays_in_the_cache() {
        let root = tempfile::tempdir().unwrap();
        let keep = |name, text| keep_in(root.path(), name, text).unwrap();
        let first = keep("../../a b\n.cu", "one");
        assert!(first.starts_with(root.path()) && first.ends_with("a_b_.cu"), "{first:?}");
        assert_eq!(keep("other.cu", "one"), first);
        assert!(keep("..", "two").ends_with("kernel.cpp"));
    }
}
