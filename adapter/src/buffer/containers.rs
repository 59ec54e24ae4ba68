//! The C++ containers that know their own length. Each is told by its members, so that a typedef, a derived class or a
//! library's versioned namespace makes no difference, and nothing in the program is called.

use super::Region;
use super::layout::Layout;
use super::locate::{Frame, member};
use super::region::Extent;
use crate::Result;
use crate::model::expression::BinaryOp;
use crate::model::{Expr, TypeKind};
use futures_util::future::join_all;

#[derive(Clone, Copy)]
enum Length {
    /// A member has it.
    Count(&'static str),
    /// A member points behind the last element.
    End(&'static str),
    /// The first member is an array.
    Array,
    /// Two arrays have the shape and the strides.
    Strided(&'static str, &'static str),
    Unknown,
}

/// The member that leads to the elements, and where their number is.
const KNOWN: [(&str, Length); 11] = [
    // Thrust's and rocThrust's device_vector, host_vector and universal_vector, and their device_ptr.
    ("m_storage.m_begin", Length::Count("m_size")),
    ("m_iterator", Length::Unknown),
    // std::vector, in libstdc++ and in libc++.
    ("_M_impl._M_start", Length::End("_M_impl._M_finish")),
    ("__begin_", Length::End("__end_")),
    // std::array and cuda::std::array.
    ("_M_elems", Length::Array),
    ("__elems_", Length::Array),
    // std::span and cuda::std::span.
    ("_M_ptr", Length::Count("_M_extent._M_extent_value")),
    ("__data_", Length::Count("__size_")),
    // std::valarray.
    ("_M_data", Length::Count("_M_size")),
    // PyTorch's PackedTensorAccessor.
    ("data_", Length::Strided("sizes_", "strides_")),
    // A fragment of wmma.
    ("x", Length::Array),
];

/// Thrust wraps a pointer in iterators, to this depth at most.
const MAX_WRAPPERS: usize = 4;

/// `None` unless the object is such a container.
pub(super) async fn region(frame: Frame<'_>, object: &Expr) -> Result<Option<Region>> {
    let found = join_all(KNOWN.iter().map(async |(path, _)| frame.definition(&member(object, path)).await)).await;
    for ((path, length), own) in KNOWN.iter().zip(found).filter_map(|(known, own)| Some((known, own?))) {
        let start = member(object, path);
        if let (Length::Array, [length, ..]) = (length, &own.lengths()[..]) {
            return with_rows(frame, &start.index(0), frame.array(&start, *length).await?).await.map(Some);
        }
        let Some(pointer) = unwrapped(frame, start).await else { continue };
        let rank = async |path| frame.definition(&member(object, path)).await.map(|own| own.lengths());
        let layout = match *length {
            Length::Unknown => return frame.at_pointer(&pointer).await.map(Some),
            Length::Count(path) if rank(path).await.is_some() => {
                Layout::dense(&[frame.number(&member(object, path)).await?])
            }
            Length::End(path) if rank(path).await.is_some() => {
                let count = member(object, path).binary(BinaryOp::Subtract, pointer.clone());
                Layout::dense(&[frame.number(&count).await?])
            }
            Length::Strided(sizes, strides) => {
                let Some(&[rank]) = rank(sizes).await.as_deref() else { continue };
                let shape = frame.numbers(&member(object, sizes), 0, rank).await?;
                Layout { shape, strides: frame.numbers(&member(object, strides), 0, rank).await? }
            }
            _ => continue,
        };
        let region = frame.at_pointer(&pointer).await?;
        let layout = region.row.iter().fold(layout, |layout, length| layout.split_elements(*length));
        let region = Region { extent: Extent::Declared(layout), ..region };
        return with_rows(frame, &pointer.pointee(), region).await.map(Some);
    }
    // In NVIDIA's device code, a base class is a member.
    let own = frame.definition(object).await.unwrap_or_default();
    let TypeKind::Record(fields) = &own.referent().kind else { return Ok(None) };
    match fields.iter().find(|field| field.name.starts_with("__b_")).and_then(|base| object.member(&base.name)) {
        Some(base) => Box::pin(region(frame, &base)).await,
        None => Ok(None),
    }
}

/// Elements that are nothing but arrays themselves, as a `std::array` is, are further axes.
async fn with_rows(frame: Frame<'_>, first: &Expr, outer: Region) -> Result<Region> {
    let (None, Extent::Declared(layout)) = (outer.dtype(), &outer.extent) else { return Ok(outer) };
    let Ok(Some(inner)) = Box::pin(region(frame, first)).await else { return Ok(outer) };
    match &inner.extent {
        Extent::Declared(row)
            if inner.address == outer.address
                && row.count().saturating_mul(inner.element.size) == outer.element.size =>
        {
            let layout = row.shape.iter().fold(layout.clone(), |layout, length| layout.split_elements(*length));
            Ok(Region { extent: Extent::Declared(layout), row: row.shape.clone(), ..inner })
        }
        _ => Ok(outer),
    }
}

async fn unwrapped(frame: Frame<'_>, mut iterator: Expr) -> Option<Expr> {
    for _ in 0..MAX_WRAPPERS {
        if frame.definition(&iterator).await?.pointee().is_some() {
            return Some(iterator);
        }
        iterator = member(&iterator, "m_iterator");
    }
    None
}
