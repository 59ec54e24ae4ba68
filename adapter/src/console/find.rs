//! `find`: runs a search, goes to its first match, and words what it found.

use crate::Result;
use crate::model::{Dim3, FrameContext, Lane, LaneState, Location, Value, Wave, WaveName, counted};
use crate::search::{self, Extent, Found, Progress, Tally};
use crate::stop::Stop;
use futures_util::future::join_all;

/// More matches than this are listed by wave, without their values.
const MATCHES_IN_FULL: usize = 100;
const REASONS_SHOWN: usize = 3;

/// What a search has found.
pub struct Search {
    extent: Extent,
    /// The vendor's word for a wave.
    noun: &'static str,
    tally: Tally,
    has_covered_all_waves: bool,
    /// The matches that are shown, the first of which has the focus.
    shown: Vec<Match>,
    /// The commonest reasons why lanes have no verdict.
    doubts: Vec<Doubt>,
}

/// One lane that matches, or in a long list all those of one wave.
struct Match {
    lanes: WaveName,
    item: Option<Dim3>,
    location: Option<Location>,
    /// Terms of the condition, each with its value.
    values: Vec<(String, Value)>,
    is_inactive: bool,
}

struct Doubt {
    count: usize,
    first: WaveName,
    why: String,
}

/// A search that could judge no lane is an error, whose waves are named with `rank`.
pub async fn run(
    stop: &Stop,
    condition: &str,
    extent: Extent,
    rank: Option<u32>,
    progress: Progress<'_>,
) -> Result<Search> {
    let tally = search::run(stop, condition, extent, progress).await?;
    let (resident, noun) = (stop.resident_waves().await?.len(), stop.debugger.words().wave);
    if resident == 0 {
        fail!("There are no lanes to search: no {noun} is resident");
    }
    let (shown, doubts) = (matches(stop, &tally, extent, condition).await, doubts(stop, &tally));
    let search = Search { extent, noun, has_covered_all_waves: tally.waves == resident, tally, shown, doubts };
    if search.tally.unknown == search.tally.lanes {
        fail!("{}", search.doubts(rank).join("\n"));
    }
    if let Some(Found { wave, lanes }) = search.tally.found.first() {
        stop.focus_wave(&stop.on_users_line(wave).await, Some(lanes[0].0.index)).await?;
    }
    Ok(search)
}

async fn matches(stop: &Stop, tally: &Tally, extent: Extent, condition: &str) -> Vec<Match> {
    let all = tally.found.iter().flat_map(|found| found.lanes.iter().map(|lane| (&found.wave, lane)));
    let kept: Vec<_> = all.take(if extent == Extent::First { 1 } else { usize::MAX }).collect();
    if kept.len() <= MATCHES_IN_FULL {
        return join_all(kept.iter().map(|(wave, lane)| describe(stop, wave, lane, condition))).await;
    }
    let by_wave = |Found { wave, lanes }: &Found| Match {
        lanes: stop.name(wave).with_lanes(lanes.iter().map(|lane| lane.0.index)),
        item: None,
        location: None,
        values: Vec::new(),
        is_inactive: false,
    };
    tally.found.iter().map(by_wave).collect()
}

async fn describe(stop: &Stop, wave: &Wave, (lane, context): &(Lane, FrameContext), condition: &str) -> Match {
    let dispatch = stop.dispatch_of(wave).await.ok().flatten();
    let item = || Some(dispatch?.global_id(wave.group?, lane.local_id?));
    let frame = stop.debugger.frames(*context, context.level..context.level + 1).await.unwrap_or_default().pop();
    Match {
        lanes: stop.name(wave).with_lanes([lane.index]),
        item: item(),
        location: frame.map(|frame| frame.location),
        values: search::values(stop, *context, condition).await,
        is_inactive: lane.state == LaneState::Inactive,
    }
}

fn doubts(stop: &Stop, tally: &Tally) -> Vec<Doubt> {
    let mut reasons: Vec<_> = tally.reasons.iter().collect();
    reasons.sort_by_key(|reason| std::cmp::Reverse(reason.count));
    let commonest = reasons.into_iter().take(REASONS_SHOWN);
    commonest
        .map(|reason| Doubt {
            count: reason.count,
            first: stop.name(&reason.wave).with_lanes(reason.lane),
            why: reason.text.clone(),
        })
        .collect()
}

impl Search {
    pub fn has_match(&self) -> bool {
        !self.shown.is_empty()
    }

    /// The lines that say whether anything matches.
    pub fn verdict(&self, rank: Option<u32>) -> Vec<String> {
        let Tally { matches, lanes, unknown, waves, .. } = self.tally;
        let tested = counted(lanes - unknown, "lane");
        match (self.shown.first(), self.extent) {
            (None, _) => vec![format!("No match in {tested} of {}.", counted(waves, self.noun))],
            (Some(only), Extent::First) if matches == 1 && self.has_covered_all_waves => vec![only.text(rank)],
            (Some(first), Extent::First) => {
                vec![first.text(rank), "This is the first match; `find all` lists them.".into()]
            }
            (Some(_), Extent::All) => {
                vec![format!("{matches} of {tested} {}:", if matches == 1 { "matches" } else { "match" })]
            }
        }
    }

    /// The lines of `find all`.
    pub fn listing(&self, rank: Option<u32>) -> Vec<String> {
        if self.extent == Extent::First {
            return Vec::new();
        }
        let left_out = self.tally.matches - self.shown.iter().map(|shown| shown.lanes.lanes.len()).sum::<usize>();
        let more = (left_out > 0).then(|| format!("… and {} more.", counted(left_out, "lane")));
        self.shown.iter().map(|shown| shown.text(rank)).chain(more).collect()
    }

    /// The lines that say how far the verdict can be trusted.
    pub fn caveats(&self, rank: Option<u32>) -> Vec<String> {
        let mut lines = self.doubts(rank);
        if self.tally.inactive > 0 && (self.extent == Extent::All || self.tally.matches == 0) {
            let inactive = counted(self.tally.inactive, "lane");
            lines.push(format!("Inactive, so that their values may be stale: {inactive}."));
        }
        lines.extend(self.tally.why_slow.iter().map(|why| format!("{why} Each lane was read by itself.")));
        lines
    }

    /// What could not be searched, and why.
    fn doubts(&self, rank: Option<u32>) -> Vec<String> {
        let counts = [(self.tally.unknown, "lane"), (self.tally.unread_waves, &*format!("whole {}", self.noun))]
            .map(|(count, word)| (count > 0).then(|| counted(count, word)));
        let counts: Vec<_> = counts.into_iter().flatten().collect();
        let heading =
            (!counts.is_empty()).then(|| format!("The condition could not be evaluated in {}:", counts.join(" and ")));
        let reason = |Doubt { count, first, why }: &Doubt| format!("  {count}, from {}: {why}", first.in_rank(rank));
        heading.into_iter().chain(self.doubts.iter().map(reason)).collect()
    }
}

#[cfg(test)]
impl Search {
    /// A `find all` with one match, and with lanes that have no verdict.
    pub fn with_doubts(lanes: WaveName) -> Self {
        Self {
            extent: Extent::All,
            noun: "wave",
            tally: Tally { waves: 1, lanes: 64, matches: 1, unknown: 3, ..Tally::default() },
            has_covered_all_waves: true,
            shown: vec![Match { lanes, item: None, location: None, values: Vec::new(), is_inactive: false }],
            doubts: Vec::new(),
        }
    }
}

impl Match {
    /// `warp (2,0,0)/1 lane 9, item (169,0,0), at halt.cu:24: gid = 169`.
    fn text(&self, rank: Option<u32>) -> String {
        let values: Vec<_> = self.values.iter().map(|(term, value)| format!("{term} = {value}")).collect();
        [
            Some(self.lanes.in_rank(rank).to_string()),
            self.item.map(|item| format!(", item {item}")),
            self.location.as_ref().map(|location| format!(", at {location}")),
            (!values.is_empty()).then(|| format!(": {}", values.join(", "))),
            self.is_inactive.then(|| " (inactive: its values may be stale)".into()),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
