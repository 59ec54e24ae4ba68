//! Threads and their stacks.

use super::protocol::{StackFrame, StackTrace};
use super::{Answer, Session};
use crate::engine::TargetId;
use crate::model::frame::short_name;
use crate::model::{Frame, ThreadKey, ThreadName};
use crate::stop::{FrameRef, Stop};
use crate::{Error, Result};
use dap::requests::{ExceptionInfoArguments, StackTraceArguments};
use dap::types::{StackFramePresentationhint, Thread};
use serde_json::json;
use std::rc::Rc;

/// The limit for an editor that asks for the whole of a runaway recursion.
const MAX_FRAMES: usize = 1000;

/// A request's start or count. Zero and an absent one mean the default.
pub fn positive(number: Option<i64>) -> Option<usize> {
    usize::try_from(number?).ok().filter(|number| *number > 0)
}

impl Session {
    pub(super) async fn threads(&self) -> Result<Answer> {
        let thread = |(target, key, name): (TargetId, ThreadKey, ThreadName)| Thread {
            id: self.client.handles.thread_id(target, key),
            name: name.text(self.engine.targets.rank(target)),
        };
        let threads: Vec<_> = self.engine.threads().await?.into_iter().map(thread).collect();
        Ok(json!({"threads": threads}).into())
    }

    /// Succeeds for any thread that was ever listed, since Helix crashes otherwise.
    pub(super) async fn stack_trace(&self, arguments: StackTraceArguments) -> Result<Answer> {
        let (target, thread) = self.client.handles.thread(arguments.thread_id)?;
        let start = positive(arguments.start_frame).unwrap_or(0);
        // dape asks for one frame, and which frames to skip shows only in the whole stack.
        let levels =
            positive(arguments.levels).filter(|_| !self.client.editor().is_dape).unwrap_or(MAX_FRAMES).min(MAX_FRAMES);
        let trace = match self.engine.stack(target, thread, start..start.saturating_add(levels)).await {
            Ok(page) => {
                if start == 0 && thread == page.stop.info.thread && !self.client.editor().is_helix {
                    self.engine.read_ahead(target, &page.stop);
                }
                let library_depth = match page.frames.first() {
                    Some((call, _)) => page.stop.library_depth(*call).await.unwrap_or(0),
                    None => 0,
                };
                let shown = |(index, (call, frame)): (usize, &(FrameRef, Frame))| {
                    let mut shown = self.present_frame(target, &page.stop, *call, frame);
                    if page.python.contains(&index) {
                        shown.id = self.client.handles.python_frame_id(target, &page.stop, *call);
                        shown.instruction_pointer_reference = None;
                    }
                    if call.index < library_depth || self.kept_call.is_caller_of(&page.stop, *call) {
                        shown.presentation_hint = Some(StackFramePresentationhint::Subtle);
                    }
                    shown
                };
                let is_whole = start == 0 && page.total == Some(page.frames.len());
                let own = page.frames.get(library_depth).filter(|_| is_whole && self.client.editor().opens_first_frame);
                // A library's calls that are inlined into the user's frame would keep such an editor from opening it.
                let skipped =
                    if own.is_some_and(|(_, own)| own.level == page.frames[0].1.level) { library_depth } else { 0 };
                let mut stack_frames: Vec<_> = (start..).zip(&page.frames).skip(skipped).map(shown).collect();
                Box::pin(self.explain_missing_sources(&page, &mut stack_frames)).await;
                StackTrace { stack_frames, total_frames: page.total.map(|total| total - skipped) }
            }
            Err(cause) if cause != Error::Cancelled && start == 0 => {
                StackTrace { stack_frames: vec![StackFrame::label(0, format!("<{cause}>"))], total_frames: Some(1) }
            }
            Err(_) => StackTrace::default(),
        };
        for remark in self.engine.targets.sources().take_remarks() {
            self.client.say(&remark);
        }
        Ok(Answer::new(trace))
    }

    /// `until` stops on the statement that it has found, though the thread has come to the start of the next.
    fn present_frame(&self, target: TargetId, stop: &Rc<Stop>, call: FrameRef, frame: &Frame) -> StackFrame {
        let finished = self.engine.recording(target).ok().and_then(|recording| recording.finished(stop, call));
        let Some(location) = finished else { return self.stack_frame(target, stop, call, frame) };
        let shown = self.stack_frame(target, stop, call, &Frame { location, ..*frame });
        StackFrame { name: format!("{} [this line has run]", shown.name), ..shown }
    }

    pub(super) fn stack_frame(&self, target: TargetId, stop: &Stop, call: FrameRef, frame: &Frame) -> StackFrame {
        let (handles, editor) = (&self.client.handles, self.client.editor());
        // An address is disassembled for the focus, which must be on the same kind of processor.
        let owner = match stop.focus().wave().is_some() == call.thread.wave().is_some() {
            true => String::new(),
            false => format!("@{}.{}", handles.thread_id(target, call.thread), call.lane),
        };
        let place = frame.location.line.and_then(|line| Some((self.source(frame.location.file.as_deref()?)?, line)));
        StackFrame {
            id: handles.frame_id(target, stop, call),
            name: frame
                .location
                .function
                .as_deref()
                .map_or_else(|| format!("{:#x}", frame.pc), |name| short_name(name).into()),
            line: place.as_ref().map_or(0, |(_, line)| editor.line_out(*line)),
            column: if place.is_some() { editor.first_column() } else { 0 },
            instruction_pointer_reference: Some(format!("{:#x}{owner}", frame.pc)),
            presentation_hint: place.is_none().then_some(StackFramePresentationhint::Subtle),
            source: place.map(|(source, _)| source),
        }
    }

    pub(super) async fn exception_info(&self, arguments: ExceptionInfoArguments) -> Result<Answer> {
        let (target, _) = self.client.handles.thread(arguments.thread_id)?;
        let stop = self.engine.targets.stop(target)?;
        let (name, explanation) = self.engine.explain_fault(target).await?;
        let description = self.in_view_of_focus(&stop, explanation).await;
        Ok(json!({"exceptionId": name, "description": description, "breakMode": "always"}).into())
    }
}
