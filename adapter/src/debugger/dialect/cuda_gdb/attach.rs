//! Attaching, which kills the process on some releases.
//!
//! cuda-gdb calls a function in the process when `-target-attach` has already answered. gdb 14 then prints the token of
//! a command that is not there, and crashes. The process is left inside the call, and dies of SIGTRAP.

use crate::mi::Command;
use regex::Regex;
use std::sync::LazyLock;

static RELEASE: LazyLock<Regex> = regex!(r"cuda-gdb (\d+)\.(\d+)");

/// `None` if `-target-attach` serves. `version` is from the banner.
pub fn command(version: &str, pid: u32) -> Option<Command> {
    let found = RELEASE.captures(version)?;
    let release: (u32, u32) = (found[1].parse().ok()?, found[2].parse().ok()?);
    // `pipe` waits for all of the attach. Later releases never come back from it.
    ((12, 5)..(13, 1)).contains(&release).then(|| Command::console(&format!("pipe attach {pid} | cat >/dev/null")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_releases_that_crash_wait_for_the_attach() {
        let waits = |release| super::command(&format!("NVIDIA (R) cuda-gdb {release}"), 7).is_some();
        assert_eq!(["12.4", "12.9", "13.0", "13.1", "13.2"].map(waits), [false, true, true, false, false]);
    }
}
