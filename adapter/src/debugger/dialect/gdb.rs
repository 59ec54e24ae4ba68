//! Plain gdb, 13 and later. Nothing here needs its Python.

use super::{Aim, Dialect, Kind};
use crate::Result;
use crate::model::Place;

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

    fn aim(&self, place: Place) -> Result<Aim> {
        Ok(Aim::thread(place.thread.number().ok_or_else(|| error!("gdb has no waves"))?, place.level))
    }
}
