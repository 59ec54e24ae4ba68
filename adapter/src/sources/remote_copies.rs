//! Copies of sources that exist only on another machine. They are real files, since Helix opens nothing else.

use crate::Result;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{DirBuilder, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

const MAX_SIZE: usize = 4 << 20;

pub struct RemoteCopies {
    /// Stands for the remote machine's `/`. It is the same in every session, so that breakpoints in the copies stay.
    root: PathBuf,
    tried: RefCell<HashMap<PathBuf, Option<PathBuf>>>,
}

impl RemoteCopies {
    /// `route` is whatever says how the machine is reached.
    pub fn new(route: impl Hash) -> Option<Self> {
        let mut place = DefaultHasher::new();
        route.hash(&mut place);
        let root = dirs::cache_dir()?.join(format!("gpusan-dap/remote/{:016x}", place.finish()));
        Some(Self { root, tried: RefCell::default() })
    }

    /// The file that `copy` is a copy of.
    pub fn original(&self, copy: &Path) -> Option<PathBuf> {
        Some(Path::new("/").join(copy.strip_prefix(&self.root).ok()?))
    }

    /// Each file is fetched once in a session.
    pub async fn copy(&self, file: &Path, read: impl AsyncFn(&Path, usize) -> Result<Vec<u8>>) -> Option<PathBuf> {
        if let Some(known) = self.tried.borrow().get(file) {
            return known.clone();
        }
        let path = self.place_of(file)?;
        let bytes = read(file, MAX_SIZE).await;
        let copy = bytes.ok().and_then(|bytes| write_read_only(&path, &bytes).ok()).map(|()| path);
        self.tried.borrow_mut().insert(file.to_owned(), copy.clone());
        copy
    }

    /// The path comes from debug information, and must not lead out of the cache.
    fn place_of(&self, file: &Path) -> Option<PathBuf> {
        let mut inside = PathBuf::new();
        for part in file.strip_prefix("/").ok()?.components() {
            match part {
                Component::Normal(name) => inside.push(name),
                Component::ParentDir => drop(inside.pop()),
                _ => {}
            }
        }
        inside.file_name().map(|_| self.root.join(&inside))
    }
}

/// Read-only, since an edit would be lost.
fn write_read_only(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o400)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_stays_in_the_cache() {
        let copies = RemoteCopies { root: "/cache".into(), tried: RefCell::default() };
        let place = |file| copies.place_of(Path::new(file));
        assert_eq!(place("/build/../../../src/./k.cu"), Some("/cache/src/k.cu".into()));
        assert_eq!([place("../k.cu"), place("/src/..")], [None, None]);
        assert_eq!(copies.original(Path::new("/cache/src/k.cu")), Some("/src/k.cu".into()));
    }
}
