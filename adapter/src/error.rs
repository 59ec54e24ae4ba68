/// Why something could not be done. The text is meant for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The debugger answered a command with an error.
    #[error("{0}")]
    Refused(String),
    /// The debugger has exited or does not answer.
    #[error("{0}")]
    Gone(String),
    /// The program resumed, or the editor withdrew the request. DAP fixes this text.
    #[error("cancelled")]
    Cancelled,
    #[error("{0}")]
    Other(String),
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
