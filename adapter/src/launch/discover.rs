//! Finds the debugger that fits.

use crate::key::Key;
use crate::vendor::{self, Vendor};
use crate::{Error, Result};
use std::path::{Path, PathBuf};

pub struct Choice {
    pub path: PathBuf,
    pub warning: Option<String>,
}

/// `vendor` is that of the GPU code in the program or dump.
pub fn choose(named: Option<&Path>, vendor: Option<Vendor>, is_dump: bool) -> Result<Choice> {
    if let Some(named) = named {
        let path = which::which(named).map_err(|_| {
            error!("The debugger {} ({}) does not exist or cannot be run", named.display(), Key::DebuggerPath)
        })?;
        return Ok(Choice { path, warning: None });
    }
    let mut warning = None;
    if let Some(facts) = vendor.map(Vendor::facts) {
        let (debugger, places) = (facts.debugger, [facts.root_variables, facts.roots].concat().join(", "));
        let missing =
            format!("{debugger} was not found on PATH or under {places}. Install it, or set {}.", Key::DebuggerPath);
        match vendor::find_debugger(vendor) {
            Some(path) => return Ok(Choice { path, warning: None }),
            None if is_dump => {
                let message = format!("This dump needs its vendor's debugger. {missing}");
                return Err(Error::DebuggerNotFound { debugger, message });
            }
            None => warning = Some(format!("Only host code can be debugged. {missing}")),
        }
    }
    let path = vendor::DEBUGGERS.into_iter().find_map(vendor::find_debugger).ok_or_else(|| {
        let debugger = vendor::debugger_name(None);
        let message = format!("No debugger was found. Install {debugger}, or set {}.", Key::DebuggerPath);
        Error::DebuggerNotFound { debugger, message }
    })?;
    Ok(Choice { path, warning })
}
