//! Plain gdb, 13 and later. Nothing here needs its Python.

use super::{Dialect, FrameSelection};
use crate::Result;
use crate::model::FrameContext;

pub(super) struct Gdb;

impl Dialect for Gdb {
    fn name(&self) -> &'static str {
        "gdb"
    }

    fn selection(&self, context: FrameContext) -> Result<FrameSelection> {
        Ok(FrameSelection::thread(context.thread.number().ok_or_else(|| error!("gdb has no waves"))?, context.level))
    }
}
