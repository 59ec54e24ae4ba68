//! The manual's commands give the output that it shows, and its links lead somewhere. `docs/testing.md` has the
//! convention for its examples.

mod examples;
mod links;
mod page;
