//! `lane`, `wave` and `item`.

use super::grammar::{Qualifiers, WaveSpec};
use crate::Result;
use crate::model::{Dim3, FrameContext, LaneState, Location, ThreadKey, Wave, WaveKey, WaveName};
use crate::stop::{FrameRef, Stop};
use crate::vendor::Vendor;

/// The wave and lane in focus.
pub struct Focus {
    wave: WaveName,
    lane: u32,
    item: Option<Dim3>,
    location: Location,
    /// Present if the lane is inactive.
    masked: Option<MaskedValues>,
}

/// What an inactive lane's values are worth.
#[derive(Clone, Copy, PartialEq)]
enum MaskedValues {
    MayBeStale,
    Unreadable,
}

impl Focus {
    /// The focus of a stop, unless that is on a host thread.
    pub async fn of(stop: &Stop) -> Option<Self> {
        Self::in_wave(stop, stop.focus().wave()?).await.ok()
    }

    pub(super) async fn in_wave(stop: &Stop, key: WaveKey) -> Result<Self> {
        let (wave, top) = (stop.wave(key).await?, stop.top_call(ThreadKey::Wave(key)).await?);
        let (lanes, dispatch) = (stop.lanes(key).await?, stop.dispatch(key).await?);
        let lane = lanes.iter().find(|lane| lane.index == top.lane);
        let item = || Some(dispatch?.global_id(wave.group?, lane?.local_id?));
        let mut masked = None;
        if lane.is_some_and(|lane| lane.state == LaneState::Inactive) {
            let is_refused = stop.debugger.gpu()?.refuses_lane(FrameContext::innermost(top.thread, top.lane)).is_some();
            masked = Some(if is_refused { MaskedValues::Unreadable } else { MaskedValues::MayBeStale });
        }
        let location = stop.frame(top).await?.location;
        Ok(Self { wave: stop.name(&wave), lane: top.lane, item: item(), location, masked })
    }

    /// `wave (2,0,0)/0 #7 lane 33, item (161,0,0), at tile.cu:18`.
    pub fn text(&self, rank: Option<u32>) -> String {
        let item = self.item.map(|item| format!(", item {item}")).unwrap_or_default();
        let warning = self.masked.map(|masked| {
            let values = if masked == MaskedValues::Unreadable { "cannot be read" } else { "may be stale" };
            format!(". It is inactive: the line is the {}'s, and its values {values}", self.wave.noun.unwrap_or("wave"))
        });
        let (wave, warning) = (self.wave.in_rank(rank), warning.unwrap_or_default());
        format!("{wave} lane {}{item}, at {}{warning}", self.lane, self.location)
    }
}

pub async fn go_to(stop: &Stop, wave: &Wave, lane: Option<u32>) -> Result<Focus> {
    stop.focus_wave(wave, lane).await?;
    Focus::in_wave(stop, wave.key).await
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
            let variable = stop.debugger.vendor().and_then(Vendor::coordinates_variable);
            let remedy = variable.map(|variable| format!(", or start the program with {variable}")).unwrap_or_default();
            fail!("{what} was not found, and some waves' coordinates are unknown. Use `wave #N`{remedy}.")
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

pub async fn find_wave(stop: &Stop, call: FrameRef, name: WaveSpec) -> Result<Wave> {
    stop.debugger.gpu()?;
    let (waves, word) = (stop.all_waves().await?, stop.debugger.words().wave);
    let (group, index, qualifiers) = match name {
        WaveSpec::Position(group, index, qualifiers) => (group, index.unwrap_or(0), qualifiers),
        WaveSpec::Number(number) => {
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
