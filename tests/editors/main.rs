//! Real Helix and Neovim, with exactly what `gpusan-dap setup` prints, and the examples.

mod examples;
mod helix;
mod neovim;
mod replay;
mod setup;
mod terminal;
mod workspace;
