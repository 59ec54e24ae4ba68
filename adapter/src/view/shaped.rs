//! A watch whose suffix gives a shape: `C,128x64`.

use super::raw_memory::UNREADABLE;
use super::values::Origin;
use super::{Node, Row, Viewer};
use crate::Result;
use crate::buffer::{Buffer, Dtype, Source};
use crate::model::Radix;
use crate::model::number::Scalar;
use crate::stop::{FrameRef, Stop};
use async_trait::async_trait;
use futures_util::TryStreamExt;
use futures_util::future::try_join_all;
use std::ops::Range;
use std::rc::Rc;

const PREVIEW_NUMBERS: usize = 16;

/// `origin` is that of the source's expression.
pub(super) async fn row(stop: &Stop, origin: Origin, call: FrameRef, source: &Source<'_>) -> Result<Row> {
    let buffer = Rc::new(source.locate(stop, stop.in_focus(call).await?).await?.buffer()?);
    let memory = Some((buffer.address, buffer.context));
    let row = Slab { buffer, radix: origin.radix, first: 0, axis: 0 }.row(stop, String::new()).await?;
    Ok(Row { remark: origin.remark(), memory, ..row })
}

/// The elements that share their indices before `axis`.
struct Slab {
    buffer: Rc<Buffer>,
    radix: Radix,
    /// The position of its first element.
    first: usize,
    axis: usize,
}

impl Slab {
    fn shape(&self) -> &[usize] {
        &self.buffer.shape()[self.axis..]
    }

    async fn texts(&self, stop: &Stop, elements: Range<usize>) -> Result<Vec<String>> {
        let size = self.buffer.dtype.size();
        let dtype = if self.radix == Radix::Hex { Dtype::Number(Scalar::Hex(size)) } else { self.buffer.dtype };
        let (mut texts, mut chunks) =
            (Vec::new(), self.buffer.read(stop, self.first + elements.start..self.first + elements.end));
        while let Some(chunk) = chunks.try_next().await? {
            match chunk.bytes {
                Some(bytes) => texts.extend(bytes.chunks(size).map(|element| dtype.value(element).text)),
                None => texts.extend(chunk.elements.map(|_| UNREADABLE.to_owned())),
            }
        }
        Ok(texts)
    }

    async fn row(self, stop: &Stop, name: String) -> Result<Row> {
        let shown = self.texts(stop, 0..self.shape().iter().product::<usize>().min(PREVIEW_NUMBERS)).await?;
        let lengths: String = self.shape().iter().map(|length| format!("[{length}]")).collect();
        let type_name = Some(format!("{} {lengths}", self.buffer.dtype));
        Ok(Row { type_name, ..Row::new(name, preview(self.shape(), &shown)) }.expanding_to(self))
    }
}

/// The first elements, in a pair of braces for each axis.
fn preview(shape: &[usize], texts: &[String]) -> String {
    let Some((length, inner)) = shape.split_first() else { return texts.concat() };
    let parts = texts.chunks(inner.iter().product::<usize>().max(1));
    let more = (parts.len() < *length).then(|| "...".to_owned());
    format!("{{{}}}", parts.map(|part| preview(inner, part)).chain(more).collect::<Vec<_>>().join(", "))
}

#[async_trait(?Send)]
impl Node for Slab {
    fn length(&self) -> Option<usize> {
        self.shape().first().copied()
    }

    async fn rows(&self, viewer: Viewer<'_>, page: Range<usize>) -> Result<Vec<Row>> {
        let name = |index: usize| format!("[{index}]");
        if self.shape().len() == 1 {
            let texts = self.texts(viewer.stop, page.clone()).await?;
            return Ok(page.zip(texts).map(|(index, text)| Row::new(name(index), text)).collect());
        }
        let step: usize = self.shape()[1..].iter().product();
        let part = |index| Self {
            buffer: self.buffer.clone(),
            first: self.first + index * step,
            axis: self.axis + 1,
            ..*self
        };
        try_join_all(page.map(|index| part(index).row(viewer.stop, name(index)))).await
    }
}
