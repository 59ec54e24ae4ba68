//! The statistics of a whole buffer.

use super::{Buffer, Dtype, Gaps, Progress};
use crate::Result;
use crate::model::Value;
use crate::model::number::Scalar;
use crate::stop::Stop;
use futures_util::TryStreamExt;

/// Elements are summed up in blocks, with no branch. Only a block that has a NaN or an infinity is looked into.
const BLOCK: usize = 4096;
/// So many sums run side by side, which lets the compiler use vector instructions.
const WIDTH: usize = 32;
/// No sum of smaller numbers overflows. Larger ones are scaled down first.
const HUGE: f64 = 1e290;
const SCALE: f64 = (1u64 << 63) as f64;

/// How many elements are of some kind, and the position of the first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Occurrences {
    pub count: usize,
    pub first: Option<usize>,
}

impl Occurrences {
    fn add(&mut self, position: usize) {
        self.count += 1;
        self.first.get_or_insert(position);
    }
}

#[derive(Debug, Default)]
pub struct Stats {
    pub finite: usize,
    /// Of the finite elements, with the first position that has it.
    pub least: Option<(Value, usize)>,
    pub greatest: Option<(Value, usize)>,
    pub zeros: usize,
    pub nans: Occurrences,
    pub infinities: Occurrences,
    pub gaps: Gaps,
    sum: f64,
    scaled_sum: f64,
}

pub async fn stats(stop: &Stop, buffer: &Buffer, progress: Progress<'_>) -> Result<Stats> {
    let (mut stats, mut chunks) = (Stats::default(), buffer.read(stop, 0..buffer.count()));
    while let Some(chunk) = chunks.try_next().await? {
        progress(chunk.elements.end, buffer.count());
        match chunk.bytes {
            Some(bytes) => stats.add(buffer.dtype, &bytes, chunk.elements.start),
            None => stats.gaps.add(chunk.elements),
        }
    }
    buffer.check_readable(stop, &stats.gaps).map(|()| stats)
}

trait Element<const N: usize>: Copy + PartialOrd + Default {
    const LIMITS: (Self, Self);
    fn decode(bytes: [u8; N]) -> Self;
    fn float(self) -> f64;
}

macro_rules! elements {
    ($($own:ty: $size:literal),*) => {$(
        impl Element<$size> for $own {
            const LIMITS: (Self, Self) = (Self::MIN, Self::MAX);
            fn decode(bytes: [u8; $size]) -> Self {
                Self::from_le_bytes(bytes)
            }
            fn float(self) -> f64 {
                self as f64
            }
        }
    )*};
}
elements!(f32: 4, f64: 8, i32: 4, u32: 4, i64: 8, u64: 8);

impl Stats {
    /// Of the finite elements.
    pub fn mean(&self) -> Option<f64> {
        let count = self.finite as f64;
        (self.finite > 0).then(|| self.sum / count + self.scaled_sum / count * SCALE)
    }

    fn add(&mut self, dtype: Dtype, bytes: &[u8], first: usize) {
        let ends = match dtype.stored().scalar() {
            Scalar::F32 => self.scan::<4, f32>(bytes, first),
            Scalar::F64 => self.scan::<8, f64>(bytes, first),
            Scalar::Signed(4) => self.scan::<4, i32>(bytes, first),
            Scalar::Signed(8) => self.scan::<8, i64>(bytes, first),
            Scalar::Unsigned(4) => self.scan::<4, u32>(bytes, first),
            Scalar::Unsigned(8) => self.scan::<8, u64>(bytes, first),
            _ => self.scan::<4, f32>(&dtype.widened(bytes), first),
        };
        let Some(ends) = ends else { return };
        let [least, greatest] = ends.map(|at| (dtype.value(&bytes[at * dtype.size()..][..dtype.size()]), first + at));
        let is_above =
            |one: &Value, other: &Value| one.number().zip(other.number()).is_some_and(|(a, b)| a.minus(b) > 0.0);
        if self.least.as_ref().is_none_or(|old| is_above(&old.0, &least.0)) {
            self.least = Some(least);
        }
        if self.greatest.as_ref().is_none_or(|old| is_above(&greatest.0, &old.0)) {
            self.greatest = Some(greatest);
        }
    }

    /// Returns where among these elements the least and the greatest finite ones are.
    fn scan<const N: usize, T: Element<N>>(&mut self, bytes: &[u8], first: usize) -> Option<[usize; 2]> {
        let (elements, mut ends) = (bytes.as_chunks::<N>().0, None);
        for (start, block) in (0..).step_by(BLOCK).zip(elements.chunks(BLOCK)) {
            let own: Option<(T, T)> = self.scan_finite(block).or_else(|| self.scan_each(block, first + start));
            let Some((least, greatest)) = own else { continue };
            let [low, high] = ends.get_or_insert([(least, start), (greatest, start)]);
            if least < low.0 {
                *low = (least, start);
            }
            if greatest > high.0 {
                *high = (greatest, start);
            }
        }
        let find = |(end, start): (T, usize)| {
            let is_end = |bytes: &[u8; N]| T::decode(*bytes) == end;
            let has_end = |row: &[[u8; N]]| row.iter().fold(false, |has, bytes| has | is_end(bytes));
            let row = start + WIDTH * elements[start..].chunks(WIDTH).position(has_end).unwrap_or(0);
            row + elements[row..].iter().position(is_end).unwrap_or(0)
        };
        ends.map(|ends| ends.map(find))
    }

    /// Counts nothing unless the sum shows that all are finite.
    fn scan_finite<const N: usize, T: Element<N>>(&mut self, block: &[[u8; N]]) -> Option<(T, T)> {
        let (least, greatest, sum, zeros) = summary(block)?;
        self.sum += Some(sum).filter(|sum| sum.abs() < HUGE)?;
        self.finite += block.len();
        self.zeros += zeros;
        Some((least, greatest))
    }

    fn scan_each<const N: usize, T: Element<N>>(&mut self, block: &[[u8; N]], first: usize) -> Option<(T, T)> {
        let mut ends = None;
        for (position, own) in (first..).zip(block.iter().map(|bytes| T::decode(*bytes))) {
            match own.float() {
                float if float.is_nan() => self.nans.add(position),
                float if float.is_infinite() => self.infinities.add(position),
                float => {
                    match float.abs() < HUGE {
                        true => self.sum += float,
                        false => self.scaled_sum += float / SCALE,
                    }
                    self.finite += 1;
                    self.zeros += usize::from(float == 0.0);
                    let (least, greatest) = ends.unwrap_or((own, own));
                    ends = Some((lesser(least, own), greater(greatest, own)));
                }
            }
        }
        ends
    }
}

/// The least, the greatest, the sum and the number of zeros. `None` unless the elements fill whole rows.
fn summary<const N: usize, T: Element<N>>(block: &[[u8; N]]) -> Option<(T, T, f64, usize)> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn wide<const N: usize, T: Element<N>>(block: &[[u8; N]]) -> Option<(T, T, f64, usize)> {
            portable_summary(block)
        }
        // SAFETY: the processor has AVX2.
        return unsafe { wide(block) };
    }
    portable_summary(block)
}

/// The compiler vectorises each fold alone, and not all of them as one loop.
#[inline(always)]
fn portable_summary<const N: usize, T: Element<N>>(block: &[[u8; N]]) -> Option<(T, T, f64, usize)> {
    let (rows, []) = block.as_chunks::<WIDTH>() else { return None };
    let least = fold_columns(rows, T::LIMITS.1, lesser).into_iter().reduce(lesser)?;
    let greatest = fold_columns(rows, T::LIMITS.0, greater).into_iter().reduce(greater)?;
    let sum = fold_columns(rows, 0.0, |sum, own: T| sum + own.float()).into_iter().sum();
    let zeros = block.iter().map(|bytes| u32::from(T::decode(*bytes) == T::default())).sum::<u32>();
    Some((least, greatest, sum, zeros as usize))
}

#[inline(always)]
fn fold_columns<const N: usize, T: Element<N>, A: Copy>(
    rows: &[[[u8; N]; WIDTH]],
    start: A,
    add: impl Fn(A, T) -> A,
) -> [A; WIDTH] {
    let mut columns = [start; WIDTH];
    for row in rows {
        for (column, bytes) in columns.iter_mut().zip(row) {
            *column = add(*column, T::decode(*bytes));
        }
    }
    columns
}

/// Unlike `min`, it is one instruction.
fn lesser<T: PartialOrd>(one: T, other: T) -> T {
    if one < other { one } else { other }
}

fn greater<T: PartialOrd>(one: T, other: T) -> T {
    if one > other { one } else { other }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of<const N: usize>(scalar: Scalar, elements: impl IntoIterator<Item = [u8; N]>) -> Stats {
        let (mut stats, bytes) = (Stats::default(), elements.into_iter().flatten().collect::<Vec<_>>());
        for (at, chunk) in bytes.chunks(4100 * N).enumerate() {
            stats.add(Dtype::Number(scalar), chunk, at * 4100);
        }
        stats
    }

    fn ends(stats: &Stats) -> [(&str, usize); 2] {
        [&stats.least, &stats.greatest].map(|end| end.as_ref().map(|(value, at)| (&*value.text, *at)).unwrap())
    }

    #[test]
    fn what_is_not_finite_is_counted_apart() {
        let element = |at| match at {
            1023 | 4000 => f32::NAN,
            2600 | 2601 => [f32::INFINITY, f32::NEG_INFINITY][at % 2],
            1500 | 3700 => -7.0,
            4999 => 14.0,
            _ => -0.0,
        };
        let stats = of(Scalar::F32, (0..6000).map(|at| element(at).to_le_bytes()));
        assert_eq!(stats.nans, Occurrences { count: 2, first: Some(1023) });
        assert_eq!(stats.infinities, Occurrences { count: 2, first: Some(2600) });
        assert_eq!((ends(&stats), stats.zeros, stats.mean()), ([("-7", 1500), ("14", 4999)], 5993, Some(0.0)));
    }

    #[test]
    fn the_largest_numbers_stay_exact() {
        let integers = of(Scalar::Unsigned(8), (0..9000).map(|at| (u64::MAX - 8999 + at).to_le_bytes()));
        assert_eq!(ends(&integers), [("18446744073709542616", 0), ("18446744073709551615", 8999)]);
        let mean = of(Scalar::F64, vec![1.5e308f64.to_le_bytes(); 9000]).mean().unwrap();
        assert!((mean / 1.5e308 - 1.0).abs() < 1e-12, "{mean}");
    }
}
