//! A stop as data that is ready to draw. `vscode-extension/src/protocol.ts` has the same shapes.

mod brief;
pub mod dispatch;
pub mod focus;
mod heat;
pub mod heat_map;
pub mod history;
pub mod lanes;
pub mod memory;
mod shared_variables;

use crate::Result;
use crate::model::NumberFormat;

fn number_format(name: &str) -> Result<NumberFormat> {
    NumberFormat::parse(name).ok_or_else(|| error!("`{name}` is not a type. Types: {}.", NumberFormat::names()))
}
