//! Registers, and the types and limits of shared local memory.

use crate::Result;
use crate::command::{Command, split_word};
use crate::gpu::memory::{SLM_MARK, parse_address};
use crate::intel_expression::GENERAL_REGISTERS;
use crate::records::{Edit, constant, fields, list};
use crate::session::{Focus, Session};
use mi_parser::{Fields, quote};

fn register_names() -> impl Iterator<Item = String> {
    let general = (0..GENERAL_REGISTERS).map(|number| format!("r{number}"));
    general.chain(["a0", "f0", "ce", "sr0", "cr0", "acc0"].map(String::from))
}

impl Session {
    pub(super) fn read_on_device(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        match command.operation.as_str() {
            "data-list-register-names" => {
                Ok(fields().with_value("register-names", list(register_names().map(constant))))
            }
            "data-list-register-values" => self.thread_registers(focus),
            // These know no address space.
            "data-read-memory-bytes" | "data-write-memory-bytes" => self.pass(command, focus),
            "stack-list-variables" => {
                let listing = self.execute(command, focus)?;
                let mut rows: Vec<_> = listing.rows("variables").cloned().collect();
                for row in &mut rows {
                    let [name, kind] = ["name", "type"].map(|field| row.str(field).unwrap_or_default().to_owned());
                    if !kind.contains('&') && self.is_in_slm(&name, focus) {
                        row.replace("type", if kind.ends_with('*') { kind + " @slm" } else { format!("@slm {kind}") });
                    }
                }
                Ok(fields().with_rows("variables", rows))
            }
            "var-create" => {
                let mut made = self.execute(command, focus)?;
                let address = made.str("value").and_then(|value| parse_address(split_word(value).0));
                if address.is_some_and(|address| address / SLM_MARK == 1) {
                    made.replace("type", format!("@slm {}", made.str("type").unwrap_or_default()));
                }
                Ok(made)
            }
            "data-evaluate-expression" => {
                let expression = command.arguments()?.concat();
                self.refuse_slm_slice(&expression, focus)?;
                self.execute(command, focus)
            }
            _ => self.execute(command, focus),
        }
    }

    /// The array that `@` makes has lost its elements' address space.
    fn refuse_slm_slice(&mut self, expression: &str, focus: Focus) -> Result<()> {
        let slice = expression.rsplit_once('@').filter(|(_, length)| length.parse::<u32>().is_ok());
        match slice.and_then(|(first, _)| crate::expression::names(first).next()) {
            Some(name) if self.is_in_slm(name, focus) => Err(format!("Cannot access memory at address {SLM_MARK:#x}")),
            _ => Ok(()),
        }
    }

    fn is_in_slm(&mut self, name: &str, focus: Focus) -> bool {
        let Some(wave) = self.focused_wave(focus) else { return false };
        let key = (self.wave(wave).path().pc(), focus.frame, name.to_owned());
        if let Some(&known) = self.device.in_slm.get(&key) {
            return known;
        }
        let ask = Command::new("data-evaluate-expression", quote(format!("(unsigned long)&{name}")));
        let address = self.quietly(|session| session.pass_quietly(&ask, focus)).ok();
        let offset = address.and_then(|(reply, _)| reply.parse::<u64>("value")?.checked_sub(self.gpu.layout.lds));
        *self.device.in_slm.entry(key).or_insert(offset.is_some_and(|offset| offset < crate::gpu::memory::LDS_CAPACITY))
    }

    /// Always all of them, in hex.
    fn thread_registers(&mut self, focus: Focus) -> Result<Fields> {
        let facts = self.facts(self.stopped_wave(focus)?.ok_or("No registers.")?, 0);
        let row = |(number, name): (usize, String)| {
            let words: Vec<_> =
                facts.words(&name).unwrap_or_default().iter().map(|word| format!("{word:#x}")).collect();
            let value = match &words[..] {
                [only] => only.clone(),
                [first, ..] if words.len() > 10 && words.iter().all(|word| word == first) => {
                    format!("{{{first} <repeats {} times>}}", words.len())
                }
                _ => format!("{{{}}}", words.join(", ")),
            };
            fields().with("number", number).with("value", value)
        };
        Ok(fields().with_rows("register-values", register_names().enumerate().map(row)))
    }
}
