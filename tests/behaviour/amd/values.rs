//! Values and frames under each release of ROCgdb.
