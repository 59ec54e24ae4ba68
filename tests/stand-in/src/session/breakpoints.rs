//! Breakpoints in device code. gdb holds a placeholder for each, which gives it its number.
//!
//! The placeholder is disabled, except that an old build's breakpoint sits on a host line until the code loads.

use super::breakpoint_records::number_in;
use super::hip_errors::with_error_code;
use super::{Focus, Session};
use crate::Result;
use crate::command::{Command, IdList, join_arguments, split_word};
use crate::gpu::memory::parse_address;
use crate::records::{Edit, emit, emit_console, emit_log, fields};
use mi_parser::{Fields, quote};

#[derive(Default)]
pub struct Breakpoint {
    /// The location as it was asked for.
    pub spec: String,
    pub locations: Vec<Location>,
    pub temporary: bool,
    pub disabled: bool,
    pub thread: Option<u32>,
    pub condition: Option<String>,
    pub ignore: u32,
    pub hits: u32,
    /// Whether it sits on a host line for now.
    pub slid: bool,
    /// Its condition was set while gdb-oneapi had the host's process selected.
    pub was_parsed_on_host: bool,
}

pub struct Location {
    pub pc: u64,
    pub enabled: bool,
    pub condition_is_valid: bool,
}

/// The arguments of `-break-insert`.
#[derive(Default)]
struct Request {
    breakpoint: Breakpoint,
    may_be_pending: bool,
    /// For gdb, with its own thread ids.
    for_host: Vec<String>,
}

impl Session {
    pub(super) fn break_command(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        match command.operation.trim_start_matches("break-") {
            "insert" => self.insert_breakpoint(&command.arguments()?, focus),
            "condition" => self.set_condition(command, focus),
            "after" => {
                let (number, count) = split_word(&command.rest);
                if let Some(breakpoint) = number.parse().ok().and_then(|number| self.breakpoints.get_mut(&number)) {
                    breakpoint.ignore = count.parse().unwrap_or(0);
                }
                self.pass(command, focus)
            }
            verb @ ("enable" | "disable" | "delete") => self.switch_breakpoints(verb, &command.arguments()?, focus),
            _ => self.pass(command, focus).map(|mut reply| {
                self.present_breakpoints(&mut reply);
                reply
            }),
        }
    }

    /// The points that a location stands for. There are none if it is in host code.
    pub(super) fn device_points(&mut self, spec: &str, focus: Focus) -> Result<Vec<u64>> {
        let wave = self.stopped_wave(focus).ok().flatten().filter(|_| spec.parse::<u32>().is_ok());
        let mut frames = wave.iter().flat_map(|wave| self.wave(*wave).path().frames.iter().rev());
        let file = frames.find_map(|frame| self.code.point(frame.pc)?.sources.first());
        let spec = file.map_or(spec.into(), |source| format!("'{}':{spec}", source.file));
        let place = self.enter(focus);
        let reply =
            self.links.call(&format!("-interpreter-exec {place}console {}", quote(format!("info line {spec}"))))?;
        let text = String::from_utf8_lossy(&reply.console);
        let addresses = text.split("at address ").skip(1).filter_map(|rest| parse_address(split_word(rest).0));
        let mut points: Vec<u64> = addresses.filter_map(|pc| Some(self.code.point(pc)?.pc)).collect();
        points.dedup();
        Ok(points)
    }

    fn parse_request(&self, arguments: &[String]) -> Result<Request> {
        let mut request = Request::default();
        let Request { breakpoint, may_be_pending, for_host } = &mut request;
        let mut words = arguments.iter().cloned();
        while let Some(word) = words.next() {
            for_host.push(word.clone());
            let takes_value =
                ["-c", "-i", "-p", "--source", "--line", "--function", "--label"].contains(&word.as_str());
            let mut value =
                if takes_value { words.next().ok_or("Option requires an argument")? } else { String::new() };
            match word.as_str() {
                "-t" => breakpoint.temporary = true,
                "-d" => breakpoint.disabled = true,
                "-f" => *may_be_pending = true,
                "-c" => breakpoint.condition = Some(value.clone()),
                "-i" => breakpoint.ignore = value.parse().unwrap_or(0),
                "-p" => {
                    let thread = self.known_thread(&value)?;
                    breakpoint.thread = Some(thread);
                    let never_runs = self.links.thread_of(crate::links::Role::Viewer);
                    value = self.host_threads.get(&thread).unwrap_or(&never_runs).to_string();
                }
                _ if takes_value && value.contains(' ') => breakpoint.spec += &format!(" {} '{value}'", &word[1..]),
                _ if takes_value => breakpoint.spec += &format!(" {} {value}", &word[1..]),
                _ if word.starts_with('-') && !word.contains(' ') => {}
                _ => breakpoint.spec += &format!(" {word}"),
            }
            for_host.extend(takes_value.then_some(value));
        }
        breakpoint.spec = breakpoint.spec.trim().into();
        Ok(request)
    }

    pub(super) fn insert_breakpoint(&mut self, arguments: &[String], focus: Focus) -> Result<Fields> {
        let Request { mut breakpoint, may_be_pending, for_host } = self.parse_request(arguments)?;
        let points = self.quietly(|session| session.device_points(&breakpoint.spec, focus)).unwrap_or_default();
        let Some(&first) = points.first() else {
            return self.pass(&Command::new("break-insert", join_arguments(&for_host)), focus);
        };
        breakpoint.locations =
            points.iter().map(|&pc| Location { pc, enabled: true, condition_is_valid: true }).collect();
        let mut placeholder = format!("-d *{first:#x}");
        if self.is_code_loaded() {
            breakpoint.was_parsed_on_host = self.is_in_other_process(focus);
            let force = arguments.iter().any(|argument| argument == "--force-condition");
            self.validate_condition(&mut breakpoint, force)?;
        } else if let Some(host_line) = self.host_line_after(first, &breakpoint.spec) {
            breakpoint.slid = true;
            let flags = [(breakpoint.temporary, "-t "), (breakpoint.disabled, "-d ")];
            placeholder = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| *flag).collect();
            placeholder
                .extend(breakpoint.condition.iter().map(|text| format!("--force-condition -c {} ", quote(text))));
            placeholder += &host_line;
        } else {
            let source = &self.code.point(first).ok_or("No code.")?.sources[0];
            let complaint = format!("No compiled code for line {} in file \"{}\".", source.line, source.file);
            if !may_be_pending {
                return Err(complaint);
            }
            emit_log(complaint + "\n");
        }
        let mut reply = self.links.call(&format!("-break-insert {placeholder}"))?.fields;
        self.breakpoints.insert(number_in(&reply).ok_or("gdb gave the breakpoint no number.")?, breakpoint);
        self.present_breakpoints(&mut reply);
        Ok(reply)
    }

    /// Where an old build puts a breakpoint on a line of a kernel that has not been loaded.
    fn host_line_after(&mut self, pc: u64, spec: &str) -> Option<String> {
        let names_a_line = spec.rsplit([' ', ':']).next()?.parse::<u32>().is_ok();
        let source =
            self.code.point(pc).filter(|_| names_a_line && self.options.sliding_breakpoints)?.sources.first()?;
        let table = self.links.call(&format!("-symbol-list-lines {}", quote(&source.file))).ok()?.fields;

        let is_host = |pc| self.code.points.iter().all(|point| !point.function.contains(&pc));
        let host_rows = table.rows("lines").filter(|row| row.str("pc").and_then(parse_address).is_some_and(is_host));
        let line = host_rows.filter_map(|row| row.parse::<u32>("line")).filter(|line| *line > source.line).min()?;
        Some(format!("--source {} --line {line}", quote(&source.file)))
    }

    fn is_in_other_process(&self, focus: Focus) -> bool {
        self.options.is_intel() && focus.thread.is_none_or(|thread| !self.device.threads.contains(&thread))
    }

    pub(super) fn is_code_loaded(&self) -> bool {
        self.gpu.is_code_loaded
    }

    pub(super) fn resolve_breakpoints(&mut self) {
        for (number, mut breakpoint) in std::mem::take(&mut self.breakpoints) {
            if std::mem::take(&mut breakpoint.slid) {
                self.links.exchange(&format!("-break-disable {number}"));
            }
            breakpoint.was_parsed_on_host = false;
            let _ = self.validate_condition(&mut breakpoint, true);
            self.breakpoints.insert(number, breakpoint);
            self.announce_breakpoint("=breakpoint-modified", number);
        }
    }

    /// `[--force] NUMBER [EXPRESSION]`.
    fn set_condition(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        let mut arguments = command.arguments()?;
        let force = arguments.first().is_some_and(|first| first == "--force");
        let arguments = arguments.split_off(usize::from(force));
        let found = arguments.first().and_then(|number| self.breakpoints.remove_entry(&number.parse().ok()?));
        let Some((number, mut breakpoint)) = found else { return self.pass(&with_error_code(command), focus) };
        let condition = Some(arguments[1..].join(" ")).filter(|text| !text.is_empty());
        let previous = std::mem::replace(&mut breakpoint.condition, condition);
        breakpoint.was_parsed_on_host = self.is_in_other_process(focus);
        let result = match (breakpoint.slid, self.is_code_loaded()) {
            (true, _) => self.pass(command, focus).map(drop),
            (false, true) => self.validate_condition(&mut breakpoint, force),
            (false, false) => Ok(()),
        };
        if result.is_err() {
            breakpoint.condition = previous;
        }
        self.breakpoints.insert(number, breakpoint);
        result.map(|()| fields())
    }

    /// Enables, disables or deletes. With no ids it is every breakpoint.
    pub(super) fn switch_breakpoints(&mut self, verb: &str, ids: &[String], focus: Focus) -> Result<Fields> {
        let mut targets: Vec<(u32, Option<&str>)> = Vec::new();
        for id in ids {
            let (numbers, location) = id.split_once('.').map_or((id.as_str(), None), |(id, rest)| (id, Some(rest)));
            targets.extend(IdList::parse(numbers)?.ids().map(|number| (number, location)));
        }
        if ids.is_empty() {
            let table = self.links.call("-break-list")?.fields;
            let rows = table.fields("BreakpointTable").into_iter().flat_map(|table| table.rows("body"));
            targets.extend(rows.filter_map(|row| Some((row.parse("number")?, None))));
        }
        for (number, location) in targets {
            let mut is_for_gdb = self.switch_watchpoint(verb, number);
            match (self.breakpoints.get_mut(&number), location) {
                (None, _) => {}
                (Some(_), None) if verb == "delete" => drop(self.breakpoints.remove(&number)),
                (Some(breakpoint), None) => (breakpoint.disabled, is_for_gdb) = (verb == "disable", breakpoint.slid),
                (Some(breakpoint), Some(_)) if breakpoint.slid || verb == "delete" => {}
                (Some(breakpoint), Some(index)) => {
                    let found =
                        index.parse::<usize>().ok().and_then(|n| breakpoint.locations.get_mut(n.checked_sub(1)?));
                    found.ok_or_else(|| format!("Bad breakpoint location number '{index}'"))?.enabled =
                        verb == "enable";
                    is_for_gdb = false;
                }
            }
            if is_for_gdb {
                let id = location.map_or(number.to_string(), |index| format!("{number}.{index}"));
                self.pass(&Command::new(&format!("break-{verb}"), id), focus)?;
            }
        }
        match self.refused_watchpoint().filter(|_| verb == "enable" && self.inserts_at_once()) {
            Some(refusal) => Err(refusal),
            None => Ok(fields()),
        }
    }

    pub(super) fn delete_breakpoint(&mut self, number: u32) {
        self.breakpoints.remove(&number);
        self.links.send(&format!("-break-delete {number}"));
        emit("=breakpoint-deleted", &fields().with("id", number));
    }

    pub(super) fn delete_breakpoints_of(&mut self, thread: u32) {
        while let Some((&number, _)) = self.breakpoints.iter().find(|(_, breakpoint)| breakpoint.thread == Some(thread))
        {
            emit_console(format!(
                "Thread-specific breakpoint {number} deleted - thread {thread} no longer in the thread list.\n"
            ));
            self.delete_breakpoint(number);
        }
    }
}
