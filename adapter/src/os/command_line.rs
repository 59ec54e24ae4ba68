//! A program with its arguments, to run here or to hand to a shell.

use std::path::PathBuf;
use tokio::process::Command;

/// Changes to an environment, in order. `None` removes a variable.
pub type Environment = Vec<(String, Option<String>)>;

#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub environment: Environment,
    pub directory: Option<PathBuf>,
}

impl CommandLine {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        command
    }
}

/// Quotes for `/bin/sh`. `shell_words::quote` would leave `{1,2}` to bash, and ` ~` to gdb, which expands that even
/// inside quotes.
pub fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''").replace('~', "''~"))
}
