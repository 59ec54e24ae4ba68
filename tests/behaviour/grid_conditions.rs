//! Conditions on large grids.
