//! A sanitizer's log in DAP's terms: a thread for each finding, its stacks as frames, and its facts as variables.

use super::protocol::{EvaluateArguments, EvaluateContext, Request, StackFrame, StackTrace, StepKind};
use super::stack::positive;
use super::{Answer, Session};
use crate::Result;
use crate::engine::{Direction, LogBrowser};
use crate::sanitizer::facts::{self, Entry, Table};
use dap::requests::StackTraceArguments;
use dap::types::{Scope, StackFramePresentationhint, Thread, Variable};
use gpusan_reports::render::printable;
use gpusan_reports::{Finding, Frame};
use serde_json::json;

/// A finding's frames and tables are numbered from its thread's id times this. It has fewer of either.
const IDS_PER_THREAD: i64 = 10_000;

/// A thread's id is its finding's number.
fn number(thread_id: i64) -> usize {
    usize::try_from(thread_id).unwrap_or(0)
}

impl Session {
    /// `None` if the request is not about the log.
    pub(super) fn answer_from_log(&self, log: &LogBrowser, request: &Request) -> Option<Result<Answer>> {
        let go = |from, direction| log.go(from, direction).map(|position| self.client.show_log_position(position));
        Some(match request {
            Request::Continue { thread_id } => go(thread_id.map_or(log.current(), number), Direction::Onward)
                .map(|events| Answer::from(json!({"allThreadsContinued": true})).then(events)),
            Request::Step(kind, arguments) => {
                let direction = if matches!(kind, StepKind::Out) { Direction::Previous } else { Direction::Next };
                go(number(arguments.thread_id), direction).map(|events| Answer::default().then(events))
            }
            Request::Threads => Ok(threads(log)),
            Request::StackTrace(arguments) => self.logged_stack(log, arguments),
            Request::Scopes(arguments) => self.logged_scopes(log, arguments.frame_id / IDS_PER_THREAD),
            Request::Variables(arguments) => self.logged_facts(log, arguments.variables_reference),
            Request::Evaluate(arguments) => {
                self.answer_evaluation(arguments, fact(log, arguments).map(|value| (value.into(), Vec::new())))
            }
            Request::ExceptionInfo(arguments) => log.finding(number(arguments.thread_id)).map(|finding| {
                json!({"exceptionId": finding.kind, "description": facts::describe(finding), "breakMode": "always"})
                    .into()
            }),
            Request::Pause { .. } | Request::SetVariable(_) | Request::ReadMemory(_) => {
                Err(error!("This is a sanitizer's log: no program is running"))
            }
            Request::Panel { .. } => Err(error!("This is a sanitizer's log, which holds no values.")),
            _ => return None,
        })
    }

    fn logged_scopes(&self, log: &LogBrowser, thread_id: i64) -> Result<Answer> {
        let scope =
            |(table, id): (&Table, i64)| Scope { name: table.name.into(), variables_reference: id, ..Scope::default() };
        Ok(self.answer_scopes(log.tables(number(thread_id))?.iter().zip(thread_id * IDS_PER_THREAD..).map(scope)))
    }

    fn logged_facts(&self, log: &LogBrowser, id: i64) -> Result<Answer> {
        if let Some(rows) = self.helix.reply_rows(id) {
            return Ok(json!({"variables": rows}).into());
        }
        let table = log.tables(number(id / IDS_PER_THREAD))?.into_iter().nth(number(id % IDS_PER_THREAD));
        let rows = table.ok_or_else(|| error!("There is no variable {id}"))?.rows.into_iter();
        let variable =
            |(name, value): (String, String)| Variable { name, value: printable(&value), ..Variable::default() };
        Ok(json!({"variables": rows.map(variable).collect::<Vec<_>>()}).into())
    }

    fn logged_stack(&self, log: &LogBrowser, arguments: &StackTraceArguments) -> Result<Answer> {
        let entries = facts::entries(log.finding(number(arguments.thread_id))?);
        let numbered = entries.iter().zip(arguments.thread_id * IDS_PER_THREAD..);
        let page = numbered
            .skip(positive(arguments.start_frame).unwrap_or(0))
            .take(positive(arguments.levels).unwrap_or(usize::MAX));
        let frames = page.map(|(entry, id)| match entry {
            Entry::Frame(frame) => self.logged_frame(id, frame),
            Entry::Heading(text) => StackFrame::label(id, printable(&format!("[{text}]"))),
        });
        let trace = StackTrace { stack_frames: frames.collect(), total_frames: Some(entries.len()) };
        for remark in self.engine.targets.sources().take_remarks() {
            self.client.say(&printable(&remark));
        }
        Ok(Answer::new(trace))
    }

    /// A frame whose file is not here has no source for the editor to open, and says in its name where it is.
    fn logged_frame(&self, id: i64, frame: &Frame) -> StackFrame {
        let (editor, sources) = (self.client.editor(), self.engine.targets.sources());
        let file = frame.file.as_deref().filter(|file| frame.line.is_some() && sources.local_file(file).is_some());
        let source = file.and_then(|file| self.source(file));
        let name = source.as_ref().and_then(|_| frame.function.clone().or_else(|| facts::place(frame)));
        let column = i64::from(frame.column.unwrap_or(1)) - 1 + editor.first_column();
        StackFrame {
            id,
            name: printable(&name.unwrap_or_else(|| frame.to_string())),
            line: frame.line.map_or(0, |line| editor.line_out(line)),
            column: if source.is_some() { column } else { 0 },
            presentation_hint: (source.is_none() || frame.is_library()).then_some(StackFramePresentationhint::Subtle),
            source,
            instruction_pointer_reference: None,
        }
    }
}

fn threads(log: &LogBrowser) -> Answer {
    let thread = |(finding, id): (&Finding, i64)| {
        let repeats = if finding.count > 1 { format!(" ×{}", finding.count) } else { String::new() };
        Thread { id, name: printable(&format!("{id}: {}{repeats}", facts::title(finding))) }
    };
    json!({"threads": log.findings().iter().zip(1..).map(thread).collect::<Vec<_>>()}).into()
}

fn fact(log: &LogBrowser, arguments: &EvaluateArguments) -> Result<String> {
    let tables = log.tables(arguments.frame_id.map_or(log.current(), |id| number(id / IDS_PER_THREAD)))?;
    // In the source, `size` is the program's variable and not the finding's fact.
    let own = tables.first().filter(|_| arguments.context != Some(EvaluateContext::Hover));
    match own.and_then(|table| table.rows.iter().find(|(name, _)| name == arguments.expression.trim())) {
        Some((_, value)) => Ok(printable(value)),
        None => fail!("A log holds no values. Add `program` to the configuration to stop at this finding."),
    }
}
