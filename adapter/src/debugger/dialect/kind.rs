//! Telling debuggers apart.

use super::{Dialect, KNOWN, gdb};
use crate::debugger::Debugger;
use crate::mi::{Command, Connection};
use crate::vendor::Vendor;
use crate::{Error, Result};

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
    Setting(&'static str),
}

impl Probe {
    async fn ask(self, mi: &Connection) -> Result<bool> {
        Ok(match self {
            Self::MiCommand(name) => {
                let reply = mi.send(Command::new("-info-gdb-mi-command").arg(name)).await?;
                reply.fields.fields("command").and_then(|command| command.str("exists")) == Some("true")
            }
            Self::Feature(name) => {
                let reply = mi.send(Command::new("-list-features")).await?;
                reply.fields.strings("features").any(|feature| feature == name)
            }
            Self::Setting(name) => mi.send(Command::new("-gdb-show").flag(name)).await.map(|_| true)?,
        })
    }
}

pub async fn detect(mi: &Connection) -> Result<Box<dyn Dialect>> {
    for kind in KNOWN {
        match kind.probe.ask(mi).await {
            Ok(true) => return Ok((kind.create)()),
            Ok(false) | Err(Error::Refused(_)) => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(Box::new(gdb::Gdb))
}

impl Debugger {
    /// Whose kernels this debugger can debug. `None` for plain gdb.
    pub fn vendor(&self) -> Option<Vendor> {
        self.dialect.vendor()
    }

    /// The vendor whose kernels this debugger can follow, though it acts as plain gdb until a program has some.
    pub fn awaited_vendor(&self) -> Option<Vendor> {
        self.dialect.awaited_vendor()
    }

    /// Makes such a debugger ready for kernels before the first one is loaded.
    pub fn expect_gpu(&self) {
        self.dialect.expect_gpu();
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
