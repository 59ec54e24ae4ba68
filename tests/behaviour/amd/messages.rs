//! What ROCm says when a program goes wrong.
