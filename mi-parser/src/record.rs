use crate::{Fields, Text};

/// One line of GDB/MI output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    /// The reply to a command: `7^done,value="1"`.
    Result {
        /// The number that the command began with.
        token: Option<u64>,
        /// How the command ended.
        class: ResultClass,
        /// What it returned.
        fields: Fields,
    },
    /// Something that happened: `*stopped,…`, `+download,…` or `=thread-created,…`.
    Async {
        /// The command that caused it. Only old versions of gdb say.
        token: Option<u64>,
        /// Which of the three prefixes it has.
        kind: AsyncKind,
        /// Its name, such as `stopped`.
        class: String,
        /// Its details.
        fields: Fields,
    },
    /// Text: `~"…"`, `@"…"` or `&"…"`.
    Stream {
        /// Which of the three prefixes it has.
        kind: StreamKind,
        /// The text, unescaped. A multi-byte character can be split between two records.
        text: Text,
    },
    /// `(gdb)`.
    Prompt,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultClass {
    /// `^done`.
    Done,
    /// `^running`.
    Running,
    /// `^connected`.
    Connected,
    /// `^error`.
    Error,
    /// `^exit`.
    Exit,
}

/// The kind of an asynchronous record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsyncKind {
    /// `*`: the target started or stopped.
    Exec,
    /// `+`: progress of a slow operation.
    Status,
    /// `=`: anything else.
    Notify,
}

/// The kind of a stream record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StreamKind {
    /// `~`: what the command line would print.
    Console,
    /// `@`: output of a remote program.
    Target,
    /// `&`: gdb's warnings and errors.
    Log,
}
