//! A sanitizer's log as a stopped program: a thread for each finding. There is no debugger behind it.

use super::{Answer, Session};
use crate::Result;
use crate::sanitizer::facts::{self, Entry, Table};
use crate::wire::Request;
use dap::requests::{EvaluateArguments, ScopesArguments, StackTraceArguments, VariablesArguments};
use dap::types::{Scope, StackFrame, StackFramePresentationhint, Thread, Variable};
use gpusan_reports::render::printable;
use gpusan_reports::{Finding, Frame, Report};
use serde_json::{Value, json};
use std::cell::Cell;
use std::rc::Rc;

/// A finding's frames and tables are numbered from its thread's id times this. It has fewer of either.
const IDS_PER_THREAD: i64 = 10_000;

pub struct Browser {
    report: Report,
    /// The thread of the last stop.
    current: Cell<i64>,
}

impl Browser {
    fn finding(&self, thread: i64) -> Result<&Finding> {
        let found = usize::try_from(thread).ok().and_then(|thread| self.report.findings.get(thread.checked_sub(1)?));
        found.ok_or_else(|| error!("There is no finding {thread}"))
    }

    fn tables(&self, thread: i64) -> Result<Vec<Table>> {
        Ok(facts::tables(&self.report, self.finding(thread)?))
    }

    fn threads(&self) -> Value {
        let thread = |(finding, id): (&Finding, i64)| {
            let repeats = if finding.count > 1 { format!(" ×{}", finding.count) } else { String::new() };
            Thread { id, name: printable(&format!("{id}: {}{repeats}", facts::title(finding))) }
        };
        json!({"threads": self.report.findings.iter().zip(1..).map(thread).collect::<Vec<_>>()})
    }

    fn scopes(&self, arguments: ScopesArguments) -> Result<Value> {
        let thread = arguments.frame_id / IDS_PER_THREAD;
        let scope =
            |(table, id): (&Table, i64)| Scope { name: table.name.into(), variables_reference: id, ..Scope::default() };
        Ok(json!({"scopes": self.tables(thread)?.iter().zip(thread * IDS_PER_THREAD..).map(scope).collect::<Vec<_>>()}))
    }

    fn variables(&self, arguments: VariablesArguments) -> Result<Value> {
        let id = arguments.variables_reference;
        let table = self.tables(id / IDS_PER_THREAD)?.into_iter().nth((id % IDS_PER_THREAD) as usize);
        let rows = table.ok_or_else(|| error!("There is no variable {id}"))?.rows.into_iter();
        let variable =
            |(name, value): (String, String)| Variable { name, value: printable(&value), ..Variable::default() };
        Ok(json!({"variables": rows.map(variable).collect::<Vec<_>>()}))
    }

    fn evaluate(&self, request: &Request) -> Result<Value> {
        let arguments: EvaluateArguments = request.arguments()?;
        let tables = self.tables(arguments.frame_id.map_or(self.current.get(), |id| id / IDS_PER_THREAD))?;
        // In the source, `size` is the program's variable and not the finding's fact.
        let mut facts =
            tables.iter().take(1).filter(|_| request.raw_arguments["context"] != "hover").flat_map(|table| &table.rows);
        match facts.find(|(name, _)| name == arguments.expression.trim()) {
            Some((_, value)) => Ok(json!({"result": printable(value), "variablesReference": 0})),
            None => fail!("A log holds no values. Add `program` to the configuration to stop at this finding."),
        }
    }
}

impl Session {
    /// From now on the log answers the editor's questions.
    pub(super) fn browse(&self, report: Report) -> Answer {
        let browser = Rc::new(Browser { report, current: Cell::new(1) });
        self.sanitizing.browser.replace(Some(browser.clone()));
        Answer { body: Value::Null, events: self.show_finding(&browser, 1) }
    }

    /// `None` if no log is being browsed, or the request is not about it.
    pub(super) fn answer_from_log(&self, request: &Request) -> Option<Result<Answer>> {
        let browser = self.sanitizing.browser.borrow().clone()?;
        let thread = request.raw_arguments["threadId"].as_i64().unwrap_or(browser.current.get());
        let body = match request.command.as_str() {
            command @ ("continue" | "next" | "stepIn" | "stepOut") => {
                return Some(self.leave_finding(&browser, thread, command));
            }
            "threads" => Ok(browser.threads()),
            "stackTrace" => request.arguments().and_then(|arguments| self.logged_stack(&browser, arguments)),
            "scopes" => request.arguments().and_then(|arguments| browser.scopes(arguments)),
            "variables" => request.arguments().and_then(|arguments| browser.variables(arguments)),
            "evaluate" => browser.evaluate(request),
            "exceptionInfo" => browser.finding(thread).map(|finding| {
                json!({"exceptionId": finding.kind, "description": facts::describe(finding), "breakMode": "always"})
            }),
            "pause" | "setVariable" | "readMemory" => Err(error!("This is a sanitizer's log: no program is running")),
            _ => return None,
        };
        Some(body.map(Answer::from))
    }

    fn leave_finding(&self, browser: &Browser, thread: i64, command: &str) -> Result<Answer> {
        browser.finding(thread)?;
        let next = if command == "stepOut" { thread - 1 } else { thread + 1 };
        if command != "continue" && browser.finding(next).is_err() {
            fail!("This is the log's {} finding", if next < thread { "first" } else { "last" });
        }
        let body = if command == "continue" { json!({"allThreadsContinued": true}) } else { Value::Null };
        Ok(Answer { body, events: self.show_finding(browser, next) })
    }

    /// The events that stop at a finding, or end the session if there is no such one.
    fn show_finding(&self, browser: &Browser, thread: i64) -> Vec<(&'static str, Value)> {
        let Ok(finding) = browser.finding(thread) else { return vec![("terminated", Value::Null)] };
        browser.current.set(thread);
        let message = facts::describe(finding);
        let mut body = json!({"reason": "exception", "description": message, "text": message, "threadId": thread});
        let is_helix = self.editor.get().is_helix;
        if !is_helix {
            body["allThreadsStopped"] = true.into();
        }
        let times = if !self.has_shown_a_stop.replace(true) && is_helix { 2 } else { 1 };
        vec![("stopped", body); times]
    }

    fn logged_stack(&self, browser: &Browser, arguments: StackTraceArguments) -> Result<Value> {
        let entries = facts::entries(browser.finding(arguments.thread_id)?);
        let count =
            |number: Option<i64>| number.and_then(|number| usize::try_from(number).ok()).filter(|count| *count > 0);
        let numbered = entries.iter().zip(arguments.thread_id * IDS_PER_THREAD..);
        let page = numbered
            .skip(count(arguments.start_frame).unwrap_or(0))
            .take(count(arguments.levels).unwrap_or(usize::MAX));
        let frames: Vec<_> = page
            .map(|(entry, id)| match entry {
                Entry::Frame(frame) => self.logged_frame(id, frame),
                Entry::Heading(text) => StackFrame {
                    id,
                    name: printable(&format!("[{text}]")),
                    presentation_hint: Some(StackFramePresentationhint::Label),
                    ..StackFrame::default()
                },
            })
            .collect();
        for remark in self.sources().take_remarks() {
            self.peer.output("console", &format!("{}\n", printable(&remark)));
        }
        Ok(json!({"stackFrames": frames, "totalFrames": entries.len()}))
    }

    /// A frame whose file is not here has no source for the editor to open, and says in its name where it is.
    fn logged_frame(&self, id: i64, frame: &Frame) -> StackFrame {
        let editor = self.editor.get();
        let file =
            frame.file.as_deref().filter(|file| frame.line.is_some() && self.sources().local_file(file).is_some());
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
            ..StackFrame::default()
        }
    }
}
