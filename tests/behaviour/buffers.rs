//! `stats`, `save` and `compare`.
