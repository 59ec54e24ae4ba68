//! Step Back, and the requests that a recorded stop answers in place of the program.

use super::protocol::{EvaluateArguments, Evaluated, Event, Request, StackFrame, StackTrace, StepKind, Stopped};
use super::stack::positive;
use super::{Answer, Session};
use crate::Result;
use crate::console::Reply;
use crate::console::past::{self, PastLine};
use crate::engine::{Purpose, TargetId};
use crate::model::Frame;
use crate::recording::{Direction, NOT_RECORDED, Past};
use crate::stop::{FrameRef, Stop};
use crate::view;
use dap::requests::StackTraceArguments;
use dap::types::Thread;
use serde_json::json;
use std::rc::Rc;

/// A recorded stop, and the real one that its handles belong to.
pub(super) struct Shown {
    target: TargetId,
    stop: Rc<Stop>,
    past: Past,
}

impl Session {
    /// `None` while the user is in the present.
    pub(super) fn shown_past(&self) -> Option<Shown> {
        let target = self.engine.targets.shown()?;
        let stop = self.engine.targets.stop(target).ok()?;
        Some(Shown { target, past: self.engine.recording(target).ok()?.past(&stop)?, stop })
    }

    /// `None` if the request is not about any stop.
    pub(super) async fn answer_from_past(&self, shown: &Shown, request: &Request) -> Option<Result<Answer>> {
        let thread_id = self.client.handles.thread_id(shown.target, shown.past.moment.thread);
        Some(match request {
            Request::Continue { .. } => (self.travel(thread_id, Direction::ToPresent).await)
                .map(|answer| Answer { body: json!({"allThreadsContinued": true}), ..answer }),
            Request::Step(StepKind::Out, _) => self.travel(thread_id, Direction::Out).await,
            Request::Step(..) => self.travel(thread_id, Direction::Forward).await,
            Request::StepBack(direction, _) => self.travel(thread_id, *direction).await,
            Request::Threads => {
                let name = shown.past.moment.name.text(self.engine.targets.rank(shown.target));
                let name = format!("{name} [recorded, {}]", shown.past.distance());
                Ok(json!({"threads": [Thread { id: thread_id, name }]}).into())
            }
            Request::StackTrace(arguments) if arguments.thread_id == thread_id => {
                Ok(Answer::new(self.recorded_stack(shown, arguments)))
            }
            Request::StackTrace(_) => {
                let stack_frames = vec![StackFrame::label(0, format!("<{NOT_RECORDED}>"))];
                Ok(Answer::new(StackTrace { stack_frames, total_frames: Some(1) }))
            }
            Request::Scopes(arguments) => self.recorded_scopes(shown, arguments.frame_id),
            Request::Evaluate(arguments) | Request::Until(_, arguments) => {
                self.answer_evaluation(arguments, self.evaluate_in_past(shown, arguments).transpose()?)
            }
            Request::SetVariable(_) | Request::SetExpression(_) | Request::WriteMemory(_) | Request::Goto(_) => {
                Err(error!("This is a recorded stop, where nothing can be set. Continue returns to the present."))
            }
            Request::ReadMemory(_)
            | Request::Panel { .. }
            | Request::ExceptionInfo(_)
            | Request::DataBreakpointInfo(_)
            | Request::FocusThread(_) => {
                Err(error!("This is a recorded stop, and this was {NOT_RECORDED}. Continue returns to the present."))
            }
            _ => return None,
        })
    }

    pub(super) async fn travel(&self, thread_id: i64, direction: Direction) -> Result<Answer> {
        let (target, thread) = self.client.handles.thread(thread_id)?;
        let (stop, recording) = (self.engine.targets.get(target)?.movable_stop()?, self.engine.recording(target)?);
        let before = recording.past(&stop).map(|past| past.steps_back);
        recording.travel(&stop, thread, direction).await?;
        let (present, past) = (self.engine.present(target).await?, recording.past(&stop));
        self.client.handles.forget(target);
        let Some(past) = past else {
            let said = Event::console("Back in the present.");
            return Ok(Answer::default().then([said].into_iter().chain(self.client.show_stop(&present))));
        };
        let said = match before {
            None => Some("This is a recording: the program has not moved. Step forward or Continue to return."),
            Some(before) if before != past.steps_back => None,
            Some(_) if past.is_cut => Some("This is the oldest stop that the recording had room for."),
            Some(_) => Some("This is the first recorded stop."),
        };
        Ok(Answer::default().then(said.map(Event::console).into_iter().chain([self.stopped_in_past(target, &past)])))
    }

    fn stopped_in_past(&self, target: TargetId, past: &Past) -> Event {
        let thread_id = self.client.handles.thread_id(target, past.moment.thread);
        self.client.shown_thread.set(Some(thread_id));
        let text = format!("Recorded stop, {} of {}", past.distance(), past.count);
        let description = if self.client.editor().has_extension { "recording".into() } else { text.clone() };
        Event::Stopped(Stopped {
            reason: "step",
            thread_id,
            description: Some(description),
            text: Some(text),
            all_threads_stopped: !self.client.editor().is_helix,
            ..Stopped::default()
        })
    }

    fn recorded_stack(&self, Shown { target, stop, past }: &Shown, arguments: &StackTraceArguments) -> StackTrace {
        let shown = |(index, frame): (usize, &Frame)| {
            let call = FrameRef { thread: past.moment.thread, lane: past.lane, index };
            let shown = self.stack_frame(*target, stop, call, frame);
            StackFrame { name: format!("{} [recorded]", shown.name), ..shown }
        };
        let page = past.stack().iter().enumerate().skip(positive(arguments.start_frame).unwrap_or(0));
        let stack_frames = page.take(positive(arguments.levels).unwrap_or(usize::MAX)).map(shown).collect();
        StackTrace { stack_frames, total_frames: Some(past.stack().len()) }
    }

    fn recorded_scopes(&self, Shown { target, stop, past }: &Shown, frame_id: i64) -> Result<Answer> {
        let call = self.client.handles.frame(frame_id)?.frame;
        let recorded = |scope: view::Scope| view::Scope { node: past.scope(&scope, call.index), ..scope };
        Ok(self.show_scopes(*target, stop, view::scopes(stop, call).into_iter().map(recorded).collect()))
    }

    /// `None` for a console line that is not about any stop.
    fn evaluate_in_past(
        &self,
        shown: &Shown,
        arguments: &EvaluateArguments,
    ) -> Result<Option<(Evaluated, Vec<Event>)>> {
        let Shown { target, stop, past } = shown;
        let index =
            arguments.frame_id.map(|id| self.client.handles.frame(id)).transpose()?.map_or(0, |own| own.frame.index);
        let line = match arguments.purpose() {
            Some(purpose) => {
                let mut row = past.evaluate(index, &arguments.expression)?;
                row.remark.take_if(|_| purpose == Purpose::Clipboard);
                PastLine::Answered(Reply::Value(row).into())
            }
            None => past::interpret(past, index, &arguments.expression)?,
        };
        Ok(match line {
            PastLine::Timeless => None,
            PastLine::Answered(reply) => Some((self.evaluated(*target, *reply, arguments), Vec::new())),
            PastLine::Lane(lane) => {
                self.engine.recording(*target)?.focus_lane(stop, lane);
                let place = past.moment.stack(lane).map(|stack| format!(", at {}", stack[0].location));
                let text = format!("lane {lane} of the recording{}", place.unwrap_or_default());
                let redraw = match self.client.invalidated("all") {
                    _ if lane == past.lane => Vec::new(),
                    Some(invalidated) => vec![invalidated],
                    None => {
                        self.client.withdraw_stop().into_iter().chain([self.stopped_in_past(*target, past)]).collect()
                    }
                };
                Some((text.into(), redraw))
            }
        })
    }
}
