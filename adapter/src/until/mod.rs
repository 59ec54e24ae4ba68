//! Judges each step of a wave, to find the statement that makes a NaN or a condition true.
