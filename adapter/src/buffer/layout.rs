//! Where a tensor's elements lie, in memory or in a file, and how to gather them in order.

use std::cmp::Reverse;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Layout {
    pub shape: Vec<usize>,
    /// In elements.
    pub strides: Vec<usize>,
}

/// `128x64`.
pub fn shape_text(shape: &[usize]) -> String {
    match shape {
        [] => "scalar".into(),
        _ => shape.iter().map(usize::to_string).collect::<Vec<_>>().join("x"),
    }
}

/// It saturates, so that a shape which is too large can be told.
pub(super) fn product(lengths: &[usize]) -> usize {
    lengths.iter().fold(1, |count, length| count.saturating_mul(*length))
}

impl Layout {
    pub fn dense(shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), strides: (1..=shape.len()).map(|inner| product(&shape[inner..])).collect() }
    }

    pub fn count(&self) -> usize {
        product(&self.shape)
    }

    /// How many elements lie from its first to its last.
    pub fn span(&self) -> usize {
        if self.count() == 0 { 0 } else { span_of(&self.axes()) }
    }

    pub fn is_dense(&self) -> bool {
        self.count() == 0 || self.axes().iter().all(|axis| axis.length == 1 || axis.stride == axis.step)
    }

    pub fn reversed(&self) -> Self {
        let reversed = |lengths: &[usize]| lengths.iter().rev().copied().collect();
        Self { shape: reversed(&self.shape), strides: reversed(&self.strides) }
    }

    /// Each element as a last axis of this many.
    pub fn split_elements(&self, parts: usize) -> Self {
        let strides = self.strides.iter().map(|stride| stride.saturating_mul(parts));
        Self { shape: [&self.shape[..], &[parts]].concat(), strides: strides.chain([1]).collect() }
    }

    pub fn index(&self, position: usize) -> Vec<usize> {
        self.axes().iter().map(|axis| position / axis.step.max(1) % axis.length.max(1)).collect()
    }

    fn axes(&self) -> Vec<Axis> {
        let all = self.shape.iter().zip(&self.strides).zip(Self::dense(&self.shape).strides);
        all.map(|((&length, &stride), step)| Axis { length, stride, step }).collect()
    }

    /// The reads that fetch the elements at these positions. None is longer than `max_span` elements, and none passes
    /// over more than `max_gap` in a row.
    pub fn tiles(
        &self,
        positions: Range<usize>,
        max_span: usize,
        max_gap: usize,
    ) -> impl Iterator<Item = Tile> + use<> {
        let mut pending = Vec::new();
        boxes(&self.axes(), positions, 0, 0, &mut pending);
        std::iter::from_fn(move || {
            let mut tile = pending.pop()?;
            while tile.span() > max_span.max(1) || tile.widest_gap() > max_gap {
                pending.push(tile.split_off());
            }
            Some(tile)
        })
    }
}

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    /// The distance between neighbours where they lie.
    stride: usize,
    /// The distance between their positions.
    step: usize,
}

fn span_of(axes: &[Axis]) -> usize {
    axes.iter().fold(1, |span, axis| span.saturating_add((axis.length - 1).saturating_mul(axis.stride)))
}

/// A box of elements that one read fetches.
pub(super) struct Tile {
    /// Where its first element lies.
    pub source: usize,
    /// That element's place among those that are wanted.
    target: usize,
    /// The longest stride comes first.
    axes: Vec<Axis>,
}

/// A range of positions is a part of a row, some whole rows, and a part of another.
fn boxes(axes: &[Axis], positions: Range<usize>, source: usize, target: usize, found: &mut Vec<Tile>) {
    let Range { mut start, end } = positions;
    let Some((outer, inner)) = axes.split_first() else {
        return found.extend((start < end).then(|| Tile { source, target, axes: Vec::new() }));
    };
    while start < end {
        let (row, within) = (start / outer.step, start % outer.step);
        let (source, target) = (source + row * outer.stride, target + start - positions.start);
        let rows = if within == 0 { (end - start) / outer.step } else { 0 };
        if rows > 0 {
            let mut axes = [&[Axis { length: rows, ..*outer }], inner].concat();
            axes.sort_by_key(|axis| Reverse(axis.stride));
            found.push(Tile { source, target, axes });
            start += rows * outer.step;
        } else {
            let length = (outer.step - within).min(end - start);
            boxes(inner, within..within + length, source, target, found);
            start += length;
        }
    }
}

impl Tile {
    pub fn span(&self) -> usize {
        span_of(&self.axes)
    }

    fn widest_gap(&self) -> usize {
        let long = self.axes.iter().enumerate().filter(|(_, axis)| axis.length > 1);
        long.map(|(at, axis)| axis.stride.saturating_sub(span_of(&self.axes[at + 1..]))).max().unwrap_or(0)
    }

    /// Takes away its far half. It must have more than one element.
    fn split_off(&mut self) -> Self {
        self.axes.retain(|axis| axis.length > 1);
        let (mut axes, Axis { length, stride, step }) = (self.axes.clone(), self.axes[0]);
        let kept = length / 2;
        (self.axes[0].length, axes[0].length) = (kept, length - kept);
        Self { source: self.source + kept * stride, target: self.target + kept * step, axes }
    }

    /// Visits each element with its place in the read, and its place among those that are wanted.
    pub fn each(&self, mut visit: impl FnMut(usize, usize)) {
        fn walk(axes: &[Axis], from: usize, to: usize, visit: &mut impl FnMut(usize, usize)) {
            match axes {
                [] => visit(from, to),
                [last] => (0..last.length).for_each(|at| visit(from + at * last.stride, to + at * last.step)),
                [outer, inner @ ..] => {
                    (0..outer.length).for_each(|at| walk(inner, from + at * outer.stride, to + at * outer.step, visit));
                }
            }
        }
        walk(&self.axes, 0, self.target, &mut visit);
    }
}

/// The bytes that hold a range of elements of which two share each byte.
pub(super) fn packed_range(elements: &Range<usize>) -> Range<usize> {
    elements.start / 2..elements.end.div_ceil(2)
}

/// Those elements, with a byte each. The first of two is in the low half.
pub(super) fn unpacked(bytes: &[u8], elements: &Range<usize>) -> Vec<u8> {
    bytes.iter().flat_map(|byte| [byte & 15, byte >> 4]).skip(elements.start % 2).take(elements.len()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn tiles_fetch_each_wanted_element_from_its_place(
            axes in prop::collection::vec((1..5usize, 0..30usize), 0..5),
            ends: (u8, u8),
            max_span in 1..60usize,
            max_gap in 0..20usize,
        ) {
            let (shape, strides) = axes.into_iter().unzip();
            let layout = Layout { shape, strides };
            let [one, other] = [ends.0, ends.1].map(|end| usize::from(end) % (layout.count() + 1));
            let positions = one.min(other)..one.max(other);
            let mut fetched = vec![None; positions.len()];
            for tile in layout.tiles(positions.clone(), max_span, max_gap) {
                prop_assert!(tile.span() <= max_span);
                tile.each(|from, to| assert!(from < tile.span() && fetched[to].replace(tile.source + from).is_none()));
            }
            let place = |position| Some(layout.index(position).iter().zip(&layout.strides).map(|(a, b)| a * b).sum());
            prop_assert_eq!(fetched, positions.map(place).collect::<Vec<_>>());
        }
    }
}
