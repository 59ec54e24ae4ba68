//! Disassembly, modules and line tables.

use super::{Debugger, stack};
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::{FrameContext, Instruction, Location, Module};
use crate::{Error, Result};
use mi_parser::Fields;
use std::ops::Range;

/// On any host or GPU that is supported.
const LONGEST_INSTRUCTION: u64 = 16;

impl Debugger {
    /// The instructions at these distances from the one at `address`. Where there is no code, they have no text.
    pub async fn disassemble(
        &self,
        context: FrameContext,
        address: u64,
        wanted: Range<i64>,
    ) -> Result<Vec<Instruction>> {
        let function =
            self.instructions(context, Command::new("-data-disassemble -a").arg(format!("{address:#x}"))).await;
        let mut known = match function {
            Ok(function) if function.iter().any(|instruction| instruction.address == address) => function,
            _ => self.between(context, address..address.saturating_add(1)).await.or_else(|cause| match cause {
                Error::Refused(why) if why.starts_with("Cannot access") => Ok(Vec::new()),
                other => Err(other),
            })?,
        };
        let mut anchor = known.iter().position(|instruction| instruction.address == address).unwrap_or(0) as i64;
        // Instructions vary in length, so only a function's start is sure to be the start of one.
        if let (Some(first), missing @ 1..) = (known.first(), -(anchor + wanted.start)) {
            let before = self.before(context, first.address, missing as u64).await;
            anchor += before.len() as i64;
            known.splice(..0, before);
        }
        if let (Some(last), missing @ 1..) = (known.last(), anchor + wanted.end - known.len() as i64) {
            let after = self
                .between(context, last.address..last.address.saturating_add((missing as u64 + 1) * LONGEST_INSTRUCTION))
                .await;
            known.extend(after.unwrap_or_default().into_iter().skip(1));
        }
        let ends = [known.first(), known.last()].map(|end| end.map_or(address, |end| end.address));
        let at = |distance: i64| match usize::try_from(anchor + distance).ok().and_then(|index| known.get(index)) {
            Some(instruction) => instruction.clone(),
            None if anchor + distance < 0 => {
                Instruction { address: ends[0].saturating_add_signed(anchor + distance), ..Instruction::default() }
            }
            None => Instruction {
                address: ends[1].saturating_add_signed(anchor + distance - (known.len() as i64 - 1).max(0)),
                ..Instruction::default()
            },
        };
        let mut instructions: Vec<_> = wanted.map(at).collect();
        // gdb gives no lines for a range that starts where there are none.
        let mut unplaced: Vec<_> = instructions
            .iter_mut()
            .filter(|found| found.location.function.is_some() && !found.location.has_source())
            .collect();
        let locations = self.locate(&unplaced.iter().map(|found| found.address).collect::<Vec<_>>()).await;
        for (found, location) in unplaced.iter_mut().zip(locations) {
            (found.location.file, found.location.line) = (location.file, location.line);
        }
        Ok(instructions)
    }

    /// The address and the text of each instruction in the function that holds an address.
    pub async fn function_at(&self, context: FrameContext, address: u64) -> Result<Vec<(u64, String)>> {
        let command = Command::new("-data-disassemble -a").arg(format!("{address:#x}")).flag("-- 0");
        let reply = self.at(self.dialect.whole_wave(context), command).await?;
        let all = reply.fields.rows("asm_insns").map_while(|row| instruction(row, Location::default()));
        Ok(all.filter_map(|own| Some((own.address, own.text?))).collect())
    }

    /// Up to `count` instructions that end exactly at `end`. A decoder that starts mid-instruction soon finds its way.
    async fn before(&self, context: FrameContext, end: u64, count: u64) -> Vec<Instruction> {
        let reaches = std::iter::successors(Some((count + 4) * LONGEST_INSTRUCTION), |reach| {
            Some(reach / 2).filter(|reach| *reach > 2 * LONGEST_INSTRUCTION)
        });
        for reach in reaches {
            let mut found = self
                .between(context, end.saturating_sub(reach) / LONGEST_INSTRUCTION * LONGEST_INSTRUCTION..end + 1)
                .await
                .unwrap_or_default();
            if found.pop().is_some_and(|last| last.address == end) {
                return found.split_off(found.len().min(4));
            }
        }
        Vec::new()
    }

    async fn between(&self, context: FrameContext, addresses: Range<u64>) -> Result<Vec<Instruction>> {
        let command = Command::new("-data-disassemble -s")
            .arg(format!("{:#x}", addresses.start))
            .flag("-e")
            .arg(format!("{:#x}", addresses.end));
        self.instructions(context, command).await
    }

    async fn instructions(&self, context: FrameContext, command: Command) -> Result<Vec<Instruction>> {
        let with_bytes = context.thread.wave().is_none() || self.gpu()?.capabilities().knows_instruction_bytes;
        let reply =
            self.at(self.dialect.whole_wave(context), command.flag(if with_bytes { "-- 5" } else { "-- 4" })).await?;
        let mut found = Vec::new();
        for row in reply.fields.rows("asm_insns") {
            match row.get("line_asm_insn") {
                Some(_) => {
                    found.extend(row.rows("line_asm_insn").map(|inner| instruction(inner, stack::frame(row).location)))
                }
                None => found.push(instruction(row, Location::default())),
            }
        }
        let shown = |own: Instruction| Instruction { location: self.jit.to_user(own.location, own.address), ..own };
        Ok(found.into_iter().map_while(|instruction| instruction).map(shown).collect())
    }

    pub async fn modules(&self) -> Result<Vec<Module>> {
        let inferiors = self.inferiors().await?;
        let programs = inferiors.iter().filter_map(|inferior| inferior.str("executable"));
        let programs = programs.map(|path| Module { path: path.into(), addresses: None, has_symbols: true });
        let libraries = self.mi.send(Command::new("-file-list-shared-libraries")).await.unwrap_or_default().fields;
        let library = |row: &Fields| {
            let range = |range: &Fields| Some(parse_unsigned(range.str("from")?)?..parse_unsigned(range.str("to")?)?);
            Some(Module {
                path: row.str("target-name")?.into(),
                addresses: row.rows("ranges").find_map(range),
                has_symbols: row.str("symbols-loaded") == Some("1"),
            })
        };
        Ok(programs.chain(libraries.rows("shared-libraries").filter_map(library)).collect())
    }

    pub async fn source_files(&self) -> Result<Vec<String>> {
        let files = self.mi.send(Command::new("-file-list-exec-source-files")).await?.fields;
        let names = files.rows("files").filter_map(|row| row.str("fullname"));
        Ok(names.flat_map(|file| self.jit.user_files(file.to_owned())).collect())
    }

    pub async fn lines_with_code(&self, file: &str) -> Result<Vec<u32>> {
        let own = self.line_table(file).await.into_iter();
        let own = own.filter(|(location, address)| !self.jit.is_jit_code(location, *address));
        let mut lines: Vec<_> = own.filter_map(|(location, _)| location.line).collect();
        for alias in self.jit.compiled_from(file) {
            let table = self.line_table(&alias).await;
            lines.extend(table.iter().filter_map(|(location, address)| self.jit.line_in(file, location, *address)));
        }
        Ok(lines)
    }

    /// Whether code from a file of this name is loaded.
    pub async fn knows_source(&self, file: &str) -> bool {
        self.mi.send(Command::new("-symbol-list-lines").arg(file)).await.is_ok()
    }

    async fn line_table(&self, file: &str) -> Vec<(Location, u64)> {
        let table = self.mi.send(Command::new("-symbol-list-lines").arg(file)).await.unwrap_or_default().fields;
        let entry = |row: &Fields| {
            let line = Some(row.parse("line").filter(|line| *line > 0)?);
            Some((Location { file: Some(file.to_owned()), line, function: None }, parse_unsigned(row.str("pc")?)?))
        };
        table.rows("lines").filter_map(entry).collect()
    }

    /// The ways in which a line for the debugger's own command line can go on.
    pub async fn complete(&self, context: Option<FrameContext>, line: &str) -> Result<Vec<String>> {
        Ok(self
            .at(context, Command::new("-complete").arg(line))
            .await?
            .fields
            .strings("matches")
            .map(str::to_owned)
            .collect())
    }
}

/// Outside a function, cuda-gdb lists addresses with no instruction, or with a complaint for one.
fn instruction(row: &Fields, location: Location) -> Option<Instruction> {
    Some(Instruction {
        address: parse_unsigned(row.str("address")?)?,
        offset: row.parse("offset"),
        text: Some(row.str("inst").filter(|text| !text.starts_with("Cannot disassemble"))?.trim().to_owned()),
        bytes: row.str("opcodes").map(str::to_owned),
        location: Location { function: row.str("func-name").map(str::to_owned), ..location },
    })
}
