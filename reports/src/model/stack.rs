use super::{Access, WorkItem, library};
use crate::text;

const MAX_FRAMES: usize = 128;
const FORTRAN: &[&str] = &["cuf", "f", "for", "f77", "f90", "f95", "f03", "f08"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Frame {
    pub function: Option<String>,
    /// As the log prints it. A file can be known when its line was lost.
    pub file: Option<String>,
    /// Never 0.
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub module: Option<String>,
    /// An address in the logged process.
    pub pc: Option<u64>,
    /// From the start of `module`, or without one, of the function or kernel.
    pub offset: Option<u64>,
}

impl Frame {
    pub fn has_location(&self) -> bool {
        self.file.is_some() && self.line.is_some()
    }

    /// Whether it belongs to an SDK, a runtime, a sanitizer or the system, judging by its names.
    pub fn is_library(&self) -> bool {
        library::owns(self)
    }

    /// Judging by its file's extension.
    pub fn is_fortran(&self) -> bool {
        let extension = self.file.as_deref().and_then(|file| file.rsplit_once('.')).map_or("", |(_, ending)| ending);
        FORTRAN.iter().any(|fortran| fortran.eq_ignore_ascii_case(extension))
    }

    pub(crate) fn set_location(&mut self, file: &str, line: u32, column: Option<u32>) {
        self.file = text::known(file);
        self.line = Some(line).filter(|&line| line > 0 && self.file.is_some());
        self.column = column.filter(|&column| column > 0 && self.line.is_some());
    }

    /// From `FILE:LINE[:COLUMN]`.
    pub(crate) fn at(location: &str) -> Option<Self> {
        let (file, line, column) = text::line_suffix(location)?;
        let mut frame = Self::default();
        frame.set_location(file, line, column);
        Some(frame)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// The faulting access, or the bad call.
    Access,
    /// The other side of a race or a deadlock.
    OtherAccess,
    Allocation,
    Free,
    /// The host's call that launched the kernel.
    Launch,
    /// Where an uninitialised value came from.
    Origin,
    ThreadCreation,
    /// The failed `assert`, which the program prints itself.
    Assertion,
    Related,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Access => "access",
            Self::OtherAccess => "other-access",
            Self::Allocation => "allocation",
            Self::Free => "free",
            Self::Launch => "launch",
            Self::Origin => "origin",
            Self::ThreadCreation => "thread-creation",
            Self::Assertion => "assertion",
            Self::Related => "related",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stack {
    pub role: Role,
    /// A title for people, such as `freed by thread T0`.
    pub label: String,
    pub on_device: bool,
    pub access: Option<Access>,
    /// Who made this access, as the two sides of a race differ.
    pub work_item: Option<WorkItem>,
    /// Innermost first; at most 128.
    pub frames: Vec<Frame>,
}

impl Stack {
    /// The innermost frame that is the user's: one with a file if there is any, else one with a function.
    pub fn user_frame(&self) -> Option<&Frame> {
        let own = || self.frames.iter().filter(|frame| !frame.is_library());
        own().find(|frame| frame.file.is_some()).or_else(|| own().find(|frame| frame.function.is_some()))
    }

    pub(crate) fn new(role: Role, label: &str) -> Self {
        Self { role, label: text::clipped(label), on_device: false, access: None, work_item: None, frames: Vec::new() }
    }

    pub(crate) fn of_device(role: Role, label: &str) -> Self {
        Self { on_device: true, ..Self::new(role, label) }
    }

    pub(crate) fn push(&mut self, frame: Frame) {
        if self.frames.len() < MAX_FRAMES && frame != Frame::default() {
            self.frames.push(frame);
        }
    }
}
