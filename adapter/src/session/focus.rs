//! A move of the focus that keeps the user's place: the frame that they have selected, and the fault's verdict.

use super::protocol::Event;
use super::{Answer, Session};
use crate::Result;
use crate::console::Focus;
use crate::diagnose::fault::{self, Involvement};
use crate::engine::{SelectedFrame, StopReport};
use crate::stop::{FrameRef, Stop};
use std::cell::RefCell;
use std::rc::{Rc, Weak};

/// The call that was selected when the focus went to another lane, as that lane has it.
#[derive(Default)]
pub struct KeptCall(RefCell<(Weak<Stop>, Option<FrameRef>)>);

impl KeptCall {
    /// An editor cannot be told which frame to select, but it passes over those that are marked as subtle.
    pub fn is_caller_of(&self, stop: &Rc<Stop>, call: FrameRef) -> bool {
        self.at(stop)
            .is_some_and(|kept| (kept.thread, kept.lane) == (call.thread, call.lane) && call.index < kept.index)
    }

    fn at(&self, stop: &Rc<Stop>) -> Option<FrameRef> {
        let (whose, call) = &*self.0.borrow();
        call.filter(|_| whose.as_ptr() == Rc::as_ptr(stop))
    }
}

impl Session {
    /// The events that show a new focus. `selected` is the frame that the editor shows now.
    pub(super) async fn show_focus(&self, report: &StopReport, selected: Option<SelectedFrame>) -> Vec<Event> {
        let stop = &report.stop;
        let in_same_wave = selected
            .filter(|selected| selected.target == report.target && selected.frame.thread == report.thread)
            .map(|selected| selected.frame)
            .filter(|call| call.thread.wave().is_some());
        let mut kept = None;
        if let (Some(call), Some(new_values)) = (in_same_wave, self.client.invalidated("variables")) {
            // A frame's scopes follow the focused lane, so the editor can keep its frames.
            if has_stack_of_focus(stop, call).await.unwrap_or(false) {
                return vec![new_values];
            }
            let is_chosen = call.index > stop.library_depth(call).await.unwrap_or(0);
            if is_chosen || self.kept_call.at(stop) == Some(call) {
                kept = stop.in_focus(call).await.ok();
            }
        }
        self.kept_call.0.replace((Rc::downgrade(stop), kept));
        self.client.redraw(report, selected)
    }

    pub(super) async fn focus_thread(&self, thread_id: i64) -> Result<Answer> {
        let (target, thread) = self.client.handles.thread(thread_id)?;
        let report = self.engine.focus_thread(target, thread).await?;
        Ok(Answer::default().then(self.show_focus(&report, None).await))
    }

    /// An editor that redraws with no new stop puts a fault's explanation under the focused lane's line.
    pub(super) async fn in_view_of_focus(&self, stop: &Stop, explanation: String) -> String {
        let has_moved = self.client.editor().supports_invalidated && stop.has_focus_moved().await;
        let Some(focus) = (if has_moved { Focus::of(stop).await } else { None }) else { return explanation };
        let heading = match Box::pin(fault::involvement_of_focus(stop)).await {
            Some(Involvement::Guilty) => "The focus is on a lane that faulted:",
            Some(Involvement::Suspect) => "The focus is on a suspect:",
            Some(Involvement::Present) => "The focus is on another lane that was active at the fault:",
            None => "The focus has left the fault, for",
        };
        format!("{heading} {}.\n{explanation}", focus.text(None))
    }
}

async fn has_stack_of_focus(stop: &Stop, call: FrameRef) -> Result<bool> {
    let focused = stop.focused_lane(call.thread).await?;
    Ok(stop.stack(call.thread, call.lane).await? == stop.stack(call.thread, focused).await?)
}
