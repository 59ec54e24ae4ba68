/// Why something could not be done. The text is meant for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The debugger answered a command with an error.
    #[error("{0}")]
    Refused(String),
    /// The debugger has exited or does not answer.
    #[error("{0}")]
    Gone(String),
    /// The debugger that is needed is not installed. `debugger` is its file name.
    #[error("{message}")]
    DebuggerNotFound { debugger: &'static str, message: String },
    /// The program could not be loaded, started or attached to.
    #[error("{0}")]
    NotStarted(String),
    /// The program resumed, or the editor withdrew the request. DAP fixes this text.
    #[error("cancelled")]
    Cancelled,
    #[error("{0}")]
    Other(String),
}

impl Error {
    /// The same kind of error, with a further line of text.
    pub fn with_note(self, note: &str) -> Self {
        let add = |text: String| format!("{text}\n{}", note.trim_end());
        match self {
            _ if note.trim().is_empty() => self,
            Self::Cancelled => self,
            Self::DebuggerNotFound { debugger, message } => Self::DebuggerNotFound { debugger, message: add(message) },
            Self::NotStarted(text) => Self::NotStarted(add(text)),
            other => Self::Other(add(other.to_string())),
        }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Makes an [`Error::Other`] from a format string.
macro_rules! error {
    ($($text:tt)*) => { $crate::Error::Other(format!($($text)*)) };
}

/// Returns an [`Error::Other`] made from a format string.
macro_rules! fail {
    ($($text:tt)*) => { return Err(error!($($text)*)) };
}
