//! Sets of lanes, in words.

/// `lane 3`, `lanes 0-3, 8`, `lanes 1, 3, … 31` or `no lanes`. `lanes` must ascend.
pub fn describe(lanes: &[u32]) -> String {
    match lanes {
        [] => "no lanes".into(),
        [only] => format!("lane {only}"),
        _ => format!("lanes {}", numbers(lanes)),
    }
}

/// `3`, `0-3, 8` or `1, 3, … 31`. `lanes` must ascend.
pub fn numbers(lanes: &[u32]) -> String {
    match lanes {
        [first, second, .., last] if lanes.len() > 4 && second - first > 1 && evenly_spaced(lanes) => {
            format!("{first}, {second}, … {last}")
        }
        _ => {
            let runs = lanes.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
                [first, _, .., last] => format!("{first}-{last}"),
                _ => run.iter().map(u32::to_string).collect::<Vec<_>>().join(", "),
            });
            runs.collect::<Vec<_>>().join(", ")
        }
    }
}

fn evenly_spaced(lanes: &[u32]) -> bool {
    lanes.windows(3).all(|three| three[1] - three[0] == three[2] - three[1])
}

pub fn from_mask(mask: u64) -> Vec<u32> {
    (0..64).filter(|lane| mask >> lane & 1 == 1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_read_as_ranges() {
        assert_eq!(describe(&from_mask(0)), "no lanes");
        assert_eq!(describe(&from_mask(1 << 63)), "lane 63");
        assert_eq!(describe(&from_mask(u64::MAX)), "lanes 0-63");
        assert_eq!(describe(&from_mask(0x30f)), "lanes 0-3, 8, 9");
        assert_eq!(describe(&from_mask(0xaaaa_aaaa)), "lanes 1, 3, … 31");
    }
}
