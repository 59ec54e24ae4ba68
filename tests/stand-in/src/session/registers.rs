//! A wave's registers.

use super::{Focus, Session};
use crate::Result;
use crate::command::Command;
use crate::gpu::memory::{SCALAR_REGISTERS, VECTOR_REGISTERS};
use crate::records::{Edit, constant, fields, list};
use mi_parser::Fields;

impl Session {
    /// By number. What the wave has not allocated, and the other wave size's copies, have no name.
    fn register_table(&self) -> Vec<String> {
        let bank = |prefix: char, size: u64, named: u64| {
            (0..size).map(move |number| if number < named { format!("{prefix}{number}") } else { String::new() })
        };
        let vectors = |wave_size| bank('v', 256, if self.gpu.wave_size == wave_size { VECTOR_REGISTERS } else { 0 });
        let masks = |wave_size| ["exec", "vcc"].map(|name| if self.gpu.wave_size == wave_size { name } else { "" });
        let special = [&["pc", "status", "mode"][..], &masks(32), &masks(64), &["flat_scratch"]].concat();
        (vectors(32).chain(vectors(64)).chain(bank('s', 108, SCALAR_REGISTERS)))
            .chain(special.into_iter().map(String::from))
            .collect()
    }

    pub(super) fn register_names(&self, numbers: &[String]) -> Result<Fields> {
        let table = self.register_table();
        let name = |number: &String| number.parse().ok().and_then(|number: usize| table.get(number));
        let names: Option<Vec<&String>> =
            if numbers.is_empty() { Some(table.iter().collect()) } else { numbers.iter().map(name).collect() };
        Ok(fields().with_value("register-names", list(names.ok_or("bad register number")?.into_iter().map(constant))))
    }

    pub(super) fn register_values(&mut self, arguments: &[String], wave: u64, focus: Focus) -> Result<Fields> {
        let mut arguments = arguments.iter().filter(|argument| *argument != "--skip-unavailable");
        let format = arguments.next().ok_or(
            "-data-list-register-values: Usage: -data-list-register-values [--skip-unavailable] <format> [<regnum1>...<regnumN>]",
        )?;
        let table = self.register_table();
        let is_named = |number: &usize| table.get(*number).is_some_and(|name| !name.is_empty());
        let asked: Option<Vec<usize>> = arguments.map(|number| number.parse().ok().filter(is_named)).collect();
        let mut numbers = asked.ok_or("bad register number")?;
        if numbers.is_empty() {
            numbers = (0..table.len()).filter(is_named).collect();
        }
        let mut rows = Vec::new();
        for number in numbers {
            rows.push(
                fields().with("number", number).with("value", self.register(&table[number], format, wave, focus)?),
            );
        }
        Ok(fields().with_rows("register-values", rows))
    }

    fn register(&mut self, name: &str, format: &str, wave: u64, focus: Focus) -> Result<String> {
        if let Some(flags) = self.flags_register(name, wave, format) {
            return Ok(flags);
        }
        let format = match format {
            "N" => String::new(),
            "r" => "/z".into(),
            letter => format!("/{letter}"),
        };
        let command = Command::console(&format!("output{format} {}", self.rewrite(&format!("${name}"), focus)?));
        let text = String::from_utf8_lossy(&self.pass_quietly(&command, focus)?.1).into_owned();
        Ok(text.strip_prefix("(void (*)()) ").unwrap_or(&text).into())
    }

    pub(super) fn flags_register(&self, name: &str, wave: u64, format: &str) -> Option<String> {
        let wave = self.wave(wave);
        let flags: &[(&str, u32, bool)] = match name {
            "status" => &[
                ("SPI_PRIO=0", 0, true),
                ("TRAP_EN", 1 << 6, true),
                ("IN_BARRIER", 1 << 12, wave.at_barrier),
                ("VALID", 1 << 16, true),
            ],
            "mode" => &[("DX10_CLAMP", 1 << 8, true), ("IEEE", 1 << 9, true)],
            _ => return None,
        };
        let (names, bits): (Vec<&str>, Vec<u32>) =
            flags.iter().filter(|flag| flag.2).map(|flag| (flag.0, flag.1)).unzip();
        let bits: u32 = bits.iter().sum();
        Some(match format {
            "N" => format!("[ {} ]", names.join(" ")),
            "d" | "u" => bits.to_string(),
            "o" => format!("0{bits:o}"),
            "t" => format!("{bits:b}"),
            "r" | "z" => format!("{bits:#010x}"),
            _ => format!("{bits:#x}"),
        })
    }
}
