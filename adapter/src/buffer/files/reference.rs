//! A tensor in a file, to compare a buffer with.

use super::{Entry, Format, Kind, npy, safetensors};
use crate::Result;
use crate::buffer::layout::{packed_range, unpacked};
use crate::buffer::{Buffer, Dtype, shape_text};
use crate::os::files;
use std::fmt;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// In bytes, for a file in Fortran order.
const LONGEST_READ: usize = 1 << 20;
const MAX_GAP: usize = 4096;

#[derive(Clone, Debug)]
pub struct Reference {
    path: PathBuf,
    /// Its name, in a format that has names.
    tensor: Option<String>,
    modified: Option<SystemTime>,
    format: Format,
    entry: Entry,
    file: Arc<File>,
}

impl PartialEq for Reference {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, self.modified, &self.tensor, &self.entry)
            == (&other.path, other.modified, &other.tensor, &other.entry)
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.file_name().unwrap_or_default().display())?;
        self.tensor.iter().try_for_each(|tensor| write!(f, ":{}", tensor.escape_debug()))
    }
}

impl Reference {
    /// The path may end in `:NAME`, to pick one of several tensors. Otherwise the buffer's own name picks it.
    pub async fn open(path: &Path, buffer_name: &str) -> Result<Self> {
        let (path, buffer_name) = (path.to_owned(), buffer_name.to_owned());
        files::unblock(move || {
            let text = path.to_string_lossy();
            let splits = text.match_indices(':').map(|(at, _)| (Path::new(&text[..at]), Some(&text[at + 1..])));
            let mut readings = [(&*path, None)].into_iter().chain(splits);
            let (path, tensor) = readings.find(|(path, _)| path.exists()).unwrap_or((&path, None));
            Self::of_file(path, tensor, &buffer_name).map_err(|cause| unreadable(path, &cause))
        })
        .await
    }

    fn of_file(path: &Path, asked: Option<&str>, buffer_name: &str) -> io::Result<Self> {
        let (file, mut start) = (files::open(path)?, [0; 16]);
        let (modified, length) = (file.metadata()?.modified().ok(), file.read_at(&mut start, 0)?);
        let (format, tensor, entry, file) = match &start[..length] {
            [] => return Err(io::Error::other("it is empty")),
            start if start.starts_with(npy::MAGIC) && asked.is_some() => {
                return Err(io::Error::other("it holds one array, which has no name"));
            }
            start if start.starts_with(npy::MAGIC) => (Format::Npy, None, npy::entry(&file, 0)?, file),
            start if safetensors::begins(start) => {
                let (name, entry) = safetensors::entry(&file, asked, buffer_name)?;
                (Format::Safetensors, Some(name), entry, file)
            }
            start if start.starts_with(npy::ARCHIVE_MAGIC) => {
                let (name, file, entry) = npy::archived(file, asked, buffer_name)?;
                (Format::Npy, Some(name), entry, file)
            }
            _ => return Err(io::Error::other("it is not a .npy, .npz or .safetensors file")),
        };
        let own = Self { path: path.to_owned(), tensor, modified, format, entry, file: Arc::new(file) };
        let (needed, present) = (own.bytes_at(&(0..own.entry.layout.count())).end, own.file.metadata()?.len());
        if present < needed {
            let what = own.description();
            return Err(io::Error::other(format!(
                "it is cut short: {what} needs {needed} bytes, and it has {present}"
            )));
        }
        Ok(own)
    }

    pub fn shape(&self) -> &[usize] {
        &self.entry.layout.shape
    }

    /// `None` if the file does not say. One that [fits](Self::fits) a buffer then has that buffer's type.
    pub fn dtype(&self) -> Option<Dtype> {
        if let Kind::Typed(dtype) | Kind::Packed(dtype) = self.entry.kind { Some(dtype) } else { None }
    }

    /// `128x64 f32`.
    pub fn description(&self) -> String {
        let shape = shape_text(self.shape());
        match &self.entry.kind {
            Kind::Typed(dtype) | Kind::Packed(dtype) => format!("{shape} {dtype}"),
            Kind::Untyped(size) => format!("{shape} of an unnamed {size}-byte float"),
            Kind::Other(name) => format!("{shape} of {name}"),
        }
    }

    /// Whether it has the buffer's shape, and its type or the one that `save` would write for that.
    pub(in crate::buffer) fn fits(&self, buffer: &Buffer) -> bool {
        let (own, written) = (buffer.dtype.stored(), self.format.type_for(buffer.dtype));
        let is_same_type = match self.entry.kind {
            Kind::Typed(dtype) | Kind::Packed(dtype) => dtype == own || dtype == written,
            Kind::Untyped(size) => own != written && own.size() == size,
            Kind::Other(_) => false,
        };
        is_same_type && self.shape() == buffer.as_declared().shape()
    }

    /// With positions that mean what the buffer's do.
    pub fn aligned_with(&self, buffer: &Buffer) -> Self {
        let layout = match buffer.lower_bounds {
            Some(_) => self.entry.layout.reversed(),
            None => self.entry.layout.clone(),
        };
        Self { entry: Entry { layout, ..self.entry.clone() }, ..self.clone() }
    }

    /// Little-endian, with at least a byte for each element. It waits for the file.
    pub fn read(&self, positions: Range<usize>) -> Result<Vec<u8>> {
        let (layout, size) = (&self.entry.layout, self.element_size());
        let mut bytes = if layout.is_dense() { self.fetch(&positions)? } else { vec![0; positions.len() * size] };
        if !layout.is_dense() {
            for tile in layout.tiles(positions, LONGEST_READ / size, MAX_GAP / size) {
                let fetched = self.fetch(&(tile.source..tile.source + tile.span()))?;
                tile.each(|from, to| bytes[to * size..][..size].copy_from_slice(&fetched[from * size..][..size]));
            }
        }
        if self.entry.is_big_endian {
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        Ok(bytes)
    }

    fn element_size(&self) -> usize {
        match self.entry.kind {
            Kind::Typed(dtype) | Kind::Packed(dtype) => dtype.size(),
            Kind::Untyped(size) => size,
            Kind::Other(_) => 0,
        }
    }

    /// Where in the file the elements at these places are.
    fn bytes_at(&self, places: &Range<usize>) -> Range<u64> {
        let (places, size) = match self.entry.kind {
            Kind::Packed(_) => (packed_range(places), 1),
            _ => (places.clone(), self.element_size()),
        };
        let offset = |place: usize| self.entry.offset.saturating_add(place.saturating_mul(size) as u64);
        offset(places.start)..offset(places.end)
    }

    fn fetch(&self, places: &Range<usize>) -> Result<Vec<u8>> {
        let Range { start, end } = self.bytes_at(places);
        let mut bytes = vec![0; (end - start) as usize];
        self.file.read_exact_at(&mut bytes, start).map_err(|cause| unreadable(&self.path, &cause))?;
        Ok(if matches!(self.entry.kind, Kind::Packed(_)) { unpacked(&bytes, places) } else { bytes })
    }
}

fn unreadable(path: &Path, cause: &io::Error) -> crate::Error {
    error!("Cannot read {}: {cause}", path.display())
}
