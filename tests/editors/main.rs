//! Real Helix, Neovim and Emacs, with exactly what `gpusan-dap setup` prints, and the examples.

mod emacs;
mod examples;
mod helix;
mod neovim;
mod replay;
mod setup;
mod terminal;
mod workspace;
