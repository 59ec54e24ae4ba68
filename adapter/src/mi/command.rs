use super::Pace;
use std::fmt::Display;

/// One MI command. Arguments are quoted, so text from a user or a program cannot end the line.
#[derive(Clone, Debug)]
pub struct Command {
    operation: String,
    /// `--thread` and its like, which must come first.
    context: String,
    arguments: String,
    pub(super) shows_warnings: bool,
    pub(super) pace: Pace,
}

impl Command {
    /// `fixed` is the operation and any arguments that are ours: `-stack-list-variables --simple-values`.
    pub fn new(fixed: &str) -> Self {
        let line = fixed.trim().replace(['\n', '\r'], " ");
        let (operation, arguments) = line.split_at(line.find(' ').unwrap_or(line.len()));
        Self {
            operation: operation.into(),
            context: String::new(),
            arguments: arguments.into(),
            shows_warnings: false,
            pace: Pace::Quick,
        }
    }

    /// A command of gdb's own command line.
    pub fn console(line: &str) -> Self {
        Self::new("-interpreter-exec console").arg(line)
    }

    /// What a user typed: MI if it begins with `-`, else gdb's command line.
    pub fn typed(line: &str) -> Self {
        if line.trim_start().starts_with('-') { Self::new(line) } else { Self::console(line.trim()) }
    }

    pub fn arg(mut self, argument: impl Display) -> Self {
        let argument = argument.to_string();
        let is_plain = !argument.is_empty()
            && argument.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.#-".contains(&byte));
        self.arguments.push(' ');
        self.arguments.push_str(&if is_plain && !argument.starts_with("--") {
            argument
        } else {
            mi_parser::quote(argument)
        });
        self
    }

    /// Adds one of our own options after the arguments so far.
    pub fn flag(mut self, flag: &'static str) -> Self {
        self.arguments.push(' ');
        self.arguments.push_str(flag);
        self
    }

    /// Adds `--thread N` or its like, unless the user wrote that option.
    pub fn context(mut self, option: &'static str, number: u32) -> Self {
        if !self.arguments.split(' ').take(6).any(|word| word == option) || self.is_console() {
            self.context.push_str(&format!(" {option} {number}"));
        }
        self
    }

    /// Passes the warnings that this command causes on to the user.
    pub fn showing_warnings(self) -> Self {
        Self { shows_warnings: true, ..self }
    }

    pub fn at_pace(self, pace: Pace) -> Self {
        Self { pace, ..self }
    }

    pub(super) fn is_console(&self) -> bool {
        self.operation == "-interpreter-exec"
    }

    pub(super) fn line(&self, token: u64) -> String {
        format!("{token}{}{}{}\n", self.operation, self.context, self.arguments)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_cannot_become_a_command_or_an_option() {
        let evaluate = |text| Command::new("-data-evaluate-expression").arg(text).context("--thread", 6).line(1);
        assert_eq!(evaluate("a\"\n-gdb-exit"), "1-data-evaluate-expression --thread 6 \"a\\\"\\n-gdb-exit\"\n");
        assert_eq!(evaluate("--frame"), "1-data-evaluate-expression --thread 6 \"--frame\"\n");
    }
}
