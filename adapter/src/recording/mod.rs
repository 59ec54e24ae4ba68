//! The stops that a stepped wave has left, kept so that the user can step back through them.
