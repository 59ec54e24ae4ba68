//! `find`: runs a search, goes to its first match, and words what it found.

use super::Effect;
use crate::Result;
use crate::model::{FrameContext, Lane, LaneState, Radix, ThreadKey, Wave, counted, gpu_types, lane_set, printed};
use crate::search::{self, Extent, Found, Progress, Tally};
use crate::stop::Stop;
use futures_util::future::join_all;

/// More matches than this are listed by wave, without their values.
const MATCHES_IN_FULL: usize = 100;
const TERMS_SHOWN: usize = 4;
const REASONS_SHOWN: usize = 3;

pub async fn run(stop: &Stop, condition: &str, extent: Extent, progress: Progress<'_>) -> Result<(String, Effect)> {
    let tally = search::run(stop, condition, extent, progress).await?;
    let (resident, word) = (stop.all_waves().await?.len(), stop.debugger.words().wave);
    if resident == 0 {
        fail!("There are no lanes to search: no {word} is resident");
    }
    if tally.unknown == tally.lanes {
        fail!("{}", doubts(stop, &tally).join("\n"));
    }
    let (terms, tested) = (search::terms(condition), counted(tally.lanes - tally.unknown, "lane"));
    let mut lines = match (tally.found.first(), extent) {
        (None, _) => vec![format!("No match in {tested} of {}.", counted(tally.waves, word))],
        (Some(Found { wave, lanes }), Extent::First) => {
            let first = describe(stop, wave, &lanes[0], &terms).await;
            let is_only = tally.matches == 1 && tally.waves == resident;
            [first]
                .into_iter()
                .chain((!is_only).then(|| "This is the first match; `find all` lists them.".into()))
                .collect()
        }
        (Some(_), Extent::All) => {
            let verb = if tally.matches == 1 { "matches" } else { "match" };
            [vec![format!("{} of {tested} {verb}:", tally.matches)], listing(stop, &tally, &terms).await].concat()
        }
    };
    lines.extend(doubts(stop, &tally));
    if tally.inactive > 0 && (extent == Extent::All || tally.matches == 0) {
        lines.push(format!("Inactive, so that their values may be stale: {}.", counted(tally.inactive, "lane")));
    }
    let Some(Found { wave, lanes }) = tally.found.first() else { return Ok((lines.join("\n"), Effect::None)) };
    stop.focus_wave(wave, Some(lanes[0].0.index)).await?;
    Ok((lines.join("\n"), Effect::FocusMoved))
}

/// `wave (2,0,0)/1 lane 9 #7`. `lanes` may be empty.
fn name(stop: &Stop, wave: &Wave, lanes: &str) -> String {
    let coordinates = wave.coordinates();
    stop.name(wave).to_string().replacen(&coordinates, format!("{coordinates} {lanes}").trim_end(), 1)
}

async fn listing(stop: &Stop, tally: &Tally, terms: &[String]) -> Vec<String> {
    let kept: Vec<_> =
        tally.found.iter().flat_map(|found| found.lanes.iter().map(|lane| (&found.wave, lane))).collect();
    let by_wave = |Found { wave, lanes }: &Found| {
        name(stop, wave, &lane_set::describe(&Vec::from_iter(lanes.iter().map(|lane| lane.0.index))))
    };
    let mut lines = match kept.len() {
        ..=MATCHES_IN_FULL => join_all(kept.iter().map(|(wave, lane)| describe(stop, wave, lane, terms))).await,
        _ => tally.found.iter().map(by_wave).collect(),
    };
    lines.extend(
        (tally.matches > kept.len()).then(|| format!("… and {} more.", counted(tally.matches - kept.len(), "lane"))),
    );
    lines
}

/// `warp (2,0,0)/1 lane 9, item (169,0,0), at halt.cu:24: gid = 169`.
async fn describe(stop: &Stop, wave: &Wave, (lane, level): &(Lane, u32), terms: &[String]) -> String {
    let (debugger, context) =
        (&stop.debugger, FrameContext { thread: ThreadKey::Wave(wave.key), lane: lane.index, level: *level });
    let dispatch = stop.dispatch_of(wave).await.ok().flatten();
    let item = || Some(format!(", item {}", dispatch?.global_id(wave.group?, lane.local_id?)));
    let frame = debugger.frames(context, *level..level + 1).await.unwrap_or_default().pop();
    let value = async |term: &String| {
        let text = debugger.read(context, term, Radix::Natural).await.ok().filter(|text| text != term)?;
        let type_name =
            if text.starts_with('{') { debugger.declared_type(context, term).await? } else { String::new() };
        Some(format!("{term} = {}", gpu_types::show(&type_name, &printed::without_false_symbols(text))))
    };
    let values: Vec<_> = join_all(terms.iter().take(TERMS_SHOWN).map(value)).await.into_iter().flatten().collect();
    [
        Some(name(stop, wave, &format!("lane {}", lane.index))),
        item(),
        frame.map(|frame| format!(", at {}", frame.location)),
        (!values.is_empty()).then(|| format!(": {}", values.join(", "))),
        (lane.state == LaneState::Inactive).then(|| " (inactive: its values may be stale)".into()),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// What could not be searched, and why.
fn doubts(stop: &Stop, tally: &Tally) -> Vec<String> {
    let word = stop.debugger.words().wave;
    let counts = [(tally.unknown, "lane"), (tally.unread_waves, &*format!("whole {word}"))]
        .map(|(count, word)| (count > 0).then(|| counted(count, word)));
    let counts: Vec<_> = counts.into_iter().flatten().collect();
    let mut reasons: Vec<_> = tally.reasons.iter().collect();
    reasons.sort_by_key(|reason| std::cmp::Reverse(reason.count));
    let reasons = reasons.into_iter().take(REASONS_SHOWN).map(|reason| {
        let first = name(stop, &reason.wave, &reason.lane.map_or(String::new(), |lane| format!("lane {lane}")));
        format!("  {}, from {first}: {}", reason.count, reason.text)
    });
    let heading =
        (!counts.is_empty()).then(|| format!("The condition could not be evaluated in {}:", counts.join(" and ")));
    heading.into_iter().chain(reasons).collect()
}
