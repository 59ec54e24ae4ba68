//! Makes a debugger that is at hand look like one that is not.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Writes a script that runs `debugger` between two programs for `sed -E`, which have no single quotes.
pub fn disguise(folder: &Path, debugger: &Path, commands: &str, replies: &str) -> PathBuf {
    let script = folder.join("gdb");
    let filters = format!("< <(sed -uE '{commands}') > >(sed -uE '{replies}')");
    let text = format!("#!/usr/bin/env bash\nexec '{}' \"$@\" {filters}\n", debugger.display());
    std::fs::write(&script, text).expect("the folder is writable");
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).expect("the script is ours");
    script
}
