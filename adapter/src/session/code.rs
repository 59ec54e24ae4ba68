//! The program's code: disassembly, modules, sources and their lines.

use super::protocol::{DisassembledInstruction, LinesArguments, Module};
use super::stack::positive;
use super::{Answer, Session};
use crate::Result;
use crate::model::Instruction;
use crate::model::frame::base_name;
use dap::requests::{DisassembleArguments, ModulesArguments};
use serde_json::json;
use std::collections::BTreeSet;

const MAX_INSTRUCTIONS: u64 = 10_000;

impl Session {
    pub(super) async fn disassemble(&self, arguments: DisassembleArguments) -> Result<Answer> {
        let (stop, context, address) = self.resolve_reference(&arguments.memory_reference, arguments.offset).await?;
        let (first, count) = (arguments.instruction_offset.unwrap_or(0), arguments.instruction_count);
        if count < 0 || count.unsigned_abs().max(first.unsigned_abs()) > MAX_INSTRUCTIONS {
            fail!("`instructionCount` and `instructionOffset` can reach {MAX_INSTRUCTIONS} instructions at most");
        }
        let code = stop.while_current(stop.debugger.disassemble(context, address.offset, first..first + count)).await?;
        let instructions: Vec<_> = code.into_iter().map(|instruction| self.instruction(instruction)).collect();
        Ok(json!({"instructions": instructions}).into())
    }

    fn instruction(&self, Instruction { address, text, bytes, location, .. }: Instruction) -> DisassembledInstruction {
        let source = location.file.as_deref().and_then(|file| self.source(file));
        DisassembledInstruction {
            address: format!("{address:#x}"),
            instruction: text.unwrap_or("??".into()),
            instruction_bytes: bytes,
            symbol: location.function,
            line: source.as_ref().and(location.line).map(|line| self.client.editor().line_out(line)),
            location: source,
        }
    }

    pub(super) async fn modules(&self, arguments: ModulesArguments) -> Result<Answer> {
        let mut modules = Vec::new();
        for (id, target) in self.engine.targets.all() {
            for (at, module) in target.debugger.modules().await?.into_iter().enumerate() {
                modules.push(Module {
                    id: format!("{id}.{at}"),
                    name: base_name(&module.path).into(),
                    path: module.path,
                    address_range: module.addresses.map(|range| format!("{:#x}-{:#x}", range.start, range.end)),
                    symbol_status: if module.has_symbols { "Symbols loaded" } else { "Symbols not loaded" },
                });
            }
        }
        let page = modules
            .iter()
            .skip(positive(arguments.start_module).unwrap_or(0))
            .take(positive(arguments.module_count).unwrap_or(usize::MAX));
        Ok(json!({"modules": page.collect::<Vec<_>>(), "totalModules": modules.len()}).into())
    }

    pub(super) async fn loaded_sources(&self) -> Result<Answer> {
        let mut files = BTreeSet::new();
        for (_, target) in self.engine.targets.all() {
            files.extend(target.debugger.source_files().await?);
        }
        // Resolving can search or fetch, which is too much for every header of a program.
        let sources = self.engine.targets.sources();
        let paths = files.iter().map(|file| sources.known_for_editor(file)).filter(|path| path.is_absolute());
        let paths = paths.map(|path| path.to_string_lossy().into_owned());
        let listed: Vec<_> = paths.map(|path| json!({"name": base_name(&path), "path": path})).collect();
        Ok(json!({"sources": listed}).into())
    }

    /// VS Code asks at any time, so having no debugger is no error.
    pub(super) async fn breakpoint_locations(&self, arguments: LinesArguments) -> Result<Answer> {
        let wanted = arguments.line..=arguments.end_line.unwrap_or(arguments.line);
        let lines = match arguments.source.path {
            Some(path) => self.engine.lines_with_code(path.as_ref()).await,
            None => BTreeSet::new(),
        };
        let lines = lines.into_iter().map(|line| self.client.editor().line_out(line));
        let found: Vec<_> = lines.filter(|line| wanted.contains(line)).map(|line| json!({"line": line})).collect();
        Ok(json!({"breakpoints": found}).into())
    }
}
