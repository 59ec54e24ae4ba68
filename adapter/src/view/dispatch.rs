//! The Dispatch scope.

use super::Row;
use crate::Result;
use crate::model::{ThreadKey, WaveKey};
use crate::stop::Stop;
use crate::vendor::Vendor;

pub async fn rows(stop: &Stop, key: WaveKey) -> Result<Vec<Row>> {
    let (thread, words) = (ThreadKey::Wave(key), stop.debugger.words());
    let (wave, dispatch, lane) = (stop.wave(key).await?, stop.dispatch(key).await?, stop.focused_lane(thread).await?);
    let local_id = stop.lanes(key).await?.iter().find(|own| own.index == lane).and_then(|own| own.local_id);
    let device = match wave.gpu {
        Some(gpu) => Some(
            stop.debugger
                .gpu()?
                .device_name(&stop.debugger, gpu)
                .await?
                .map_or(format!("gpu {gpu}"), |name| format!("{name}, gpu {gpu}")),
        ),
        None => None,
    };
    let kernel = stop.stack(thread, lane).await?.last().map(|frame| frame.location.function_name().to_owned());
    let global_id = || Some(dispatch.as_ref()?.global_id(wave.group?, local_id?));
    let rows = [
        ("kernel".to_owned(), kernel),
        ("device".into(), device),
        ("dispatch".into(), wave.dispatch.map(|id| id.to_string())),
        ("grid".into(), dispatch.as_ref().map(|dispatch| format!("{} {}s", dispatch.grid, words.group))),
        (format!("{} size", words.group), dispatch.as_ref().map(|dispatch| dispatch.group_size.to_string())),
        (words.group.into(), wave.group.map(|group| group.to_string())),
        (words.item.into(), local_id.map(|id| id.to_string())),
        ("global id".into(), global_id().map(|id| id.to_string())),
        ("focus".into(), Some(format!("{} lane {lane}", stop.name(&wave)))),
    ];
    let unknown = match stop.debugger.vendor().and_then(Vendor::coordinates_variable).filter(|_| wave.group.is_none()) {
        Some(variable) => format!("<unknown: the program was not started with {variable}>"),
        None => "<unknown>".into(),
    };
    Ok(rows.into_iter().map(|(name, value)| Row::new(name, value.unwrap_or_else(|| unknown.clone()))).collect())
}
