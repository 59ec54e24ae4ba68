//! Which frames are the user's own code. A library with debug information has lines too, but no mistake of theirs.

use super::{Frame, Location};

impl Location {
    /// System libraries give their files relative paths.
    pub fn is_users(&self) -> bool {
        self.is_outside_libraries() && self.file.as_ref().is_some_and(|file| file.starts_with('/'))
    }

    pub fn is_outside_libraries(&self) -> bool {
        let (function, file) = (self.function.clone(), self.file.clone());
        self.has_source() && !gpusan_reports::Frame { function, file, ..Default::default() }.is_library()
    }
}

pub fn is_library_file(file: &str) -> bool {
    gpusan_reports::Frame { file: Some(file.to_owned()), ..Default::default() }.is_library()
}

/// The innermost frame of the user's. A reproducible build gives their files relative paths too.
pub fn innermost(stack: &[Frame]) -> Option<&Frame> {
    let first = |test: fn(&Location) -> bool| stack.iter().find(|frame| test(&frame.location));
    first(Location::is_users).or(first(Location::is_outside_libraries))
}
