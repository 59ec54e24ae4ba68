//! Telling debuggers apart.

use super::{Dialect, KNOWN, gdb};
use crate::Result;
use crate::debugger::Debugger;
use crate::mi::{Command, Connection};
use crate::vendor::Vendor;

/// How to recognise a vendor's debugger. Where it is installed is among the vendor's facts.
pub(super) struct Kind {
    pub probe: Probe,
    pub create: fn() -> Box<dyn Dialect>,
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
            Probe::MiCommand(name) => {
                let reply = mi.send(Command::new("-info-gdb-mi-command").arg(name)).await?;
                reply.fields.fields("command").and_then(|command| command.str("exists")) == Some("true")
            }
            Probe::Feature(name) => {
                let reply = mi.send(Command::new("-list-features")).await?;
                reply.fields.strings("features").any(|feature| feature == name)
            }
        };
        if is_it {
            return Ok((kind.create)());
        }
    }
    Ok(Box::new(gdb::Gdb))
}

impl Debugger {
    /// Whose kernels this debugger can debug. `None` for plain gdb.
    pub fn vendor(&self) -> Option<Vendor> {
        self.dialect.vendor()
    }

    /// The line of the debugger's banner that has its release. cuda-gdb names the gdb that it is built on further down.
    pub async fn version(&self) -> Option<String> {
        let banner = self.mi.send(Command::new("-gdb-version")).await.ok()?.console;
        let line = banner.lines().find(|line| line.to_lowercase().contains("gdb")).or(banner.lines().next());
        Some(line?.trim().into())
    }

    pub async fn has_python(&self) -> bool {
        self.mi.send(Command::console("python pass")).await.is_ok()
    }
}
