//! The limit on a test's loop.

use crate::TIMEOUT;
use std::time::Instant;

/// Fails a test whose loop is still going round after [`TIMEOUT`].
pub struct Deadline(Instant);

impl Deadline {
    pub fn start() -> Self {
        Self(Instant::now() + TIMEOUT)
    }

    /// Call in each pass. `goal` is what would end the loop.
    #[track_caller]
    pub fn check(&self, goal: &str) {
        assert!(Instant::now() < self.0, "waited in vain until {goal}");
    }
}
