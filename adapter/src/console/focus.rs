//! `lane`, `wave` and `item`.

use super::grammar::{Qualifiers, WaveName};
use crate::Result;
use crate::model::{Dim3, FrameContext, LaneState, ThreadKey, Wave, WaveKey};
use crate::stop::{FrameRef, Stop};

pub async fn go_to(stop: &Stop, wave: &Wave, lane: Option<u32>) -> Result<String> {
    stop.focus_wave(wave, lane).await?;
    describe(stop, wave.key).await
}

pub async fn describe(stop: &Stop, key: WaveKey) -> Result<String> {
    let (wave, top) = (stop.wave(key).await?, stop.top_call(ThreadKey::Wave(key)).await?);
    let (lanes, dispatch) = (stop.lanes(key).await?, stop.dispatch(key).await?);
    let lane = lanes.iter().find(|lane| lane.index == top.lane);
    let item = || Some(format!(", item {}", dispatch?.global_id(wave.group?, lane?.local_id?)));
    let mut warning = String::new();
    if lane.is_some_and(|lane| lane.state == LaneState::Inactive) {
        let is_refused = stop.debugger.gpu()?.refuses_lane(FrameContext::innermost(top.thread, top.lane)).is_some();
        let (word, values) = (stop.debugger.words().wave, if is_refused { "cannot be read" } else { "may be stale" });
        warning = format!(". It is inactive: the line is the {word}'s, and its values {values}");
    }
    Ok(format!(
        "{} lane {}{}, at {}{warning}",
        stop.name(&wave),
        top.lane,
        item().unwrap_or_default(),
        stop.frame(top).await?.location
    ))
}

fn fits(wave: &Wave, qualifiers: Qualifiers) -> bool {
    qualifiers.gpu.is_none_or(|gpu| wave.gpu == Some(gpu))
        && qualifiers.dispatch.is_none_or(|dispatch| wave.dispatch == Some(dispatch))
}

/// Coordinates repeat across dispatches. The one that the user is in wins; otherwise they must say.
async fn choose<T: Clone>(stop: &Stop, call: FrameRef, found: &[(Wave, T)], what: String) -> Result<(Wave, T)> {
    let here = match call.thread.wave() {
        Some(key) => stop.wave(key).await?.dispatch,
        None => None,
    };
    match (found, found.iter().find(|(wave, _)| here.is_some() && wave.dispatch == here)) {
        ([only], _) | (_, Some(only)) => Ok(only.clone()),
        ([], _) if stop.all_waves().await?.iter().any(|wave| wave.group.is_none()) => {
            fail!(
                "{what} was not found, and some waves' coordinates are unknown. Use `wave #N`, or on AMD start the program with HSA_ENABLE_DEBUG=1."
            )
        }
        ([], _) => fail!(
            "{what} is not resident: it is outside the grid, has ended, or has not begun. `{}s` lists what is.",
            stop.debugger.words().wave
        ),
        _ => fail!(
            "{what} is ambiguous: {}",
            found.iter().map(|(wave, _)| stop.name(wave).to_string()).collect::<Vec<_>>().join(", ")
        ),
    }
}

pub async fn find_wave(stop: &Stop, call: FrameRef, name: WaveName) -> Result<Wave> {
    stop.debugger.gpu()?;
    let (waves, word) = (stop.all_waves().await?, stop.debugger.words().wave);
    let (group, index, qualifiers) = match name {
        WaveName::Position(group, index, qualifiers) => (group, index.unwrap_or(0), qualifiers),
        WaveName::Number(number) => {
            let found = waves.iter().find(|wave| ThreadKey::Wave(wave.key).number() == Some(number));
            return found
                .cloned()
                .ok_or_else(|| error!("There is no {word} #{number}. Name one as `{word} (X,Y,Z)/N`."));
        }
    };
    let found =
        waves.iter().filter(|wave| wave.group == Some(group) && wave.index == Some(index) && fits(wave, qualifiers));
    Ok(choose(stop, call, &found.map(|wave| (wave.clone(), ())).collect::<Vec<_>>(), format!("{word} {group}/{index}"))
        .await?
        .0)
}

pub async fn find_item(stop: &Stop, call: FrameRef, item: Dim3, qualifiers: Qualifiers) -> Result<(Wave, u32)> {
    stop.debugger.gpu()?;
    let waves = stop.all_waves().await?;
    let mut samples: Vec<&Wave> = waves.iter().filter(|wave| fits(wave, qualifiers)).collect();
    samples.sort_by_key(|wave| wave.dispatch);
    samples.dedup_by_key(|wave| wave.dispatch);
    let mut found = Vec::new();
    for sample in samples {
        let Some((group, local_id)) = stop.dispatch(sample.key).await?.and_then(|dispatch| dispatch.locate(item))
        else {
            continue;
        };
        // Workgroups at the grid's edge can be smaller, so the lanes themselves are asked.
        for wave in waves.iter().filter(|wave| wave.dispatch == sample.dispatch && wave.group == Some(group)) {
            let lanes = stop.lanes(wave.key).await?;
            found.extend(
                lanes.iter().find(|lane| lane.local_id == Some(local_id)).map(|lane| (wave.clone(), lane.index)),
            );
        }
    }
    choose(stop, call, &found, format!("item {item}")).await
}
