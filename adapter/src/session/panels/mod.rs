//! The custom requests behind the VS Code extension's panels.

mod findings;

pub(super) use findings::findings;

use super::protocol::{DisplayArguments, Panel};
use super::{Answer, Session};
use crate::Result;
use crate::buffer::Progress;
use crate::debugger::Debugger;
use crate::diagnose::fault;
use crate::engine::AtFrame;
use crate::model::{Location, StopReason, users_frame};
use crate::stop::{FrameRef, Stop};
use crate::view::panels::history::History;
use crate::view::panels::{dispatch, focus, heat_map, lanes, memory};
use serde::Serialize;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::rc::{Rc, Weak};

/// A line of a file on this machine. Lines count from 1, whatever the editor has asked for.
#[derive(Serialize)]
struct Place {
    path: String,
    line: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FocusPanel {
    #[serde(skip_serializing_if = "Option::is_none")]
    focus: Option<focus::Focus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    finding: Option<FindingAtStop>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ignorable_signal: Option<String>,
    /// The name of the scope for a workgroup's memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    memory_scope: Option<&'static str>,
}

#[derive(Serialize)]
struct FaultOnLine {
    #[serde(flatten)]
    place: Place,
    text: String,
}

#[derive(Serialize)]
struct FindingAtStop {
    kind: String,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<Place>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LanesOnLine {
    #[serde(flatten)]
    place: Place,
    has_focus: bool,
    text: String,
    lanes: Vec<u32>,
}

/// A history for each debugger, so that a restart begins anew.
#[derive(Default)]
pub(super) struct Histories(Vec<(Weak<Debugger>, Rc<RefCell<History>>)>);

impl Histories {
    fn at(&mut self, stop: &Rc<Stop>) -> Rc<RefCell<History>> {
        let all = &mut self.0;
        all.retain(|(debugger, _)| debugger.strong_count() > 0);
        let at = all.iter().position(|(debugger, _)| debugger.as_ptr() == Rc::as_ptr(&stop.debugger));
        let at = at.unwrap_or_else(|| {
            all.push((Rc::downgrade(&stop.debugger), Rc::default()));
            all.len() - 1
        });
        all[at].1.borrow_mut().arrive_at(stop);
        all[at].1.clone()
    }
}

impl Session {
    pub(super) fn set_display(&self, DisplayArguments { hex }: DisplayArguments) -> Answer {
        let mut editor = self.client.editor();
        let has_changed = editor.has_extension && editor.shows_hex != hex;
        (editor.has_extension, editor.shows_hex) = (true, hex);
        self.client.set_editor(editor);
        Answer::default().then(self.client.invalidated("variables").filter(|_| has_changed))
    }

    pub(super) async fn panel(&self, panel: Panel, frame_id: Option<i64>, progress: Progress<'_>) -> Result<Answer> {
        let at = self.at_frame(frame_id).await?;
        let mut body = at.stop.while_current(Box::pin(self.read_panel(panel, &at, progress))).await?;
        if let Some(rank) = self.engine.targets.rank(at.target) {
            body["rank"] = rank.into();
        }
        Ok(body.into())
    }

    async fn read_panel(&self, panel: Panel, at: &AtFrame, progress: Progress<'_>) -> Result<Value> {
        let (stop, selected) = (&at.stop, at.frame);
        let history = self.histories.borrow_mut().at(stop);
        let call = match stop.in_focus(selected).await {
            Ok(call) => call,
            Err(_) => stop.top_call(selected.thread).await?,
        };
        Ok(match (panel, call.thread.wave()) {
            (Panel::Focus, wave) => json!(FocusPanel {
                focus: match wave {
                    Some(wave) => Some(focus::focus(stop, wave, call).await?),
                    None => None,
                },
                finding: self.finding(stop).await?,
                ignorable_signal: self.engine.targets.ignorable_signal(at.target, stop),
                memory_scope: wave.map(|_| stop.debugger.words().local_memory),
            }),
            (Panel::Lines, Some(wave)) => {
                let line = |focus::Line { location, lanes, text }| {
                    Some(LanesOnLine {
                        place: self.place(&location)?,
                        has_focus: lanes.contains(&call.lane),
                        text,
                        lanes,
                    })
                };
                let lines: Vec<_> = focus::lines(stop, wave, call).await?.into_iter().filter_map(line).collect();
                json!({"lines": lines, "faults": Vec::from_iter(self.fault_on_line(stop, call).await?)})
            }
            (Panel::Lines, None) => {
                json!({"lines": [], "faults": Vec::from_iter(self.fault_on_line(stop, call).await?)})
            }
            (Panel::Lanes(wanted), Some(wave)) => {
                json!(lanes::panel(self.style(None).viewer(stop), wave, call, &wanted, &history).await?)
            }
            (Panel::Lanes(_), None) if stop.info.orphan().is_some() && call.thread == stop.info.thread => {
                fail!(
                    "The {} that faulted had ended, so its lanes are gone. The fault's message says how to keep them.",
                    stop.debugger.words().wave
                )
            }
            (Panel::Lanes(_), None) => {
                fail!(
                    "This is a host thread, which has no lanes. Select a {} in Call Stack.",
                    stop.debugger.words().wave
                )
            }
            (Panel::Memory(wanted), _) => json!(memory::panel(stop, call, &wanted).await?),
            (Panel::HeatMap(wanted), _) => {
                let (sources, cache) = (&self.engine.targets.sources(), &self.heat_map);
                json!(heat_map::Reader { stop, sources, cache, progress }.panel(call, &wanted).await?)
            }
            (Panel::Dispatch, _) => json!(dispatch::panel(stop, call.thread).await?),
        })
    }

    /// The fault of the selected thread.
    async fn fault_on_line(&self, stop: &Stop, call: FrameRef) -> Result<Option<FaultOnLine>> {
        let (StopReason::Fault(fault), true) = (&stop.info.reason, call.thread == stop.info.thread) else {
            return Ok(None);
        };
        let stack = stop.stack(call.thread, stop.first_lane(call.thread).await?).await?;
        let place = self.place(&users_frame::innermost(&stack).unwrap_or(&stack[0]).location);
        let Some(place) = place else { return Ok(None) };
        Ok(Some(FaultOnLine { place, text: Box::pin(fault::explain(stop, fault)).await }))
    }

    /// The sanitizer's finding that the program has stopped at.
    async fn finding(&self, stop: &Stop) -> Result<Option<FindingAtStop>> {
        let StopReason::Fault(fault) = &stop.info.reason else { return Ok(None) };
        if !fault.is_finding {
            return Ok(None);
        }
        let stack = stop.stack(stop.info.thread, stop.first_lane(stop.info.thread).await?).await?;
        let place = self.place(&stack[0].location);
        Ok(Some(FindingAtStop { kind: fault.name.clone(), message: fault.meaning.clone(), place }))
    }

    fn place(&self, location: &Location) -> Option<Place> {
        Some(Place { path: self.source(location.file.as_deref()?)?.path, line: location.line? })
    }
}
