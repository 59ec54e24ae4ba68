//! Whole buffers as tensors: their shapes, statistics and files.
//!
//! What the user names is a [`Source`]. It is found as a [`Region`], which is a [`Buffer`] once its type and its shape
//! are known. A buffer is only ever read as a stream of [`Chunk`]s, so it can be of any size.

mod aten;
mod compare;
mod containers;
mod dtype;
mod files;
mod layout;
mod locate;
mod read;
mod region;
mod save;
mod stats;

pub use compare::{Comparison, Difference, Tolerance, compare};
pub use dtype::Dtype;
pub use files::Reference;
pub use layout::shape_text;
pub use locate::Source;
pub use read::{Chunk, Gaps};
pub use region::Region;
pub use save::{Saved, save};
pub use stats::{Occurrences, Stats, stats};

use crate::Result;
use crate::model::{Address, FrameContext};
use layout::Layout;

/// No GPU has as much memory, so a shape that needs more is a slip.
const MAX_SIZE: usize = 1 << 40;

/// Is told how many elements are done, and of how many.
pub type Progress<'a> = &'a dyn Fn(usize, usize);

/// Numbers in the program's memory. An element's *position* counts them with the last index varying fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    /// Who sees it: each workgroup has shared memory of its own, and each lane private memory.
    pub context: FrameContext,
    pub address: Address,
    pub dtype: Dtype,
    layout: Layout,
    /// Two elements share each byte.
    is_packed: bool,
    /// Those of a Fortran array, whose axes are the reverse of the layout's.
    lower_bounds: Option<Vec<i64>>,
}

impl Buffer {
    fn checked(self) -> Result<Self> {
        let size = self.layout.span().max(self.count()).saturating_mul(self.dtype.size());
        if size > MAX_SIZE {
            fail!("{} is over the limit of {} TiB for a buffer", self.description(), MAX_SIZE >> 40);
        }
        if self.address.plus(size as i64).is_none() {
            fail!("{} does not fit in memory at {}", self.description(), self.address);
        }
        Ok(self)
    }

    /// The last length is that of the axis which varies fastest, also in Fortran.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    pub fn count(&self) -> usize {
        self.layout.count()
    }

    /// With its axes in the order in which the program writes them, which is their order in a file.
    fn as_declared(&self) -> Self {
        match self.lower_bounds {
            Some(_) => Self { layout: self.layout.reversed(), lower_bounds: None, ..self.clone() },
            None => self.clone(),
        }
    }

    /// `128x64 f32`.
    pub fn description(&self) -> String {
        format!("{} {}", shape_text(self.as_declared().shape()), self.dtype)
    }

    /// An element's index as the program writes it: `[37][5]`, or in Fortran `(6,38)`.
    pub fn index_text(&self, position: usize) -> String {
        let index = self.layout.index(position);
        match &self.lower_bounds {
            Some(lower) => {
                let each = index.iter().rev().zip(lower).map(|(at, lower)| (*at as i64 + lower).to_string());
                format!("({})", each.collect::<Vec<_>>().join(","))
            }
            None if index.is_empty() => "[0]".into(),
            None => index.iter().map(|at| format!("[{at}]")).collect(),
        }
    }

    /// Those of a Fortran array, in the order in which the program writes its axes.
    pub fn lower_bounds(&self) -> Option<&[i64]> {
        self.lower_bounds.as_deref()
    }

    /// The bytes from each element to the next, if that is always the same whole number.
    pub fn pitch(&self) -> Option<usize> {
        (self.is_dense() && !self.is_packed).then(|| self.dtype.size())
    }

    /// Whether positions count the elements as they lie in memory.
    pub fn is_dense(&self) -> bool {
        self.layout.is_dense()
    }
}
