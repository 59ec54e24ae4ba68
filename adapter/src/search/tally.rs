//! What a search has found so far. Its size does not depend on the number of lanes.

use crate::lanes::grid::Tested;
use crate::model::{FrameContext, Lane, LaneState, Wave};
use regex::Regex;
use std::sync::LazyLock;

static ADDRESS: LazyLock<Regex> = regex!(r"0x[0-9a-f]+");

/// Matches are kept, and so confirmed and shown, for this many waves.
const WAVES_KEPT: usize = 64;
const REASONS_KEPT: usize = 16;

#[derive(Default)]
pub struct Tally {
    pub waves: usize,
    pub lanes: usize,
    pub matches: usize,
    /// Lanes that were evaluated though they are masked off.
    pub inactive: usize,
    pub unknown: usize,
    /// Waves whose lanes could not even be listed.
    pub unread_waves: usize,
    pub found: Vec<Found>,
    /// In the order in which they were met.
    pub reasons: Vec<Reason>,
    /// Why a live GPU was read lane by lane.
    pub why_slow: Option<String>,
}

/// The matches in one wave, each with the frame that it matched in.
pub struct Found {
    pub wave: Wave,
    pub lanes: Vec<(Lane, FrameContext)>,
}

/// Why some lanes have no verdict, in the words for the first of them.
pub struct Reason {
    pub text: String,
    pub count: usize,
    pub wave: Wave,
    pub lane: Option<u32>,
}

impl Tally {
    pub fn has_room(&self) -> bool {
        self.found.len() < WAVES_KEPT
    }

    pub fn add(&mut self, wave: &Wave, verdicts: Vec<Tested>) {
        self.waves += 1;
        self.lanes += verdicts.len();
        let mut lanes = Vec::new();
        for tested in verdicts {
            let Tested { lane, verdict, .. } = &tested;
            self.inactive += usize::from(lane.state == LaneState::Inactive && verdict.is_ok());
            match verdict {
                Ok(true) => lanes.push((lane.clone(), tested.context(wave))),
                Ok(false) => {}
                Err(why) => {
                    self.unknown += 1;
                    self.explain(why.to_string(), wave, Some(lane.index));
                }
            }
        }
        self.matches += lanes.len();
        if !lanes.is_empty() && self.has_room() {
            self.found.push(Found { wave: wave.clone(), lanes });
        }
    }

    pub fn add_unread(&mut self, wave: &Wave, why: String) {
        self.waves += 1;
        self.unread_waves += 1;
        self.explain(why, wave, None);
    }

    fn explain(&mut self, text: String, wave: &Wave, lane: Option<u32>) {
        let is_alike = |known: &Reason| {
            known.lane.is_some() == lane.is_some()
                && (known.text == text || ADDRESS.replace_all(&known.text, "") == ADDRESS.replace_all(&text, ""))
        };
        match self.reasons.iter().position(is_alike) {
            Some(at) => self.reasons[at].count += 1,
            None if self.reasons.len() < REASONS_KEPT => {
                self.reasons.push(Reason { text, count: 1, wave: wave.clone(), lane })
            }
            None => {}
        }
    }
}
