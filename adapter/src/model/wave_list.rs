//! All waves by where they are, and which of them to list.

use super::{Location, ThreadKey, Vocabulary, Wave, WaveName};
use std::collections::{BTreeMap, HashSet};

/// The waves on each source line (or in each function without source), rarest line first.
pub fn by_line(waves: &[Wave]) -> Vec<Vec<&Wave>> {
    let mut lines: BTreeMap<Location, Vec<&Wave>> = BTreeMap::new();
    for wave in waves {
        let function = wave.location.function.clone().filter(|_| !wave.location.has_source());
        lines.entry(Location { function, ..wave.location.clone() }).or_default().push(wave);
    }
    let mut lines: Vec<_> = lines.into_values().collect();
    lines.sort_by_key(Vec::len);
    lines
}

/// At most `limit` waves: `first`, then one from every line, then its neighbours, then the rest in order.
pub fn choose(waves: &[Wave], first: Option<&Wave>, limit: usize) -> Vec<Wave> {
    let lines = if waves.len() > limit { by_line(waves) } else { Vec::new() };
    let has_first = |line: &Vec<&Wave>| line.iter().any(|wave| Some(wave.key) == first.map(|first| first.key));
    let samples = lines.iter().filter(|line| !has_first(line)).map(|line| line[0]);
    let neighbours =
        waves.iter().filter(|wave| waves.len() > limit && first.is_some_and(|first| first.shares_group_with(wave)));
    let mut seen = HashSet::new();
    let candidates = first.into_iter().chain(samples).chain(neighbours).chain(waves);
    candidates.filter(|wave| seen.insert(wave.key)).take(limit.max(1)).cloned().collect()
}

/// What must follow a wave's coordinates to tell it from another that has the same.
#[derive(Clone, Copy, Debug, Default)]
pub struct Naming {
    gpu: bool,
    dispatch: bool,
}

impl Naming {
    pub fn for_waves(waves: &[Wave]) -> Self {
        let gpus: HashSet<_> = waves.iter().map(|wave| wave.gpu).collect();
        let dispatches: HashSet<_> = waves.iter().map(|wave| (wave.gpu, wave.dispatch)).collect();
        Self { gpu: gpus.len() > 1, dispatch: dispatches.len() > gpus.len() }
    }

    pub fn or(self, other: Self) -> Self {
        Self { gpu: self.gpu || other.gpu, dispatch: self.dispatch || other.dispatch }
    }

    pub fn name(self, wave: &Wave, words: Vocabulary) -> WaveName {
        WaveName {
            noun: Some(words.wave),
            coordinates: wave.coordinates(),
            lanes: Vec::new(),
            rank: None,
            gpu: wave.gpu.filter(|_| self.gpu),
            dispatch: wave.dispatch.filter(|_| self.dispatch),
            number: ThreadKey::Wave(wave.key).number(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Dim3, WaveKey};

    fn wave(number: u32, line: u32) -> Wave {
        Wave {
            key: WaveKey::Numbered(number),
            gpu: Some(1),
            dispatch: Some(1),
            group: Some(Dim3([number.into(), 0, 0])),
            index: Some(0),
            known_lane: 0,
            has_divergent_lanes: false,
            pc: None,
            location: Location { file: Some("k.hip".into()), line: Some(line), function: None },
        }
    }

    #[test]
    fn the_rarest_lines_are_kept_first() {
        let line = |number| match number {
            900 => 7,
            500..=502 => 8,
            100..200 => 9,
            _ => 10,
        };
        let waves: Vec<_> = (0..1000).map(|number| wave(number, line(number))).collect();
        let chosen: Vec<_> = choose(&waves, Some(&waves[50]), 5).iter().map(|wave| wave.key).collect();
        assert_eq!(chosen, [50, 900, 500, 100, 0].map(WaveKey::Numbered));
    }

    #[test]
    fn a_name_says_only_what_tells_it_apart() {
        let waves = [wave(7, 1), Wave { gpu: Some(2), ..wave(8, 1) }];
        assert_eq!(
            Naming::for_waves(&waves[..1]).name(&waves[0], Vocabulary::NEUTRAL).to_string(),
            "wave (7,0,0)/0 #7"
        );
        assert_eq!(
            Naming::for_waves(&waves).name(&waves[1], Vocabulary::NEUTRAL).to_string(),
            "wave (8,0,0)/0 gpu 2 #8"
        );
    }
}
