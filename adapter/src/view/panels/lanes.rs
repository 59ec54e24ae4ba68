//! Values as rows, and the wave's lanes as columns.

use super::brief;
use super::focus::{Focus, focus};
use super::heat::Scale;
use super::history::{History, Key};
use crate::lanes::{Cell, Entry, LaneValues};
use crate::model::access::why_bad;
use crate::model::frame::short_name;
use crate::model::number::Number;
use crate::model::{FrameContext, Lane, LaneState, Language, Location, Radix, Unavailable, Value, WaveKey};
use crate::stop::{FrameRef, Stop};
use crate::view::registers::Viewed;
use crate::view::values::Origin;
use crate::view::{Row, Viewer, scopes, watch};
use crate::{Error, Result};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::BTreeSet;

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
    /// Why there are few locals or none.
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Section {
    Fault,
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
    viewer: Viewer<'_>,
    wave: WaveKey,
    call: FrameRef,
    wanted: &Wanted,
    history: &RefCell<History>,
) -> Result<Panel> {
    let stop = viewer.stop;
    let (stack, location) = (stop.stack(call.thread, call.lane).await?, stop.frame(call).await?.location);
    let function = short_name(location.function_name()).into_owned();
    let callers = stack.iter().skip(call.index + 1).map(|frame| format!(" < {}", frame.location));
    let path = location.function_name().to_owned() + &callers.collect::<String>();
    let context = stop.context_or_caller(call).await?;
    let rows = read(viewer, wave, call, wanted).await?;
    let locals = rows.iter().filter(|(section, ..)| *section == Section::Locals).map(|(.., row)| row.clone());
    let locals = locals.collect::<Result<Vec<_>>>().ok().filter(|_| wanted.locals);
    let remark = locals.and_then(|locals| remark(stop, context, &location, &locals));
    let mut bands = Vec::new();
    for (section, whole, row) in rows {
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
            Ok(Row { lanes: Some(values), type_name, .. }) => {
                for (name, values) in parts(&whole, &values, context.language) {
                    let within = if section == Section::Registers { String::new() } else { path.clone() };
                    let key = Key { wave, call: within, name: format!("{name}: {type_name:?} {:?}", viewer.radix) };
                    let cells = tiles(&values, key, history);
                    let is_uniform = cells.iter().all(|own| (&own.text, &own.was) == (&cells[0].text, &cells[0].was));
                    bands.push(LaneRow {
                        name,
                        cells,
                        is_uniform,
                        ..plain(values.remark(call.lane).map(|remark| remark.to_string()).unwrap_or_default(), false)
                    });
                }
            }
            Ok(row) => bands.push(plain(row.text(), false)),
        }
    }
    let is_only_for_others = !wanted.locals && (wanted.registers.is_some() || !wanted.watches.is_empty());
    if !is_only_for_others && let Some(row) = addresses(stop, wave, call, history).await? {
        bands.insert(bands.iter().take_while(|band| band.section == Section::Watches).count(), row);
    }
    Ok(Panel { focus: focus(stop, wave, call).await?, function, rows: bands, remark })
}

fn remark(stop: &Stop, context: FrameContext, location: &Location, locals: &[Row]) -> Option<String> {
    if let Some(why) = stop.debugger.refuses_variables(context) {
        return Some(format!("The locals cannot be shown: {why}."));
    }
    let advice = scopes::advice_on_optimisation(stop, context, location, locals);
    if !locals.is_empty() {
        return advice;
    }
    let advice = advice.map(|advice| advice + " ").unwrap_or_default();
    Some(format!("No locals are known in this frame. {advice}The registers can be read in any build."))
}

/// Each lane's address in the access that faulted.
async fn addresses(stop: &Stop, wave: WaveKey, call: FrameRef, history: &RefCell<History>) -> Result<Option<LaneRow>> {
    let Some(access) = stop.info.access_of(call.thread) else { return Ok(None) };
    let lanes = stop.lanes(wave).await?;
    let own = |lane: &Lane| access.address_in(lane.index);
    let entry = |lane: &Lane| {
        let value = own(lane).flatten().map(|address| Value::of_number(Number::Address(address), address.to_string()));
        let lost = || Cell::Unreadable(Unavailable::other("lost"));
        Entry::new(&Lane { state: LaneState::Active, ..lane.clone() }, None, value.map_or_else(lost, Cell::Value))
    };
    let name = format!("address of the {}", access.verb());
    let key = Key { wave, call: format!("{:#x}", access.pc), name: name.clone() };
    let mut cells = tiles(&LaneValues(lanes.iter().map(entry).collect()), key, history);
    for (cell, lane) in cells.iter_mut().zip(lanes.iter()) {
        cell.is_outlier = access.bad_lane(lane.index).is_some();
        if own(lane).is_none() {
            (cell.kind, cell.text, cell.brief) = ("absent", "<no part in it>".into(), "·".into());
        }
    }
    let summary = access.bad_lanes.first().map_or_else(
        || access.instruction.clone(),
        |bad| format!("lane {}: {}", bad.lane, why_bad(bad, access.size, stop.debugger.words())),
    );
    let whole = name.clone();
    Ok(Some(LaneRow { section: Section::Fault, whole, name, summary, cells, is_uniform: false, is_error: false }))
}

async fn read(
    viewer: Viewer<'_>,
    wave: WaveKey,
    call: FrameRef,
    wanted: &Wanted,
) -> Result<Vec<(Section, String, Result<Row>)>> {
    let stop = viewer.stop;
    let evaluate = async |text: &String| match watch::has_effects(stop, call, text).await {
        true => fail!("It would change the program or call a function, once in every lane"),
        false => watch::evaluate(viewer, call, text).await,
    };
    let watches = join_all(wanted.watches.iter().map(evaluate)).await;
    let mut rows: Vec<_> =
        wanted.watches.iter().zip(watches).map(|(text, row)| (Section::Watches, text.clone(), row)).collect();
    if wanted.locals {
        match async { scopes::locals(stop, Origin::of(stop, call, viewer.radix).await?).await }.await {
            Ok(locals) => rows.extend(locals.into_iter().map(|row| (Section::Locals, row.name.clone(), Ok(row)))),
            Err(cause) => rows.push((Section::Locals, "locals".into(), Err(cause))),
        }
    }
    if let Some(name) = &wanted.registers {
        let format = super::number_format(name)?;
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

/// A small struct or array as a row for each scalar in it.
fn parts(name: &str, values: &LaneValues, language: Language) -> Vec<(String, LaneValues)> {
    let whole = vec![(name.to_owned(), values.clone())];
    let leaves = values.0.iter().map(|entry| match entry.cell.value() {
        Some(value) => value.leaves(MAX_PARTS).filter(|_| !value.is_cut || value.parts().is_empty()).map(Some),
        None => Some(None),
    });
    let Some(leaves) = leaves.collect::<Option<Vec<_>>>() else { return whole };
    let paths = |leaves: &Vec<(String, &Value)>| leaves.iter().map(|(path, _)| path.clone()).collect::<Vec<_>>();
    let first = leaves.iter().flatten().next().map(paths).unwrap_or_default();
    if first.iter().all(String::is_empty) || leaves.iter().flatten().any(|own| paths(own) != first) {
        return whole;
    }
    let part = |(at, path): (usize, &String)| {
        let entry = |(entry, leaves): (&Entry, &Option<Vec<(String, &Value)>>)| match leaves {
            Some(leaves) => Entry::new(&entry.lane, entry.context, Cell::of(Some(leaves[at].1.clone().into_reading()))),
            None => entry.clone(),
        };
        let selector = match language {
            _ if path.starts_with(['[', '(']) => "",
            Language::C => ".",
            Language::Fortran => "%",
        };
        let whole = if name.starts_with(['*', '(']) { format!("({name})") } else { name.into() };
        (format!("{whole}{selector}{path}"), LaneValues(values.0.iter().zip(&leaves).map(entry).collect()))
    };
    first.iter().enumerate().map(part).collect()
}

fn tiles(values: &LaneValues, key: Key, history: &RefCell<History>) -> Vec<LaneCell> {
    let now = values.0.iter().filter_map(|entry| Some((entry.lane.index, entry.cell.value()?.text.clone())));
    let before = history.borrow_mut().exchange(key, now.collect());
    let outliers = values.summary().outliers();
    let is_ordinary = |entry: &Entry| !entry.may_be_stale() && !outliers.contains(&entry.lane.index);
    let ordinary: Vec<_> =
        values.0.iter().filter(|entry| is_ordinary(entry)).filter_map(|entry| entry.cell.value()).collect();
    let texts: Vec<_> = ordinary.iter().map(|value| value.text.as_str()).collect();
    // What is not a number, such as an enumerator, is coloured by its rank.
    let distinct: Vec<_> = BTreeSet::from_iter(texts.iter().copied()).into_iter().collect();
    let are_numbers = ordinary.iter().all(|value| value.number().is_some());
    let number = |value: &Value| match are_numbers {
        true => value.number().map(Number::float),
        false => distinct.binary_search(&value.text.as_str()).ok().map(|rank| rank as f64),
    };
    let scale = Scale::over(ordinary.iter().filter_map(|value| number(value)));
    let beginning = texts.first().map_or("", |first| &first[..brief::shared_beginning(&texts)]);
    let shorten = |text: &str| match text.strip_prefix(beginning) {
        Some(rest) if !beginning.is_empty() && text.len() == texts[0].len() => format!("…{rest}"),
        _ => brief::shorten(text),
    };
    let tile = |entry: &Entry| {
        let (text, value) = (entry.cell.to_string(), entry.cell.value());
        let (kind, brief) = match &entry.cell {
            Cell::Value(value) if value.number().and_then(Number::non_finite).is_some() => {
                ("nonFinite", shorten(&text))
            }
            Cell::Value(_) => ("value", shorten(&text)),
            Cell::Unreadable(_) => ("unreadable", "?".into()),
            Cell::NotInCall | Cell::NotInScope => ("absent", "·".into()),
        };
        LaneCell {
            kind,
            brief,
            heat: value.filter(|_| is_ordinary(entry)).and_then(|value| scale?.heat(number(value)?)),
            is_outlier: outliers.contains(&entry.lane.index),
            may_be_stale: entry.may_be_stale(),
            was: before.get(&entry.lane.index).filter(|was| value.is_some() && **was != text).cloned(),
            text,
        }
    };
    values.0.iter().map(tile).collect()
}
