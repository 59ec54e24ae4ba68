//! A buffer as a file. It is written beside its place, and moved there only once it is whole.

use super::files::Format;
use super::{Buffer, Dtype, Gaps, Progress};
use crate::Result;
use crate::os::files;
use crate::stop::Stop;
use futures_util::TryStreamExt;
use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub struct Saved {
    /// It is wider than the buffer's where the format has no such type.
    pub dtype: Dtype,
    /// The file's name for it, if the format has names.
    pub tensor: Option<String>,
}

/// `name` is what the buffer is called in the program.
pub async fn save(
    stop: &Stop,
    buffer: &Buffer,
    name: &str,
    path: &Path,
    may_replace: bool,
    progress: Progress<'_>,
) -> Result<Saved> {
    let failed = |cause: io::Error| match cause.kind() {
        ErrorKind::AlreadyExists => error!("{} exists already. `save -f` overwrites it.", path.display()),
        _ => error!("Cannot write {}: {cause}", path.display()),
    };
    let (format, declared) = (Format::of_name(path)?, buffer.as_declared());
    let dtype = format.type_for(buffer.dtype);
    let header = format.header(name, dtype, declared.shape()).map_err(failed)?;
    let wanted = path.to_owned();
    let draft = files::unblock(move || Draft::create(&wanted, may_replace)).await.map_err(failed)?;
    draft.append(header).await.map_err(failed)?;
    let (mut gaps, mut chunks) = (Gaps::default(), declared.read(stop, 0..buffer.count()));
    while let Some(chunk) = chunks.try_next().await? {
        progress(chunk.elements.end, buffer.count());
        match chunk.bytes {
            None => gaps.add(chunk.elements),
            Some(_) if gaps.count > 0 => {}
            Some(bytes) => {
                let bytes = if dtype == buffer.dtype.stored() { bytes } else { buffer.dtype.widened(&bytes) };
                draft.append(bytes).await.map_err(failed)?;
            }
        }
    }
    buffer.check_readable(stop, &gaps)?;
    if let Some(gaps) = gaps.text(&declared) {
        fail!("Nothing was saved, as `{name}` has {gaps}");
    }
    draft.on_thread(File::sync_all).await.map_err(failed)?;
    files::unblock(move || draft.finish(may_replace)).await.map_err(failed)?;
    Ok(Saved { dtype, tensor: (format == Format::Safetensors).then(|| name.to_owned()) })
}

/// It is removed when it is dropped.
struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Draft {
    fn create(path: &Path, may_replace: bool) -> io::Result<Self> {
        let old = path.metadata().ok();
        if let Some(kind) = old.as_ref().map(|old| old.file_type()).filter(|kind| !kind.is_file()) {
            return Err(io::Error::other(format!("it is {}", files::describe(kind))));
        }
        if !may_replace && path.symlink_metadata().is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        // A link stays one.
        let destination = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = destination.parent().unwrap_or(Path::new("."));
        let permissions = old.map_or(Permissions::from_mode(0o666), |old| old.permissions());
        let file = tempfile::Builder::new().prefix(".gpusan-dap").permissions(permissions).tempfile_in(folder);
        Ok(Self { file: file.map_err(without_path)?, destination })
    }

    /// The draft itself stays here, so that a cancel removes it at once.
    async fn on_thread(&self, work: impl FnOnce(&File) -> io::Result<()> + Send + 'static) -> io::Result<()> {
        let file = self.file.as_file().try_clone()?;
        files::unblock(move || work(&file)).await
    }

    async fn append(&self, bytes: Vec<u8>) -> io::Result<()> {
        self.on_thread(move |mut file| file.write_all(&bytes)).await
    }

    fn finish(self, may_replace: bool) -> io::Result<()> {
        let moved = match may_replace {
            true => self.file.persist(&self.destination),
            false => self.file.persist_noclobber(&self.destination),
        };
        moved.map(drop).map_err(|failed| failed.error)
    }
}

/// The draft's own name would only confuse.
fn without_path(cause: io::Error) -> io::Error {
    match cause.kind() {
        ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        kind => io::Error::other(kind.to_string()),
    }
}
