//! Threads and their stacks.

use super::handles::TargetIndex;
use super::{Answer, Session, during};
use crate::model::frame::base_name;
use crate::model::{Frame, StopReason, ThreadKey, ThreadName};
use crate::stop::FrameRef;
use crate::{Error, Result, console, view};
use dap::requests::{ExceptionInfoArguments, StackTraceArguments};
use dap::types::{PresentationHint, Source, StackFrame, StackFramePresentationhint, Thread};
use serde_json::json;

/// For an editor that asks for the whole of a runaway recursion.
const MAX_FRAMES: usize = 1000;

impl Session {
    pub(super) async fn threads(&self) -> Result<Answer> {
        let mut threads = Vec::new();
        for (index, target) in self.all_targets() {
            let at_stop = match target.stop() {
                Ok(stop) => Some(during(&stop, stop.threads()).await)
                    .filter(|listed| *listed != Err(Error::Cancelled))
                    .transpose()?,
                Err(_) => None,
            };
            let listed = at_stop.unwrap_or_else(|| {
                target
                    .running_threads()
                    .into_iter()
                    .map(|host| (ThreadKey::Host(host.number), ThreadName::Host(host.name)))
                    .collect()
            });
            threads.extend(listed.into_iter().map(|(key, name)| (index, key, name)));
        }
        let shown = self.shown_target();
        threads.sort_by_key(|(index, key, _)| (key.wave().is_none(), Some(*index) != shown));
        let thread = |(index, key, name): (TargetIndex, ThreadKey, ThreadName)| Thread {
            id: self.handles.borrow_mut().thread_id(index, key),
            name: name.text(self.rank_of(index)),
        };
        let threads: Vec<_> = threads.into_iter().map(thread).collect();
        Ok(json!({"threads": threads}).into())
    }

    /// Succeeds for any thread that was ever listed, since Helix crashes otherwise.
    pub(super) async fn stack_trace(&self, arguments: StackTraceArguments) -> Result<Answer> {
        let (index, thread) = self.handles.borrow().thread(arguments.thread_id)?;
        let count = |number: Option<i64>| usize::try_from(number.unwrap_or(0)).unwrap_or(0);
        let (start, levels) = (
            count(arguments.start_frame),
            Some(count(arguments.levels)).filter(|levels| *levels > 0).unwrap_or(MAX_FRAMES),
        );
        self.look_at(index).await;
        let calls = match self.target(index)?.stop() {
            Ok(stop) => during(&stop, stop.calls(thread, start..start.saturating_add(levels.min(MAX_FRAMES)))).await,
            Err(_) => Err(Error::Cancelled),
        };
        let (frames, total) = match calls {
            Ok((calls, total)) => {
                let files = calls.iter().filter_map(|(_, frame)| frame.location.file.as_deref());
                let debugger = self.target(index)?.debugger.clone();
                self.sources().fetch(files, async |file, limit| debugger.read_remote_file(file, limit).await).await;
                let frames = calls.iter().map(|(call, frame)| self.stack_frame(index, *call, frame));
                (frames.collect(), total)
            }
            Err(cause) if cause != Error::Cancelled && start == 0 => (
                vec![StackFrame {
                    name: format!("<{cause}>"),
                    presentation_hint: Some(StackFramePresentationhint::Label),
                    ..StackFrame::default()
                }],
                Some(1),
            ),
            Err(_) => (Vec::new(), None),
        };
        self.sources().take_remarks().iter().for_each(|remark| self.peer.output("console", &format!("{remark}\n")));
        Ok(json!({"stackFrames": frames, "totalFrames": total}).into())
    }

    fn stack_frame(&self, index: TargetIndex, call: FrameRef, frame: &Frame) -> StackFrame {
        let id = self.handles.borrow_mut().frame_id(index, call);
        // An address is disassembled for the focus, which must be on the same kind of processor.
        let is_like_focus = self
            .target(index)
            .and_then(|target| target.stop())
            .is_ok_and(|stop| stop.focus().wave().is_some() == call.thread.wave().is_some());
        let owner = if is_like_focus {
            String::new()
        } else {
            format!("@{}.{}", self.handles.borrow_mut().thread_id(index, call.thread), call.lane)
        };
        let editor = self.editor.get();
        let place = frame.location.line.and_then(|line| Some((self.source(frame.location.file.as_deref()?)?, line)));
        StackFrame {
            id,
            name: frame.location.function.clone().unwrap_or_else(|| format!("{:#x}", frame.pc)),
            line: place.as_ref().map_or(0, |(_, line)| editor.line_out(*line)),
            column: if place.is_some() { editor.first_column() } else { 0 },
            instruction_pointer_reference: Some(format!("{:#x}{owner}", frame.pc)),
            presentation_hint: place.is_none().then_some(StackFramePresentationhint::Subtle),
            source: place.map(|(source, _)| source),
            ..StackFrame::default()
        }
    }

    /// `None` for a relative path, as system libraries have: an editor would open an empty file of that name.
    pub(super) fn source(&self, file: &str) -> Option<Source> {
        let resolved = Some(self.sources().for_editor(file)).filter(|resolved| resolved.path.is_absolute())?;
        Some(Source {
            name: Some(base_name(file).into()),
            path: Some(resolved.path.to_string_lossy().into_owned()),
            presentation_hint: (!resolved.exists).then_some(PresentationHint::DeEmphasize),
            ..Source::default()
        })
    }

    pub(super) async fn exception_info(&self, arguments: ExceptionInfoArguments) -> Result<Answer> {
        let (index, _) = self.handles.borrow().thread(arguments.thread_id)?;
        let stop = self.target(index)?.stop()?;
        self.job().iter().for_each(|running| running.ranks.mark_seen(index, &stop));
        let StopReason::Fault(fault) = &stop.info.reason else { fail!("The program did not stop at a fault") };
        let mut description = view::fault::explain(&stop, fault).await;
        // An editor that redraws with no new stop puts this under the focused lane's line, as if that had faulted.
        if self.editor.get().supports_invalidated
            && stop.has_focus_moved().await
            && let Some(focus) = console::describe_focus(&stop).await
        {
            description = format!("The focus has left the fault, for {focus}.\n{description}");
        }
        Ok(json!({"exceptionId": fault.name, "description": description, "breakMode": "always"}).into())
    }
}
