//! Naming a file to gdb so that the name is only a name.

use super::Debugger;
use crate::Result;
use crate::mi::Command;
use crate::os::shell_word;
use std::path::Path;

/// How every alias from [`Debugger::literal_path`] starts.
pub(super) const ALIAS_FOLDER: &str = "/proc/";

/// Quotes for the commands that split their arguments as gdb's command line does, which knows no octal escapes.
pub(super) fn file_word(path: &str) -> String {
    format!("\"{}\"", path.replace('\\', r"\\").replace('"', "\\\""))
}

/// Whether a path means the same to gdb and to a shell, with no quotes.
pub(super) fn is_plain(path: &str) -> bool {
    path.chars().all(|letter| letter.is_alphanumeric() || "/._-+".contains(letter))
}

impl Debugger {
    /// A name for a file on the debugger's machine that gdb will take as it is.
    ///
    /// gdb expands a `~` after a blank, trims blanks at the end and stops at a line's end, and no quoting prevents that.
    /// Such a file is named by the descriptor of a process that holds it open for as long as gdb lives.
    pub(super) async fn literal_path(&self, path: &Path) -> Result<String> {
        let mut text = path.to_string_lossy().into_owned();
        if text.starts_with(['-', '~']) || text.starts_with(char::is_whitespace) {
            text.insert_str(0, "./");
        }
        if ![" ~", "\t~", "\n", "\r"].iter().any(|mark| text.contains(mark)) && !text.ends_with(char::is_whitespace) {
            return Ok(text);
        }
        let holder = "(while kill -s 0 $PPID; do sleep 1; done) </dev/null >/dev/null 2>&1";
        let line = format!("shell exec 7<{}; {holder} & echo {ALIAS_FOLDER}$!/fd/7", shell_word(&text));
        let printed = self.mi.send(Command::console(&line)).await?.console;
        let alias = printed.lines().rfind(|line| line.starts_with(ALIAS_FOLDER));
        alias.map(String::from).ok_or_else(|| error!("{text:?} does not exist or cannot be read"))
    }
}
