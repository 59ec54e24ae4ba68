//! `until`, and Step Back.
