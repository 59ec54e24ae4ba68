//! The custom requests behind the VS Code extension's pictures. They only read.

mod findings;

use super::{Answer, Session, during};
use crate::Result;
use crate::debugger::Debugger;
use crate::model::{Location, StopReason};
use crate::stop::{FrameRef, Stop};
use crate::view::panels::history::History;
use crate::view::panels::{dispatch, focus, lanes, memory};
use crate::wire::Request;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::rc::{Rc, Weak};

pub(super) const PREFIX: &str = "gpusan";

/// One for each debugger, so that a restart begins anew.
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
    pub(super) async fn panel(&self, request: &Request) -> Result<Answer> {
        match request.command.as_str() {
            "gpusan/findings" => findings::read(request.arguments()?).await.map(Answer::from),
            "gpusan/focus" | "gpusan/lines" | "gpusan/lanes" | "gpusan/memory" | "gpusan/dispatch" => {
                if self.sanitizing.browser.borrow().is_some() {
                    fail!("This is a sanitizer's log, which holds no values.");
                }
                let (index, stop, call) = self.selected(request.raw_arguments["frameId"].as_i64()).await?;
                let mut panel = during(&stop, Box::pin(self.panel_of(&stop, call, request))).await?;
                panel["rank"] = self.rank_of(index).into();
                Ok(panel.into())
            }
            other => fail!("The request `{other}` is not supported"),
        }
    }

    async fn panel_of(&self, stop: &Rc<Stop>, selected: FrameRef, request: &Request) -> Result<Value> {
        let history = self.histories.borrow_mut().at(stop);
        let call = match stop.in_focus(selected).await {
            Ok(call) => call,
            Err(_) => stop.top_call(selected.thread).await?,
        };
        let word = stop.debugger.words().wave;
        Ok(match (request.command.as_str(), call.thread.wave()) {
            ("gpusan/focus", Some(wave)) => {
                json!({"focus": focus::focus(stop, wave, call).await?, "finding": self.finding(stop).await?})
            }
            ("gpusan/focus", None) => json!({"finding": self.finding(stop).await?}),
            ("gpusan/lines", Some(wave)) => {
                let line = |line: focus::Line| {
                    let mut place = self.place(&line.location)?;
                    (place["has_focus"], place["text"]) = (line.lanes.contains(&call.lane).into(), line.text.into());
                    place["lanes"] = line.lanes.into();
                    Some(place)
                };
                json!({"lines": focus::lines(stop, wave, call).await?.into_iter().filter_map(line).collect::<Vec<_>>()})
            }
            ("gpusan/lines", None) => json!({"lines": []}),
            ("gpusan/lanes", Some(wave)) => {
                json!(lanes::panel(stop, wave, call, &request.arguments()?, &history).await?)
            }
            ("gpusan/lanes", None) => {
                fail!("This is a host thread, which has no lanes. Select a {word} in Call Stack.")
            }
            ("gpusan/memory", _) => json!(memory::panel(stop, call, &request.arguments()?).await?),
            _ => json!(dispatch::panel(stop, call.thread).await?),
        })
    }

    /// The sanitizer's finding that the program has stopped at.
    async fn finding(&self, stop: &Stop) -> Result<Option<Value>> {
        let StopReason::Fault(fault) = &stop.info.reason else { return Ok(None) };
        if !fault.is_finding {
            return Ok(None);
        }
        let stack = stop.stack(stop.info.thread, stop.first_lane(stop.info.thread).await?).await?;
        Ok(Some(json!({"kind": fault.name, "message": fault.meaning, "place": self.place(&stack[0].location)})))
    }

    /// Lines count from 1, whatever the editor has asked for.
    fn place(&self, location: &Location) -> Option<Value> {
        Some(json!({"path": self.source(location.file.as_deref()?)?.path?, "line": location.line?}))
    }
}
