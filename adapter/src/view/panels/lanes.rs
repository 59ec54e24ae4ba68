//! Values as rows, and the wave's lanes as columns.

use super::brief;
use super::focus::{Focus, focus};
use super::heat::{self, Scale};
use super::history::{History, Key};
use crate::model::expression::may_have_effects;
use crate::model::{Radix, WaveKey, printed};
use crate::stop::{FrameRef, Stop};
use crate::view::registers::Viewed;
use crate::view::spread::{Cell, Entry, Spread};
use crate::view::values::Origin;
use crate::view::{Row, Viewer, scopes, watch};
use crate::{Error, Result};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;

/// A struct or an array with more scalars than this stays one row.
const MAX_PARTS: usize = 16;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    watches: Vec<String>,
    locals: bool,
    /// The type to read them as.
    registers: Option<String>,
}

#[derive(Serialize)]
pub struct Panel {
    focus: Focus,
    function: String,
    rows: Vec<LaneRow>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Section {
    Watches,
    Locals,
    Registers,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LaneRow {
    section: Section,
    /// The watch or variable that it is, or is a part of.
    whole: String,
    name: String,
    summary: String,
    /// One for each lane. None if the value is not the lanes' own, and `summary` says all.
    cells: Vec<LaneCell>,
    /// All cells say the same.
    is_uniform: bool,
    is_error: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LaneCell {
    kind: &'static str,
    text: String,
    brief: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    heat: Option<f64>,
    is_outlier: bool,
    may_be_stale: bool,
    /// At the last stop, if it was another.
    #[serde(skip_serializing_if = "Option::is_none")]
    was: Option<String>,
}

pub async fn panel(
    stop: &Stop,
    wave: WaveKey,
    call: FrameRef,
    wanted: &Wanted,
    history: &RefCell<History>,
) -> Result<Panel> {
    let stack = stop.stack(call.thread, call.lane).await?;
    let function = stop.frame(call).await?.location.function_name().to_owned();
    let callers = stack.iter().skip(call.index + 1).map(|frame| format!(" < {}", frame.location));
    let path = function.clone() + &callers.collect::<String>();
    let mut bands = Vec::new();
    for (section, whole, row) in read(stop, wave, call, wanted).await? {
        let plain = |summary, is_error| LaneRow {
            section,
            whole: whole.clone(),
            name: whole.clone(),
            summary,
            cells: Vec::new(),
            is_uniform: false,
            is_error,
        };
        match row {
            Err(gone @ (Error::Gone(_) | Error::Cancelled)) => return Err(gone),
            Err(cause) => bands.push(plain(cause.to_string(), true)),
            Ok(Row { lanes: Some(spread), type_name, .. }) => {
                for (name, spread) in parts(&whole, &spread) {
                    let within = if section == Section::Registers { String::new() } else { path.clone() };
                    let key = Key { wave, call: within, name: format!("{name}: {type_name:?}") };
                    let cells = tiles(&spread, key, history);
                    let is_uniform = cells.iter().all(|own| (&own.text, &own.was) == (&cells[0].text, &cells[0].was));
                    bands.push(LaneRow { name, cells, is_uniform, ..plain(spread.describe(call.lane), false) });
                }
            }
            Ok(row) => bands.push(plain(row.text(), false)),
        }
    }
    Ok(Panel { focus: focus(stop, wave, call).await?, function, rows: bands })
}

async fn read(
    stop: &Stop,
    wave: WaveKey,
    call: FrameRef,
    wanted: &Wanted,
) -> Result<Vec<(Section, String, Result<Row>)>> {
    let viewer = Viewer { stop, radix: Radix::Natural, is_flat: false };
    let evaluate = async |text: &String| match may_have_effects(text) {
        true => fail!("It would change the program or call a function, once in every lane"),
        false => watch::evaluate(viewer, call, text).await,
    };
    let watches = join_all(wanted.watches.iter().map(evaluate)).await;
    let mut rows: Vec<_> =
        wanted.watches.iter().zip(watches).map(|(text, row)| (Section::Watches, text.clone(), row)).collect();
    if wanted.locals {
        match async { scopes::locals(stop, Origin::of(stop, call, Radix::Natural).await?).await }.await {
            Ok(locals) => rows.extend(locals.into_iter().map(|row| (Section::Locals, row.name.clone(), Ok(row)))),
            Err(cause) => rows.push((Section::Locals, "locals".into(), Err(cause))),
        }
    }
    if let Some(name) = &wanted.registers {
        let format = super::element::named(name)?;
        match stop.registers(wave).await {
            Ok(registers) => {
                for register in registers.iter() {
                    let row = Viewed::new(wave, register, Some(format), Radix::Natural).row(stop).await;
                    rows.push((Section::Registers, register.name.clone(), row));
                }
            }
            Err(cause) => rows.push((Section::Registers, "registers".into(), Err(cause))),
        }
    }
    Ok(rows)
}

fn value(entry: &Entry) -> Option<&str> {
    if let Cell::Value(text) = &entry.cell { Some(text) } else { None }
}

/// A small struct or array as a row for each scalar in it.
fn parts(name: &str, spread: &Spread) -> Vec<(String, Spread)> {
    let leaves: Vec<_> = spread.0.iter().map(|entry| value(entry).map(printed::leaves)).collect();
    let paths = |leaves: &Vec<(String, &str)>| leaves.iter().map(|(path, _)| path.clone()).collect::<Vec<_>>();
    let first = leaves.iter().flatten().next().map(paths).unwrap_or_default();
    if !(1..=MAX_PARTS).contains(&first.len()) || leaves.iter().flatten().any(|own| paths(own) != first) {
        return vec![(name.to_owned(), spread.clone())];
    }
    let part = |(at, path): (usize, &String)| {
        let entry = |(entry, leaves): (&Entry, &Option<Vec<(String, &str)>>)| match leaves {
            Some(leaves) => Entry { cell: Cell::of(Some(Ok(leaves[at].1.to_owned()))), ..entry.clone() },
            None => entry.clone(),
        };
        let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
        let whole = if path.is_empty() || !name.starts_with(['*', '(']) { name.into() } else { format!("({name})") };
        (format!("{whole}{dot}{path}"), Spread(spread.0.iter().zip(&leaves).map(entry).collect()))
    };
    first.iter().enumerate().map(part).collect()
}

fn tiles(spread: &Spread, key: Key, history: &RefCell<History>) -> Vec<LaneCell> {
    let values = spread.0.iter().filter_map(|entry| Some((entry.lane.index, value(entry)?.to_owned())));
    let before = history.borrow_mut().exchange(key, values.collect());
    let outliers = spread.summary().outliers;
    let is_ordinary = |entry: &Entry| !entry.may_be_stale() && !outliers.contains(&entry.lane.index);
    let ordinary: Vec<_> = spread.0.iter().filter(|entry| is_ordinary(entry)).filter_map(value).collect();
    // What is not a number, such as an enumerator, is coloured by its rank.
    let mut distinct = ordinary.clone();
    distinct.sort_unstable();
    distinct.dedup();
    let are_numbers = ordinary.iter().all(|text| heat::number(text).is_some());
    let number = |text: &str| match are_numbers {
        true => heat::number(text),
        false => distinct.binary_search(&text).ok().map(|rank| rank as f64),
    };
    let scale = Scale::over(ordinary.iter().filter_map(|text| number(text)));
    let beginning = ordinary.first().map_or("", |first| &first[..brief::shared_beginning(&ordinary)]);
    let shorten = |text: &str| match text.strip_prefix(beginning) {
        Some(rest) if !beginning.is_empty() && text.len() == ordinary[0].len() => format!("…{rest}"),
        _ => brief::shorten(text),
    };
    let tile = |entry: &Entry| {
        let text = entry.cell.text();
        let (kind, brief) = match &entry.cell {
            Cell::Value(text) if heat::number(text).is_some_and(|own| !own.is_finite()) => ("nonFinite", shorten(text)),
            Cell::Value(text) => ("value", shorten(text)),
            Cell::Unreadable(_) => ("unreadable", "?".into()),
            _ => ("absent", "·".into()),
        };
        LaneCell {
            kind,
            brief,
            heat: value(entry).filter(|_| is_ordinary(entry)).and_then(|text| scale?.heat(number(text)?)),
            is_outlier: outliers.contains(&entry.lane.index),
            may_be_stale: entry.may_be_stale(),
            was: before.get(&entry.lane.index).filter(|was| value(entry).is_some() && **was != text).cloned(),
            text,
        }
    };
    spread.0.iter().map(tile).collect()
}
