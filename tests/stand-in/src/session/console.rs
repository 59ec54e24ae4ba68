//! Console commands that involve waves or lanes.

use super::breakpoint_records::number_in;
use super::lanes::parse_lane;
use super::settings::parse_switch;
use super::stepping::Motion;
use super::threads::describe_frame;
use super::{Focus, Session};
use crate::Result;
use crate::command::{Command, IdList, split_word};

use crate::records::{Edit, emit, emit_console, fields};
use mi_parser::Fields;

impl Session {
    pub(super) fn interpreter_exec(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        match &command.arguments()?[..] {
            [interpreter, line] if interpreter == "console" && line.ends_with('&') => self.console(line, focus),
            [interpreter, line] if interpreter == "console" => self.console_and_wait(line, focus),
            _ => self.pass(command, focus),
        }
    }

    /// As in gdb, no command is read while a console command runs the program, even with `mi-async`.
    pub(super) fn console_and_wait(&mut self, line: &str, focus: Focus) -> Result<Fields> {
        let was_stopped = self.run.is_none();
        let result = self.console(line, focus);
        if was_stopped {
            self.wait_until_stopped();
            self.take_host_events();
        }
        result
    }

    fn console(&mut self, line: &str, focus: Focus) -> Result<Fields> {
        let line = line.trim();
        let (word, rest) = line.split_at(line.find(|c: char| !c.is_alphanumeric() && c != '-').unwrap_or(line.len()));
        let (rest, as_typed) = (rest.trim(), Command::console(line));
        match (word, split_word(rest)) {
            ("thread" | "t", ("apply", rest)) => self.thread_apply(rest),
            ("lane", ("apply", rest)) => self.lane_apply(rest, focus),
            ("thread" | "t" | "lane", ("", _)) => self.describe_focus(focus),
            ("thread" | "t", _) => self.switch_to(self.known_thread(rest)?, None),
            ("lane", _) => self.switch_to(focus.thread.ok_or("No thread selected.")?, Some(parse_lane(rest)?)),
            ("frame" | "f" | "up" | "down", _) => self.switch_frame(word, rest, focus),
            ("backtrace" | "bt" | "where", _) if self.focused_wave(focus).is_some() => self.backtrace(focus),
            ("info" | "i", ("threads", list)) => self.info_threads(list),
            ("info" | "i", ("lanes", list)) => self.info_lanes(list, focus),
            ("set", _) => self.set(rest, focus),
            ("show", _) => self.console_show(rest, focus),
            ("with" | "w", _) => self.with_setting(rest, focus),
            ("maint" | "maintenance", ("set", setting)) if split_word(setting).0 == "lane-divergence-support" => {
                self.settings.lane_divergence_support = parse_switch(split_word(setting).1)?;
                Ok(fields())
            }
            ("skip", ("-gfile", pattern)) => {
                self.settings.skipped_files.push(pattern.into());
                self.pass(&as_typed, focus)
            }
            ("file", _) => self.pass(&as_typed, focus).inspect(|_| self.load_code()),
            ("quit" | "q", _) => self.exit(),
            ("interrupt", _) => self.exec(&Command::new("exec-interrupt", ""), focus),
            ("continue" | "cont" | "c", _) => self.go(None, &as_typed, focus),
            ("step" | "s", _) => self.go(Some(Motion::Into), &as_typed, focus),
            ("next" | "n", _) => self.go(Some(Motion::Over), &as_typed, focus),
            ("stepi" | "si", _) => self.go(Some(Motion::Instruction), &as_typed, focus),
            ("nexti" | "ni", _) => self.go(Some(Motion::OverInstruction), &as_typed, focus),
            ("finish" | "fin", _) => self.go(Some(Motion::Finish), &as_typed, focus),
            ("until" | "u", ("", _)) => self.go(Some(Motion::Until), &as_typed, focus),
            ("advance", ("", _)) => Err("Argument required (a location).".into()),
            ("until" | "u" | "advance", _) => {
                let motion = self.motion_to(rest, word == "advance", focus)?;
                self.go(Some(motion), &as_typed, focus)
            }
            ("jump" | "return" | "signal" | "watch", _) if self.focused_wave(focus).is_some() => {
                Err(format!("The stand-in cannot do \"{word}\" on a wave."))
            }
            ("break" | "b" | "tbreak", _) => self.console_break(word == "tbreak", rest, focus),
            ("delete" | "d" | "enable" | "disable", _) if IdList::parse(&rest.replace('.', " ")).is_ok() => {
                self.console_switch_breakpoints(if word == "d" { "delete" } else { word }, rest, focus)
            }
            ("print" | "p" | "output" | "x" | "call" | "printf" | "whatis" | "ptype", _)
            | ("info" | "i", ("symbol" | "address" | "locals" | "args", _)) => self.print(word, rest, focus),
            _ => self.pass(&as_typed, focus),
        }
    }

    fn print(&mut self, word: &str, rest: &str, focus: Focus) -> Result<Fields> {
        let (format, expression) = if rest.starts_with('/') { split_word(rest) } else { ("", rest) };
        let command = Command::console(&format!("{word} {format} {}", self.rewrite(expression, focus)?));
        // A register's bits are not an address, whatever they look like.
        let shows_addresses = word == "x" || format.is_empty() || !expression.starts_with('$');
        let Some(wave) = self.focused_wave(focus).filter(|_| shows_addresses) else {
            return self.pass(&command, focus);
        };
        let text = self.pass_quietly(&command, focus).map_err(|error| self.present_error(error, expression, focus))?.1;
        let mut printed = fields().with("value", String::from_utf8_lossy(&text));
        let mut spellings = self.spellings(expression);
        spellings.is_global_generic &= format.is_empty() && matches!(word, "print" | "p" | "output" | "call");
        self.present_spelt(wave, &mut printed, spellings);
        emit_console(printed.str("value").unwrap_or_default());
        Ok(fields())
    }

    fn backtrace(&mut self, focus: Focus) -> Result<Fields> {
        for frame in 0..self.stopped_wave(focus)?.map_or(0, |wave| self.depth(wave)) {
            emit_console(format!(
                "#{frame:<2} {}\n",
                describe_frame(&self.frame_with_arguments(Focus { frame, ..focus })?)
            ));
        }
        Ok(fields())
    }

    fn describe_focus(&mut self, focus: Focus) -> Result<Fields> {
        let thread = focus.thread.ok_or("No thread selected.")?;
        emit_console(format!("[Current thread is {thread}{}]\n", self.describe_lane(focus)));
        Ok(fields())
    }

    fn describe_lane(&self, focus: Focus) -> String {
        let lane = self.focused_wave(focus).map(|wave| (wave, self.wave(wave).current_lane));
        lane.map(|(wave, lane)| format!(", lane {lane} ({})", self.lane_target_id(wave, lane))).unwrap_or_default()
    }

    fn switch_to(&mut self, thread: u32, lane: Option<u32>) -> Result<Fields> {
        let selection = self.select(thread, lane)?;
        emit_console(format!("[Switching to thread {thread}{}]\n", self.describe_lane(self.selected)));
        selection
            .fields("frame")
            .into_iter()
            .for_each(|frame| emit_console(format!("#0  {}\n", describe_frame(frame))));
        emit("=thread-selected", &fields().with("id", thread).followed_by(selection));
        Ok(fields())
    }

    fn switch_frame(&mut self, word: &str, number: &str, focus: Focus) -> Result<Fields> {
        let count = number.parse().unwrap_or(1);
        let level = match word {
            "up" => (focus.frame + count).to_string(),
            "down" => focus
                .frame
                .checked_sub(count)
                .ok_or("Bottom (innermost) frame selected; you can't go down.")?
                .to_string(),
            _ if number.is_empty() => focus.frame.to_string(),
            _ => number.into(),
        };
        self.select_frame(&level, focus)?;
        let frame = self.frame_with_arguments(self.selected)?;
        emit_console(format!("#{level:<2} {}\n", describe_frame(&frame)));
        if self.selected != focus {
            let wave = self.focused_wave(focus).filter(|_| !self.options.is_intel());
            let lane = wave.map(|wave| self.wave(wave).current_lane);
            let selection = fields().with_some("id", focus.thread).with_some("lane-id", lane);
            emit("=thread-selected", &selection.with_tuple("frame", frame));
        }
        Ok(fields())
    }

    /// `LOCATION [thread ID] [if CONDITION]`.
    fn console_break(&mut self, temporary: bool, text: &str, focus: Focus) -> Result<Fields> {
        let mut arguments = vec!["-f"];
        arguments.extend(temporary.then_some("-t"));
        let mut location = text;
        for (keyword, option) in [(" if ", "-c"), (" thread ", "-p")] {
            if let Some((before, value)) = location.split_once(keyword) {
                arguments.extend([option, value.trim()]);
                location = before;
            }
        }
        arguments.extend((!location.is_empty()).then_some(location));
        let created = self.insert_breakpoint(&arguments.into_iter().map(String::from).collect::<Vec<_>>(), focus)?;
        emit_console(format!("Breakpoint {} at {location}.\n", number_in(&created).unwrap_or(0)));
        emit("=breakpoint-created", &created);
        Ok(fields())
    }

    /// Unlike their MI twins, these commands announce what they changed.
    fn console_switch_breakpoints(&mut self, verb: &str, ids: &str, focus: Focus) -> Result<Fields> {
        let list = Command::new("break-list", "");
        let rows = |table: Fields| -> Vec<Fields> {
            table.fields("BreakpointTable").into_iter().flat_map(|table| table.rows("body")).cloned().collect()
        };
        let before = rows(self.break_command(&list, focus)?);
        self.break_command(&Command::new(&format!("break-{verb}"), ids), focus)?;
        let after = rows(self.break_command(&list, focus)?);
        for old in before {
            match after.iter().find(|new| new.str("number") == old.str("number")) {
                None => emit("=breakpoint-deleted", &fields().with_some("id", old.str("number"))),
                Some(new) if *new != old => emit("=breakpoint-modified", &fields().with_tuple("bkpt", new.clone())),
                Some(_) => {}
            }
        }
        Ok(fields())
    }
}
