//! Reading libraries' symbols only when they are needed. PyTorch's take longer than all the rest of a start, and a
//! kernel's breakpoint needs none of them.

use super::{BreakpointSpec, Debugger, HostEvent};
use crate::jit::{compilers, frameworks};
use crate::mi::{Command, Pace};
use crate::model::frame::base_name;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Symbols {
    /// They are read as libraries load, and nothing has depended on that yet.
    #[default]
    Unclaimed,
    Deferred,
    Needed,
}

impl BreakpointSpec {
    /// Whether it could be in any library. Whoever defers symbols reads those of compilers and what they make.
    pub(super) fn needs_all_symbols(&self) -> bool {
        match self {
            Self::Line { file, .. } => !frameworks::is_python(file),
            Self::HostEvent(HostEvent::Call(name)) => compilers::KNOWN.iter().all(|known| known.create != *name),
            Self::HostEvent(HostEvent::LibraryLoad) | Self::Address(_) => false,
            _ => true,
        }
    }
}

impl Debugger {
    /// Does nothing if a breakpoint or a command of the user's may depend on them. Call before the start.
    pub async fn defer_symbols(&self) {
        if self.symbols.get() == Symbols::Unclaimed
            && self.mi.send(Command::new("-gdb-show auto-solib-add")).await.is_ok_and(is_on)
            && self.mi.send(Command::new("-gdb-set auto-solib-add off")).await.is_ok()
        {
            self.symbols.set(Symbols::Deferred);
        }
    }

    pub fn has_deferred_symbols(&self) -> bool {
        self.symbols.get() == Symbols::Deferred
    }

    /// Reads one library's symbols, if they were deferred.
    pub async fn need_symbols_of(&self, library: &str) {
        if self.has_deferred_symbols() {
            let pattern = base_name(library).replace(|letter: char| !letter.is_ascii_alphanumeric(), ".");
            let _ = self.mi.send(Command::console(&format!("sharedlibrary {pattern}$")).at_pace(Pace::Laborious)).await;
        }
    }

    /// From now on, all are read.
    pub(super) async fn need_all_symbols(&self) {
        if self.has_deferred_symbols() {
            self.mi.post(Command::new("-gdb-set auto-solib-add on"));
            if self.mi.send(Command::console("sharedlibrary").at_pace(Pace::Laborious)).await.is_err() {
                return;
            }
        }
        self.symbols.set(Symbols::Needed);
    }
}

fn is_on(shown: crate::mi::Reply) -> bool {
    shown.fields.str("value") == Some("on")
}
