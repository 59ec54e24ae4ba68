//! `-stack-*` and `-data-*` on a wave.

use super::gpu_info::address;
use super::{Focus, Session};
use crate::Result;
use crate::command::{Command, join_arguments};
use crate::gpu::memory::{PRIVATE_SIZE, Space, parse_address};
use crate::records::{Edit, fields};
use mi_parser::{Fields, Value, quote};

impl Session {
    pub(super) fn read(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        if focus.thread.is_none() && self.process_id.is_some() {
            return Err("No thread selected.".into());
        }
        let mut arguments = command.arguments()?;
        match (command.operation.as_str(), self.stopped_wave(focus)?) {
            ("data-evaluate-expression", _) if arguments.len() == 1 => self.evaluate(&arguments[0], focus),
            (_, None) => self.pass(command, focus),
            ("data-list-register-names", Some(_)) => self.register_names(&arguments),
            ("data-list-register-values", Some(wave)) => self.register_values(&arguments, wave, focus),
            ("data-read-memory-bytes" | "data-write-memory-bytes", Some(wave)) => {
                self.access_memory(&command.operation, &mut arguments, wave, focus)
            }
            ("stack-info-depth", Some(wave)) => {
                let limit = arguments.first().and_then(|limit| limit.parse().ok()).unwrap_or(u32::MAX);
                Ok(fields().with("depth", self.depth(wave).min(limit)))
            }
            (_, Some(wave)) => {
                let mut reply = self.pass(command, focus)?;
                self.hide_runtime_frames(&mut reply, wave, &command.operation)?;
                self.present(wave, &mut reply, true);
                Ok(reply)
            }
        }
    }

    fn hide_runtime_frames(&self, reply: &mut Fields, wave: u64, operation: &str) -> Result<()> {
        for field in &mut reply.0 {
            if let (Some("stack" | "stack-args"), Value::List(frames)) = (field.name.as_deref(), &mut field.value) {
                let level = |frame: &Value| frame.as_fields()?.parse::<u32>("level");
                frames.0.retain(|frame| level(&frame.value).is_some_and(|level| level < self.depth(wave)));
                if frames.0.is_empty() {
                    return Err(format!("-{operation}: Not enough frames in stack."));
                }
            }
        }
        Ok(())
    }

    fn evaluate(&mut self, expression: &str, focus: Focus) -> Result<Fields> {
        let wave = self.stopped_wave(focus)?;
        if let Some(flags) = wave.and_then(|wave| self.flags_register(expression.strip_prefix('$')?, wave, "N")) {
            return Ok(fields().with("value", flags));
        }
        if let Some(name) = self.options.variable_in_v0.as_deref()
            && wave.is_some()
            && expression.strip_prefix('&') == Some(name)
        {
            return Err(format!("Address requested for identifier \"{name}\" which is in register $v0"));
        }
        let command = Command::new("data-evaluate-expression", quote(self.rewrite(expression, focus)?));
        let mut reply = self.pass(&command, focus).map_err(|error| self.present_error(error, expression, focus))?;
        if let Some(wave) = wave {
            self.present_spelt(wave, &mut reply, self.spellings(expression));
        }
        Ok(reply)
    }

    /// `[-o OFFSET] ADDRESS COUNT` or `ADDRESS CONTENTS [COUNT]`.
    fn access_memory(&mut self, operation: &str, arguments: &mut [String], wave: u64, focus: Focus) -> Result<Fields> {
        let (offset, arguments) = match arguments {
            [option, offset, rest @ ..] if option == "-o" => (offset.parse().unwrap_or(0), rest),
            all => (0, all),
        };
        let [expression, amount, ..] = arguments else { return Err("Usage: [ -o OFFSET ] ADDR LENGTH.".into()) };
        let written = expression.clone();
        if let Some(start) = written.strip_prefix("private_wave#").and_then(parse_address) {
            let count = amount.parse().ok().filter(|_| operation == "data-read-memory-bytes");
            return self.read_private_wave(
                start.wrapping_add_signed(offset),
                count.ok_or("Not modelled.")?,
                wave,
                focus,
            );
        }
        let pointer = format!("(unsigned long)({})", self.rewrite(&written, focus)?);
        let pointer = self.pass(&Command::new("data-evaluate-expression", quote(pointer)), focus)?;
        let start = pointer.parse::<u64>("value").ok_or("Invalid address.")?.wrapping_add_signed(offset);
        let memory = self.current_memory(wave);
        let held = memory.locate_held(start).filter(|_| !self.options.bare_pointers);
        let start = held.map_or(start, |(space, offset)| memory.base(space) + offset);
        *expression = start.to_string();

        let named = Space::ALL.into_iter().find(|space| written.contains(&format!("{}#", space.name())));
        let place = named.map(|space| (space, start.wrapping_sub(memory.base(space)))).or_else(|| memory.locate(start));
        let Some((space, offset)) = place else {
            return self.pass(&Command::new(operation, join_arguments(arguments)), focus);
        };
        let size = if space == Space::Local { self.gpu.dispatch(self.wave(wave)).lds_size } else { PRIVATE_SIZE };
        let room = size.saturating_sub(offset);
        if operation == "data-write-memory-bytes" {
            if amount.len() as u64 / 2 > room {
                return Err(format!("Cannot access memory at address {}#{offset:#x}", space.name()));
            }
        } else if room == 0 {
            return Err("Unable to read memory.".into());
        } else {
            *amount = amount.parse().unwrap_or(0).min(room).to_string();
        }
        let mut reply = self.pass(&Command::new(operation, join_arguments(arguments)), focus)?;
        let generic = held.is_some() || written.contains("generic#");
        let (name, origin) = if generic { ("generic", space.aperture()) } else { (space.name(), 0) };
        reply.rewrite(&mut |field, text| match field {
            "begin" | "end" => Some(format!("{name}#{}", address(origin + parse_address(text)? - memory.base(space)))),
            _ => None,
        });
        Ok(reply)
    }

    /// All lanes' private memory, interleaved in words of four bytes.
    fn read_private_wave(&mut self, start: u64, count: u64, wave: u64, focus: Focus) -> Result<Fields> {
        let row_size = 4 * u64::from(self.gpu.wave_size);
        let end = start.saturating_add(count).min(PRIVATE_SIZE / 4 * row_size);
        let mut contents = String::new();
        for word in start / 4..end.div_ceil(4) {
            let memory = self.gpu.memory(self.wave(wave), (4 * word % row_size / 4) as u32);
            let at = memory.base(Space::PrivateLane) + 4 * word / row_size * 4;
            let reply = self.pass(&Command::new("data-read-memory-bytes", format!("{} 8", at & !7)), focus)?;
            let pair = reply.rows("memory").find_map(|block| u64::from_str_radix(block.str("contents")?, 16).ok());
            // The word may be half of a pointer into an aperture.
            let as_on_gpu = |bits| memory.locate_held(bits).map_or(bits, |(space, offset)| space.aperture() + offset);
            let bits = pair.map(|pair| (as_on_gpu(pair.swap_bytes()) >> (at % 8 * 8)) as u32);
            contents.extend(bits.map(|bits| format!("{:08x}", bits.swap_bytes())));
        }
        let skipped = 2 * (start % 4) as usize;
        let contents = contents.get(skipped..skipped + 2 * end.saturating_sub(start) as usize);
        let [begin, end] = [start, end].map(|at| format!("private_wave#{}", address(at)));
        let block = fields().with("begin", begin).with("offset", address(0)).with("end", end);
        let contents = contents.filter(|contents| !contents.is_empty()).ok_or("Unable to read memory.")?;
        Ok(fields().with_rows("memory", [block.with("contents", contents)]))
    }

    /// Puts gdb's `=memory-changed` in the terms of the lane in view. A write to a register has none.
    pub(super) fn present_memory_change(&self, change: Fields) -> Option<Fields> {
        let viewed = self.view.lane.and_then(|(wave, lane)| Some((self.gpu.waves.get(&wave)?, lane)));
        let (Some((wave, lane)), Some(at)) = (viewed, change.str("addr").and_then(parse_address)) else {
            return Some(change);
        };
        let memory = self.gpu.memory(wave, lane);
        let Some((space, offset)) = memory.locate(at).or(memory.locate_held(at)) else {
            return (!memory.is_register(at)).then_some(change);
        };
        let owner = match space {
            Space::Local => fields().with_some("thread-group", change.str("thread-group")),
            Space::PrivateLane => fields().with_some("thread-id", wave.thread).with("lane-id", lane),
        };
        Some(owner.with("addr", format!("{}#{}", space.name(), address(offset))).with_some("len", change.str("len")))
    }
}
