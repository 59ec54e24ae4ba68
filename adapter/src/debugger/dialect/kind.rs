//! Telling debuggers apart, and finding them.

use super::{Dialect, KNOWN, gdb};
use crate::Result;
use crate::mi::{Command, Connection};
use std::path::PathBuf;

/// How to recognise a debugger and the programs that need it, and where it is installed.
pub struct Kind {
    pub program: &'static str,
    pub(super) probe: Option<Probe>,
    pub(super) create: fn() -> Box<dyn Dialect>,
    /// Variables that name an installation, which has a `bin` folder.
    pub root_variables: &'static [&'static str],
    /// Folders under such an installation that may have the `bin` folder instead.
    pub root_parts: &'static [&'static str],
    /// Usual installations. A last `*` matches any ending.
    pub roots: &'static [&'static str],
    /// ELF sections that hold this vendor's device code.
    pub sections: &'static [&'static str],
    /// Beginnings of the names of this vendor's libraries.
    pub libraries: &'static [&'static str],
    /// A file that a machine has if this vendor's driver is loaded.
    pub device: Option<&'static str>,
    /// The ELF machine of dumps that hold only a GPU.
    pub dump_machine: Option<u16>,
    /// The owner of the ELF notes that mark a host dump as holding this vendor's GPU too.
    pub dump_note: Option<&'static str>,
}

impl Kind {
    pub fn debugs_kernels(&self) -> bool {
        self.probe.is_some()
    }

    /// The installations that the environment names.
    pub fn named_roots(&self) -> impl Iterator<Item = PathBuf> {
        let roots = self.root_variables.iter().filter_map(std::env::var_os).map(PathBuf::from);
        roots.flat_map(|root| [root.clone()].into_iter().chain(self.root_parts.iter().map(move |part| root.join(part))))
    }
}

/// What only this debugger has.
#[derive(Clone, Copy)]
pub(super) enum Probe {
    MiCommand(&'static str),
    Feature(&'static str),
}

pub async fn detect(mi: &Connection) -> Result<Box<dyn Dialect>> {
    for kind in KNOWN {
        let is_it = match kind.probe {
            Some(Probe::MiCommand(name)) => {
                let reply = mi.send(Command::new("-info-gdb-mi-command").arg(name)).await?;
                reply.fields.fields("command").and_then(|command| command.str("exists")) == Some("true")
            }
            Some(Probe::Feature(name)) => {
                let reply = mi.send(Command::new("-list-features")).await?;
                reply.fields.strings("features").any(|feature| feature == name)
            }
            None => false,
        };
        if is_it {
            return Ok((kind.create)());
        }
    }
    Ok((gdb::KIND.create)())
}
