//! Tensors in files. The libraries read and write the headers, and the elements are streamed past them.

mod npy;
mod reference;
mod safetensors;

pub use reference::Reference;

use super::Dtype;
use super::layout::Layout;
use crate::Result;
use crate::model::number::Scalar;
use std::io;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Format {
    Npy,
    Safetensors,
}

/// What a header says of a tensor.
#[derive(Clone, Debug, PartialEq)]
struct Entry {
    kind: Kind,
    layout: Layout,
    is_big_endian: bool,
    /// Where in the file its elements begin.
    offset: u64,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Typed(Dtype),
    /// Two elements share each byte.
    Packed(Dtype),
    /// Elements of this many bytes. It is how NumPy writes the small floats that it has no name for.
    Untyped(usize),
    /// No buffer has this type.
    Other(String),
}

impl Format {
    pub fn of_name(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "npy" => Ok(Self::Npy),
            Some(extension) if extension == "safetensors" => Ok(Self::Safetensors),
            _ => fail!("The name {} must end in .npy or .safetensors", path.display()),
        }
    }

    /// The type in which such elements are written. Each small float is exact as an `f32`.
    pub fn type_for(self, dtype: Dtype) -> Dtype {
        let is_known = match self {
            Self::Npy => npy::type_name(dtype.stored()).is_some(),
            Self::Safetensors => safetensors::type_name(dtype.stored()).is_some(),
        };
        if is_known { dtype.stored() } else { Dtype::Number(Scalar::F32) }
    }

    /// All that comes before the elements of a file's only tensor.
    pub fn header(self, name: &str, dtype: Dtype, shape: &[usize]) -> io::Result<Vec<u8>> {
        match self {
            Self::Npy => npy::header(dtype, shape),
            Self::Safetensors => safetensors::header(name, dtype, shape),
        }
    }
}

/// The one of a file's tensors that is asked for, or else its only one, or else that which is called as the buffer is.
fn choose(mut names: Vec<String>, asked: Option<&str>, buffer: &str) -> io::Result<String> {
    const LISTED: usize = 20;
    let last_word = buffer.rsplit(['.', '>', ':']).next().unwrap_or(buffer);
    let candidates = match (asked, &names[..]) {
        (Some(asked), _) => vec![asked],
        (None, [only]) => vec![&**only],
        (None, _) => vec![buffer, last_word],
    };
    if let Some(found) = candidates.into_iter().find(|own| names.iter().any(|name| name == own)) {
        return Ok(found.to_owned());
    }
    names.sort();
    let more = if names.len() > LISTED { ", …" } else { "" };
    let listed: Vec<_> = names.iter().take(LISTED).map(|name| name.escape_debug().to_string()).collect();
    Err(io::Error::other(match asked {
        _ if names.is_empty() => "it holds no tensor".into(),
        Some(asked) => format!("it has no tensor `{asked}`, only {}{more}", listed.join(", ")),
        None => format!("it has several tensors, so name one as in FILE:NAME. They are {}{more}", listed.join(", ")),
    }))
}
