//! Each dispatch's workgroups, with the line that each of their waves is on.

use crate::Result;
use crate::model::frame::bare_name;
use crate::model::{StopReason, ThreadKey, Wave, WaveKey, wave_list};
use crate::stop::Stop;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

/// Of a larger grid, only the workgroups that are resident are drawn.
const MAX_SLOTS: u64 = 16_384;
/// A line is rare if it has at most one wave in this many.
const RARE: usize = 100;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Panel {
    wave_word: &'static str,
    group_word: &'static str,
    /// Rarest first.
    lines: Vec<Line>,
    grids: Vec<Grid>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<u32>,
    count: usize,
    is_rare: bool,
}

#[derive(Serialize)]
struct Grid {
    title: String,
    /// The number of places for workgroups, and how many are in a row if the grid has rows of its own.
    slots: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    columns: Option<u64>,
    groups: Vec<Group>,
}

#[derive(Serialize)]
struct Group {
    slot: u64,
    id: String,
    waves: Vec<WaveMarker>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WaveMarker {
    /// As the console takes it.
    name: String,
    /// An index into `lines`.
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    is_focused: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    has_faulted: Option<bool>,
}

pub async fn panel(stop: &Stop, focus: ThreadKey) -> Result<Panel> {
    stop.debugger.gpu()?;
    let (waves, words) = (stop.all_waves().await?, stop.debugger.words());
    let by_line = wave_list::by_line(&waves);
    let line_of: HashMap<WaveKey, usize> =
        by_line.iter().enumerate().flat_map(|(at, line)| line.iter().map(move |wave| (wave.key, at))).collect();
    let line = |own: &Vec<&Wave>| Line {
        label: own[0].location.to_string(),
        number: own[0].location.line,
        count: own.len(),
        is_rare: own.len() <= (waves.len() / RARE).max(1)
            && by_line.last().is_some_and(|most| most.len() > 2 * own.len()),
    };
    let faulted = matches!(stop.info.reason, StopReason::Fault(_)).then_some(stop.info.thread);
    let dot = |wave: &&Wave| WaveMarker {
        name: stop.name(wave).to_string(),
        line: line_of[&wave.key],
        is_focused: (ThreadKey::Wave(wave.key) == focus).then_some(true),
        has_faulted: (Some(ThreadKey::Wave(wave.key)) == faulted).then_some(true),
    };
    let mut dispatches: BTreeMap<_, Vec<&Wave>> = BTreeMap::new();
    for wave in waves.iter() {
        dispatches.entry((wave.gpu, wave.dispatch)).or_default().push(wave);
    }
    let (mut grids, are_several) = (Vec::new(), dispatches.len() > 1);
    for mut waves in dispatches.into_values() {
        waves.sort_by_key(|wave| wave.grid_order());
        let groups: Vec<_> = waves.chunk_by(|a, b| a.shares_group_with(b)).collect();
        let size = stop.dispatch(waves[0].key).await?.map(|dispatch| dispatch.grid);
        let total = size.map(|size| size.0.into_iter().fold(1, u64::saturating_mul));
        let are_placed = waves.iter().all(|wave| wave.group.is_some());
        let whole = size.filter(|_| are_placed && total.is_some_and(|total| total <= MAX_SLOTS));
        let group = |(own, at): (&&[&Wave], u64)| Group {
            slot: own[0].group.zip(whole).map_or(at, |(id, size)| id.flatten(size)),
            id: own[0].group.map_or("(?,?,?)".into(), |id| id.to_string()),
            waves: own.iter().map(dot).collect(),
        };
        let shape = match size.filter(|_| are_placed) {
            Some(size) if total == Some(groups.len() as u64) => format!("grid {size}"),
            Some(size) if whole.is_some() => format!("grid {size}, {} {}s resident", groups.len(), words.group),
            Some(size) => format!("grid {size}, only the {} resident {}s shown", groups.len(), words.group),
            None => "coordinates unknown".into(),
        };
        grids.push(Grid {
            title: format!("{}: {shape}", origin(stop, waves[0], are_several).await),
            slots: whole.and(total).unwrap_or(groups.len() as u64),
            columns: whole.filter(|size| Some(size.0[0]) != total && size.0[0] > 1).map(|size| size.0[0]),
            groups: groups.iter().zip(0..).map(group).collect(),
        });
    }
    Ok(Panel { wave_word: words.wave, group_word: words.group, lines: by_line.iter().map(line).collect(), grids })
}

/// The kernel's name, and what tells its dispatch from the others.
async fn origin(stop: &Stop, wave: &Wave, are_several: bool) -> String {
    let frames = stop.debugger.frames(wave.context(), 0..1000).await.unwrap_or_default();
    let kernel = frames.last().map_or("kernel", |frame| bare_name(frame.location.function_name()));
    let numbers = [("gpu", wave.gpu), ("dispatch", wave.dispatch)].into_iter().filter(|_| are_several);
    numbers
        .filter_map(|(word, number)| Some(format!(", {word} {}", number?)))
        .fold(kernel.into(), |all, own| all + &own)
}
