//! The linker's symbols, which code has even with no debug information.

use super::Debugger;
use super::stack::without_suffix;
use crate::mi::Command;
use regex::Regex;
use std::path::PathBuf;
use std::sync::LazyLock;

static SYMBOL: LazyLock<Regex> = regex!(r"(?m)^(.+?)(?: \+ \d+)? in section (\S+)(?: of (.+))?$");

pub struct Symbol {
    /// Demangled, with its parameters.
    pub name: String,
    pub section: String,
    /// The file that the debugger has read it from, on the debugger's machine.
    pub file: Option<PathBuf>,
}

impl Debugger {
    pub(super) async fn symbol_at(&self, address: u64) -> Option<Symbol> {
        let said = self.mi.send(Command::console(&format!("info symbol {address:#x}"))).await.ok()?.console;
        let found = SYMBOL.captures(&said)?;
        Some(Symbol {
            name: without_suffix(&found[1]),
            section: found[2].into(),
            file: found.get(3).map(|own| own.as_str().into()),
        })
    }
}
