//! Commands that the user types for the debugger.

use super::Debugger;
use crate::mi::{Command, Pace};
use crate::model::{FrameContext, ThreadKey, Wave};
use crate::{Error, Result};
use regex::Regex;
use std::sync::LazyLock;

/// Commands that run the rest of the line as a command: `thread apply all -q`, `with print pretty --`.
static WRAPPERS: LazyLock<Regex> = regex!(
    r"^(?:(?:w|wi|wit|with)\s.*?\s--\s+|(?:(?:t\w*|f\w*|lane)\s+a\w*|taas|faas|tfaas)(?:\s+(?:all|level|-\S*|[\d$]\S*))*\s+)*"
);
static SHELL: LazyLock<Regex> = regex!(r"^(?:!|she(?:l|ll)?\s)\s*(\S.*)");

/// Each command's full name and shortest abbreviation. These read more lines, which would be ours.
const ALWAYS_WAIT: [(&str, &str); 13] = [
    ("commands", "comm"),
    ("define", "def"),
    ("document", "doc"),
    ("if", "if"),
    ("while", "while"),
    ("actions", "ac"),
    ("edit", "ed"),
    ("explore", "expl"),
    ("layout", "la"),
    ("focus", "foc"),
    ("tui", "tui"),
    ("guile-repl", "guile-"),
    ("gr", "gr"),
];
/// These do if nothing follows them.
const WAIT_IF_BARE: [(&str, &str); 9] = [
    ("python", "py"),
    ("python-interactive", "python-"),
    ("pi", "pi"),
    ("guile", "gu"),
    ("shell", "she"),
    ("!", "!"),
    ("compile", "compi"),
    ("compile code", "compile c"),
    ("expression", "expr"),
];

/// What a user's command did.
#[derive(Debug, Default)]
pub struct Outcome {
    pub text: String,
    pub resumed: bool,
    /// Where the debugger's focus is now: a thread, its wave if it is one, and a lane.
    pub focus: Option<(ThreadKey, Option<Wave>, u32)>,
}

/// The commands that do what `line` says without reading the debugger's input.
fn without_input(line: &str) -> Result<(Option<Command>, Command)> {
    let line = line.trim();
    let (wrappers, inner) = line.split_at(WRAPPERS.find(line).map_or(0, |found| found.end()));
    let word = inner.split(|letter: char| letter.is_whitespace() || letter == '(').next().unwrap_or("");
    let abbreviates =
        |text: &str, (full, shortest): &(&str, &str)| full.starts_with(text) && text.starts_with(shortest);
    if ALWAYS_WAIT.iter().any(|name| abbreviates(word, name))
        || WAIT_IF_BARE.iter().any(|name| abbreviates(inner, name))
        || inner.starts_with("python\n")
    {
        fail!("`{word}` would wait for input, which the console cannot give. Put it in a file, and run `source FILE`.");
    }
    Ok(match SHELL.captures(inner) {
        Some(shell) => (None, Command::console(&format!("{wrappers}shell exec </dev/null 2>&1; {}", &shell[1]))),
        None if abbreviates(word, &("python", "py")) || word == "pi" => {
            (Some(Command::console("python import io, sys; sys.stdin = io.StringIO()")), Command::console(line))
        }
        None => (None, Command::typed(line)),
    })
}

impl Debugger {
    /// Runs MI or command-line text.
    pub async fn run_typed(&self, context: Option<FrameContext>, line: &str) -> Result<Outcome> {
        let (preparation, command) = without_input(line)?;
        if !super::only_continues(line) {
            self.need_all_symbols().await;
        }
        preparation.into_iter().for_each(|preparation| self.mi.post(preparation));
        // Set-up commands and the shell may wait for the network.
        let pace = if context.is_none() || SHELL.is_match(line.trim()) { Pace::Waiting } else { Pace::Interruptible };
        self.all_at(context, Vec::new()).await?;
        let selection = self.selection(context)?;
        let (replies, learn) =
            self.settings.around(&self.mi, || self.send_selected(selection, vec![command.at_pace(pace)]));
        let reply = self.after_call(replies.await.1.pop().unwrap_or(Err(Error::Cancelled)));
        if !reply.as_ref().is_ok_and(|reply| reply.resumed) {
            learn.await;
        }
        let reply = reply?;
        let text = format!("{}{}{}", reply.log, reply.console, reply.fields).trim_end().to_owned();
        let Some(context) = context.filter(|_| !reply.resumed) else {
            return Ok(Outcome { text, resumed: reply.resumed, focus: None });
        };
        let on_gpu = match self.dialect.gpu() {
            Some(gpu) => gpu.focus_after(self, context, &reply).await?,
            None => None,
        };
        let selected = reply.selected.and_then(|selected| selected.parse("id")).or(reply.fields.parse("new-thread-id"));
        let focus = match on_gpu {
            Some((wave, lane)) => Some((ThreadKey::Wave(wave.key), Some(wave), lane)),
            None => selected.map(|number| (ThreadKey::Host(number), None, 0)),
        };
        Ok(Outcome { text, resumed: false, focus })
    }
}

#[cfg(test)]
mod tests {
    use super::without_input;

    #[test]
    fn only_commands_that_read_more_lines_are_refused() {
        for line in [
            "commands 1",
            "comm",
            "define x",
            "if(1)",
            "python",
            " pi ",
            "shell",
            "thread apply all -q python",
            "with print pretty -- while 1",
        ] {
            assert!(without_input(line).is_err(), "{line}");
        }
        for line in [
            "python print(1)",
            "print define",
            "thread apply 7-22 -- advance 46",
            "info frame",
            "lane 3",
            "l",
            "-break-commands 1 x",
            "shell ls",
        ] {
            assert!(without_input(line).is_ok(), "{line}");
        }
    }
}
