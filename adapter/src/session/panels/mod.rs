//! The custom requests behind the VS Code extension's panels. They only read.

mod findings;

pub(super) use findings::findings;

use super::protocol::Panel;
use super::{Answer, Session};
use crate::Result;
use crate::debugger::Debugger;
use crate::model::{Location, StopReason};
use crate::stop::{FrameRef, Stop};
use crate::view::panels::history::History;
use crate::view::panels::{dispatch, focus, lanes, memory};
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
struct FocusPanel {
    #[serde(skip_serializing_if = "Option::is_none")]
    focus: Option<focus::Focus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    finding: Option<FindingAtStop>,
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
    pub(super) async fn panel(&self, panel: Panel, frame_id: Option<i64>) -> Result<Answer> {
        let at = self.at_frame(frame_id).await?;
        let mut body = at.stop.while_current(Box::pin(self.read_panel(panel, &at.stop, at.frame))).await?;
        if let Some(rank) = self.engine.targets.rank(at.target) {
            body["rank"] = rank.into();
        }
        Ok(body.into())
    }

    async fn read_panel(&self, panel: Panel, stop: &Rc<Stop>, selected: FrameRef) -> Result<Value> {
        let history = self.histories.borrow_mut().at(stop);
        let call = match stop.in_focus(selected).await {
            Ok(call) => call,
            Err(_) => stop.top_call(selected.thread).await?,
        };
        Ok(match (panel, call.thread.wave()) {
            (Panel::Focus, Some(wave)) => {
                json!(FocusPanel {
                    focus: Some(focus::focus(stop, wave, call).await?),
                    finding: self.finding(stop).await?
                })
            }
            (Panel::Focus, None) => json!(FocusPanel { focus: None, finding: self.finding(stop).await? }),
            (Panel::Lines, Some(wave)) => {
                let line = |focus::Line { location, lanes, text }| {
                    Some(LanesOnLine {
                        place: self.place(&location)?,
                        has_focus: lanes.contains(&call.lane),
                        text,
                        lanes,
                    })
                };
                json!({"lines": focus::lines(stop, wave, call).await?.into_iter().filter_map(line).collect::<Vec<_>>()})
            }
            (Panel::Lines, None) => json!({"lines": []}),
            (Panel::Lanes(wanted), Some(wave)) => json!(lanes::panel(stop, wave, call, &wanted, &history).await?),
            (Panel::Lanes(_), None) => {
                fail!(
                    "This is a host thread, which has no lanes. Select a {} in Call Stack.",
                    stop.debugger.words().wave
                )
            }
            (Panel::Memory(wanted), _) => json!(memory::panel(stop, call, &wanted).await?),
            (Panel::Dispatch, _) => json!(dispatch::panel(stop, call.thread).await?),
        })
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
