use std::fmt;

/// Why a line is not GDB/MI, and where that became clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// What is wrong.
    pub kind: ParseErrorKind,
    /// The offset in the line, in bytes.
    pub offset: usize,
}

/// What is wrong with a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParseErrorKind {
    /// It does not follow the grammar. A program's own output looks like this.
    Syntax,
    /// A string has no closing quote.
    UnterminatedString,
    /// Tuples and lists are nested deeper than [`MAX_DEPTH`](crate::MAX_DEPTH).
    TooDeep,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            ParseErrorKind::Syntax => f.write_str("not GDB/MI")?,
            ParseErrorKind::UnterminatedString => f.write_str("unterminated string")?,
            ParseErrorKind::TooDeep => write!(f, "nested deeper than {}", crate::MAX_DEPTH)?,
        }
        write!(f, " at byte {}", self.offset)
    }
}

impl std::error::Error for ParseError {}

/// The error that travels through nom, which knows what is left rather than an offset.
pub(crate) struct Failure {
    pub kind: ParseErrorKind,
    pub remaining: usize,
}

pub(crate) type Parsed<'a, T> = nom::IResult<&'a [u8], T, Failure>;

impl Failure {
    pub fn fatal(kind: ParseErrorKind, input: &[u8]) -> nom::Err<Self> {
        nom::Err::Failure(Self { kind, remaining: input.len() })
    }
}

impl nom::error::ParseError<&[u8]> for Failure {
    fn from_error_kind(input: &[u8], _: nom::error::ErrorKind) -> Self {
        Self { kind: ParseErrorKind::Syntax, remaining: input.len() }
    }

    fn append(_: &[u8], _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }

    fn or(self, other: Self) -> Self {
        if self.remaining <= other.remaining { self } else { other }
    }
}
