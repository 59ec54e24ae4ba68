//! Tells the editor what a target has done.

use super::Session;
use super::handles::TargetIndex;
use crate::launch::{Launched, Terminal};
use crate::model::{StopReason, ThreadKey};
use crate::stop::Stop;
use crate::target::Notification;
use crate::{console, view};
use serde_json::{Value, json};
use std::rc::Rc;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::spawn_local;

impl Session {
    pub(super) fn relay(
        self: &Rc<Self>,
        index: TargetIndex,
        launched: Rc<Launched>,
        mut notifications: UnboundedReceiver<Notification>,
    ) {
        if let Some(config) = self.life.config.borrow().as_ref() {
            let is_local = config.is_local() && launched.rank.as_ref().is_none_or(|rank| rank.host.is_none());
            let options = crate::jit_hooks::Options {
                mode: config.runtime_sources,
                directory: is_local.then(|| config.directory()),
                users_variables: launched.variable_names.clone(),
            };
            crate::jit_hooks::install(&launched.target, options);
        }
        let output = launched.terminal.clone().map(|terminal| spawn_local(self.clone().relay_output(terminal)));
        let session = self.clone();
        spawn_local(async move {
            while let Some(Some(notification)) = launched.closed.run_until_cancelled(notifications.recv()).await {
                session.announce(index, &launched, notification).await;
            }
            output.iter().for_each(|output| output.abort());
        });
    }

    pub(super) async fn relay_output(self: Rc<Self>, terminal: Rc<Terminal>) {
        while let Some(text) = terminal.read().await {
            self.peer.output("stdout", &text);
            // A program that floods is slowed to the editor's pace.
            self.peer.flush().await;
        }
    }

    async fn announce(&self, index: TargetIndex, launched: &Launched, notification: Notification) {
        let terminal = launched.terminal.as_deref();
        // A restart may have come while this waited for the turn.
        let job = || self.job().filter(|_| !launched.closed.is_cancelled());
        match notification {
            Notification::Message(text) | Notification::ThreadListAdvice(text) => {
                self.peer.output("console", &self.about(index, &text))
            }
            Notification::FailedCall(call) => self.peer.output("console", &self.about(index, &call.warning)),
            Notification::ProgramOutput(text) => self.peer.output("stdout", &text),
            Notification::Started(pid) => self.announce_process(pid, launched.rank.as_ref()),
            Notification::Breakpoint(id, status) => {
                let _turn = self.turn.lock().await;
                self.breakpoint_changed(id, &status);
            }
            Notification::Continued => {
                let _turn = self.turn.lock().await;
                self.handles.borrow_mut().forget_stop(index);
                self.continued().into_iter().for_each(|(name, body)| self.peer.event(name, body));
            }
            Notification::Stopped(stop) => {
                let body = self.describe_stop(index, &stop).await;
                let _turn = self.turn.lock().await;
                terminal.and_then(Terminal::read_now).iter().for_each(|text| self.peer.output("stdout", text));
                self.flush_job_output();
                if let Some(running) = job()
                    && !self.admit_stop(&running.ranks, index, &stop).await
                {
                    return;
                }
                if !stop.over.is_cancelled() {
                    self.handles.borrow_mut().forget_stop(index);
                    self.stop_events(body).into_iter().for_each(|(name, body)| self.peer.event(name, body));
                }
            }
            Notification::Ended(code) if launched.rank.is_some() => {
                let _turn = self.turn.lock().await;
                job().iter().for_each(|running| self.rank_ended(running, index, code));
            }
            Notification::Ended(code) => {
                futures_util::future::OptionFuture::from(terminal.map(Terminal::settle)).await;
                let _turn = self.turn.lock().await;
                terminal
                    .map(Terminal::read_rest)
                    .iter()
                    .filter(|text| !text.is_empty())
                    .for_each(|text| self.peer.output("stdout", text));
                if self.all_targets().iter().all(|(_, target)| target.has_ended()) {
                    code.iter().for_each(|code| self.peer.event("exited", json!({"exitCode": code})));
                    self.peer.event("terminated", Value::Null);
                }
            }
        }
    }

    /// The events that make the editor show a stop.
    pub(super) fn stop_events(&self, body: Value) -> Vec<(&'static str, Value)> {
        let said =
            body["description"].as_str().map(|text| json!({"category": "console", "output": format!("{text}\n")}));
        self.shown_thread.set(body["threadId"].as_i64());
        let count = if !self.has_shown_a_stop.replace(true) && self.editor.get().is_helix { 2 } else { 1 };
        said.map(|said| ("output", said)).into_iter().chain(vec![("stopped", body); count]).collect()
    }

    /// The body of a `stopped` event for the thread in focus.
    pub(super) async fn describe_stop(&self, index: TargetIndex, stop: &Stop) -> Value {
        let mut body = match &stop.info.reason {
            _ if stop.has_focus_moved().await => {
                json!({"reason": "focus", "description": console::describe_focus(stop).await})
            }
            StopReason::Breakpoint { .. } => {
                let (reason, change) = (
                    self.breakpoints.borrow().reason(stop.breakpoint),
                    stop.info.change.as_ref().map(|change| format!("The watched value {change}.")),
                );
                json!({"reason": reason, "hitBreakpointIds": stop.breakpoint.map(|id| [id]), "description": change})
            }
            StopReason::Goto => json!({"reason": "goto"}),
            StopReason::Step => json!({"reason": "step"}),
            StopReason::Pause => json!({"reason": "pause"}),
            StopReason::Entry => json!({"reason": "entry"}),
            StopReason::Fault(fault) => {
                let explanation = view::fault::explain(stop, fault).await;
                json!({"reason": "exception", "description": explanation, "text": fault.name})
            }
        };
        if let Some(rank) = self.rank_of(index).filter(|_| body["reason"] != "step") {
            body["description"] = match body["description"].as_str() {
                Some(text) => self.about(index, text),
                None => format!("Stopped in rank {rank} ({})", body["reason"].as_str().unwrap_or_default()),
            }
            .into();
        }
        body["threadId"] = self.handles.borrow_mut().thread_id(index, stop.focus()).into();
        if !self.editor.get().is_helix {
            body["allThreadsStopped"] = true.into();
        } else if body["reason"] == "breakpoint" && body["description"].is_null() {
            // Helix names a thread only by its id.
            body["description"] = console::describe_focus(stop).await.map(|focus| format!("in {focus}")).into();
        }
        body
    }

    pub(super) fn continued(&self) -> Option<(&'static str, Value)> {
        Some(("continued", json!({"threadId": self.shown_thread.take()?, "allThreadsContinued": true})))
    }

    /// The events that make the editor show the focus anew. `selected` is the thread that it shows now.
    pub(super) async fn redraw(
        &self,
        index: TargetIndex,
        stop: &Stop,
        selected: Option<ThreadKey>,
    ) -> Vec<(&'static str, Value)> {
        let body = self.describe_stop(index, stop).await;
        let thread = body["threadId"].as_i64();
        let is_same_thread = self.shown_thread.get() == thread;
        if is_same_thread && self.editor.get().supports_invalidated {
            return vec![("invalidated", json!({"areas": ["all"]}))];
        }
        // Unless told that the thread it shows has gone on, Helix stays where it is, and Neovim resumes the new one.
        let is_helix = self.editor.get().is_helix;
        if let Some(selected) = selected.filter(|_| is_helix) {
            self.shown_thread.set(Some(self.handles.borrow_mut().thread_id(index, selected)));
        }
        let continued = if is_same_thread && !is_helix { None } else { self.continued() };
        self.shown_thread.set(thread);
        continued.into_iter().chain([("stopped", body)]).collect()
    }

    /// One value can show in many rows.
    pub(super) fn values_changed(&self) -> Vec<(&'static str, Value)> {
        self.editor
            .get()
            .supports_invalidated
            .then(|| ("invalidated", json!({"areas": ["variables"]})))
            .into_iter()
            .collect()
    }
}
