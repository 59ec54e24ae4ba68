//! `find` through pointers, and on a live GPU.
