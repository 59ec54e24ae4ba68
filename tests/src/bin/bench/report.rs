//! Medians, and the rows of the table.

use std::time::Duration;

pub enum Target {
    AtMost(f64),
    Below(f64),
    None,
}

pub fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}

/// Gives each contender a turn in every round, so that a change in the machine's load hits all alike.
pub fn interleaved<T>(contenders: &mut [T], rounds: usize, turn: impl Fn(&mut T) -> Vec<Duration>) -> Vec<Duration> {
    let mut samples = vec![Vec::new(); contenders.len()];
    for round in 0..rounds {
        for place in 0..contenders.len() {
            let index = (round + place) % contenders.len();
            samples[index].extend(turn(&mut contenders[index]));
        }
    }
    samples.into_iter().map(median).collect()
}

pub fn show(time: Duration) -> String {
    match time.as_secs_f64() * 1e3 {
        short @ ..10.0 => format!("{short:.2} ms"),
        medium @ ..1000.0 => format!("{medium:.0} ms"),
        long => format!("{:.2} s", long / 1e3),
    }
}

pub fn row(work: &str, own: &str, beside: &str, ratio: f64, target: Target) {
    let (target, is_met) = match target {
        Target::AtMost(limit) => (format!("≤ {limit}"), Some(ratio <= limit)),
        Target::Below(limit) => (format!("< {limit}"), Some(ratio < limit)),
        Target::None => (String::new(), None),
    };
    let met = is_met.map_or("", |is_met| if is_met { "yes" } else { "**no**" });
    let digits = if ratio < 0.1 { 4 } else { 2 };
    println!("| {work} | {own} | {beside} | {ratio:.digits$} | {target} | {met} |");
}

pub fn times(work: &str, own: Duration, name: &str, other: Duration, target: Target) {
    row(work, &show(own), &format!("{name}: {}", show(other)), own.div_duration_f64(other), target);
}

pub fn memory(work: &str, own: f64, name: &str, other: f64, target: Target) {
    row(work, &format!("{own:.1} MiB"), &format!("{name}: {other:.0} MiB"), own / other, target);
}

pub fn skipped(work: &str, why: &str) {
    println!("| {work} | skipped: {why} | | | | |");
}
