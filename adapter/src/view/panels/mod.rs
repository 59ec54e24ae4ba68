//! A stop as data that is ready to draw. `vscode-extension/src/protocol.ts` has the same shapes.

mod brief;
pub mod dispatch;
mod element;
pub mod focus;
mod heat;
pub mod history;
pub mod lanes;
pub mod memory;
