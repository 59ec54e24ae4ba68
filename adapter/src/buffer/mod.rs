//! Whole buffers as tensors.
