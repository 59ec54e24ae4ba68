//! The manual's commands give the output that it shows.
