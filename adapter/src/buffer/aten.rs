//! PyTorch's `at::Tensor`, read from its members.

use super::layout::Layout;
use super::locate::{Frame, member};
use super::region::{Element, Extent};
use super::{Dtype, Region};
use crate::Result;
use crate::model::{Expr, NumberFormat};

/// Up to this rank the sizes and the strides lie in the tensor itself.
const INLINE_RANK: usize = 5;
/// PyTorch's own limit.
const MAX_RANK: usize = 64;

const BOOL: usize = 11;
/// `c10::ScalarType`'s numbers are kept in saved files, and so do not change. A complex number is a pair.
const SCALAR_TYPES: [(usize, &str); 24] = [
    (0, "u8"),
    (1, "i8"),
    (2, "i16"),
    (3, "i32"),
    (4, "i64"),
    (5, "f16"),
    (6, "f32"),
    (7, "f64"),
    (8, "f16x2"),
    (9, "f32x2"),
    (10, "f64x2"),
    (12, "i8"),
    (13, "u8"),
    (14, "i32"),
    (15, "bf16"),
    (23, "e5m2"),
    (24, "e4m3"),
    (25, "e5m2fnuz"),
    (26, "e4m3fnuz"),
    (27, "u16"),
    (28, "u32"),
    (29, "u64"),
    (44, "e8m0"),
    (45, "e2m1x2"),
];

pub(super) async fn is_tensor(frame: Frame<'_>, object: &Expr) -> bool {
    let own = frame.definition(&member(object, "impl_.target_")).await;
    own.is_some_and(|own| own.pointee().is_some_and(|target| target.bare_name().ends_with("TensorImpl")))
}

pub(super) async fn tensor(frame: Frame<'_>, object: &Expr) -> Result<Region> {
    let own = member(object, "impl_.target_").pointee();
    let storage = member(&own, "storage_.storage_impl_.target_");
    let data = member(&storage.pointee(), "data_ptr_.ptr_.data_");
    if frame.definition(&data).await.is_none() {
        fail!(
            "The program has no debug information for `c10::TensorImpl`, which holds the shape of `{object}`. Compile \
             with -g and -femit-class-debug-always (Clang: -fstandalone-debug), or name the tensor's data pointer."
        );
    }
    if frame.number(&storage).await? == 0 {
        fail!("`{object}` has no storage: it is undefined or sparse");
    }
    let element = match frame.number(&member(&own, "data_type_.index_")).await? {
        BOOL => Element::of(Dtype::Bool, 1),
        number => {
            let name = SCALAR_TYPES.iter().find(|known| known.0 == number);
            let format = name.and_then(|known| NumberFormat::parse(known.1));
            Element::of_format(format.ok_or_else(|| error!("`{object}` has the unknown scalar type {number}"))?)
        }
    };
    let layout = layout(frame, &member(&own, "sizes_and_strides_")).await?;
    let offset = frame.number(&member(&own, "storage_offset_")).await?.saturating_mul(element.size);
    let start = frame.at_pointer(&data).await?.address;
    if start.offset == 0 && layout.count() > 0 {
        fail!("`{object}` has no data: it is a meta tensor, or its storage was freed");
    }
    let address = i64::try_from(offset).ok().and_then(|offset| start.plus(offset));
    let address = address.ok_or_else(|| error!("`{object}` is not initialised yet"))?;
    Ok(Region::new(frame.context, address, element, Extent::Declared(layout)))
}

async fn layout(frame: Frame<'_>, both: &Expr) -> Result<Layout> {
    let rank = frame.number(&member(both, "size_")).await?;
    let (array, first_stride) = match rank {
        0..=INLINE_RANK => (member(both, "inlineStorage_"), INLINE_RANK),
        _ if rank <= MAX_RANK => (member(both, "outOfLineStorage_"), rank),
        _ => fail!("A tensor of rank {rank} is not initialised yet"),
    };
    Ok(Layout {
        shape: frame.numbers(&array, 0, rank).await?,
        strides: frame.numbers(&array, first_stride, rank).await?,
    })
}
