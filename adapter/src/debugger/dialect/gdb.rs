//! Plain gdb, 13 and later. Nothing here needs its Python.

use super::{Dialect, FrameSelection, Kind};
use crate::Result;
use crate::model::FrameContext;

pub const KIND: Kind = Kind {
    program: "gdb",
    probe: None,
    create: || Box::new(Gdb),
    root_variables: &[],
    root_parts: &[],
    roots: &[],
    sections: &[],
    libraries: &[],
    device: None,
    dump_machine: None,
    dump_note: None,
};

struct Gdb;

impl Dialect for Gdb {
    fn name(&self) -> &'static str {
        "gdb"
    }

    fn selection(&self, context: FrameContext) -> Result<FrameSelection> {
        Ok(FrameSelection::thread(context.thread.number().ok_or_else(|| error!("gdb has no waves"))?, context.level))
    }
}
