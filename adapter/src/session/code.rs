//! The program's code: disassembly, modules, sources and their lines.

use super::{Answer, Session, during};
use crate::Result;
use crate::model::Instruction;
use crate::model::frame::base_name;
use dap::requests::{BreakpointLocationsArguments, DisassembleArguments, ModulesArguments};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::Path;

const MAX_INSTRUCTIONS: u64 = 10_000;

impl Session {
    pub(super) async fn disassemble(&self, arguments: DisassembleArguments) -> Result<Answer> {
        let (stop, context, address) = self.resolve_reference(&arguments.memory_reference, arguments.offset).await?;
        let (first, count) = (arguments.instruction_offset.unwrap_or(0), arguments.instruction_count);
        if count < 0 || count.unsigned_abs().max(first.unsigned_abs()) > MAX_INSTRUCTIONS {
            fail!("`instructionCount` and `instructionOffset` can reach {MAX_INSTRUCTIONS} instructions at most");
        }
        let instructions =
            during(&stop, stop.debugger.disassemble(context, address.offset, first..first + count)).await?;
        Ok(json!({"instructions": instructions.iter().map(|instruction| self.instruction(instruction)).collect::<Vec<_>>()}).into())
    }

    fn instruction(&self, instruction: &Instruction) -> Value {
        let source = instruction.location.file.as_deref().and_then(|file| self.source(file));
        json!({
            "address": format!("{:#x}", instruction.address),
            "instruction": instruction.text.as_deref().unwrap_or("??"),
            "instructionBytes": instruction.bytes,
            "symbol": instruction.location.function,
            "line": source.as_ref().and(instruction.location.line).map(|line| self.editor.get().line_out(line)),
            "location": source,
        })
    }

    pub(super) async fn modules(&self, arguments: ModulesArguments) -> Result<Answer> {
        let mut modules = Vec::new();
        for (index, target) in self.all_targets() {
            for (at, module) in target.debugger.modules().await?.into_iter().enumerate() {
                modules.push(json!({
                    "id": format!("{index}.{at}"),
                    "name": base_name(&module.path),
                    "path": module.path,
                    "addressRange": module.addresses.map(|range| format!("{:#x}-{:#x}", range.start, range.end)),
                    "symbolStatus": if module.has_symbols { "Symbols loaded" } else { "Symbols not loaded" },
                }));
            }
        }
        let number =
            |number: Option<i64>| number.and_then(|number| usize::try_from(number).ok()).filter(|number| *number > 0);
        let page = modules
            .iter()
            .skip(number(arguments.start_module).unwrap_or(0))
            .take(number(arguments.module_count).unwrap_or(usize::MAX));
        Ok(json!({"modules": page.collect::<Vec<_>>(), "totalModules": modules.len()}).into())
    }

    pub(super) async fn loaded_sources(&self) -> Result<Answer> {
        let mut files = BTreeSet::new();
        for (_, target) in self.all_targets() {
            files.extend(target.debugger.source_files().await?);
        }
        // Resolving can search or fetch, which is too much for every header of a program.
        let sources = self.sources();
        let paths = files.iter().map(|file| sources.known_for_editor(file)).filter(|path| path.is_absolute());
        Ok(json!({"sources": paths.map(|path| json!({"name": path.file_name().map(|name| name.to_string_lossy()), "path": path.to_string_lossy()})).collect::<Vec<_>>()}).into())
    }

    /// VS Code asks at any time, so having no debugger is no error.
    pub(super) async fn breakpoint_locations(&self, arguments: BreakpointLocationsArguments) -> Result<Answer> {
        let wanted = arguments.line..=arguments.end_line.unwrap_or(arguments.line);
        let lines = self
            .lines_with_code(arguments.source.path.as_deref())
            .await
            .into_iter()
            .map(|line| self.editor.get().line_out(line));
        Ok(json!({"breakpoints": lines.filter(|line| wanted.contains(line)).map(|line| json!({"line": line})).collect::<Vec<_>>()}).into())
    }

    pub(super) async fn lines_with_code(&self, path: Option<&str>) -> BTreeSet<u32> {
        let mut lines = BTreeSet::new();
        let Some(file) = path.map(|path| self.sources().for_debugger(Path::new(path))) else { return lines };
        for (_, target) in self.all_targets() {
            lines.extend(target.debugger.lines_with_code(&file).await.unwrap_or_default());
        }
        lines
    }
}
