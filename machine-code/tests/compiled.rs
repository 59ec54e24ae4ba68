//! Compilers' code for GPUs that have run nothing here. With no registers at all, it is followed from its entry.

mod common;

use common::{explained, lane};
use gpusan_machine_code::{Explanation, InstructionSet, Read, Reason, Space};

const TABLE: u64 = 0x7f00_ffff_0000;
const INDEX: u64 = 0x7f10_0000_0000;
const ARGUMENTS: u64 = 0x7f20_0000_0000;
const PITCH: i64 = 1000;
const WILD: i32 = -1_900_000_001;

fn listing(name: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("{}/tests/listings/{name}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap();
    text.lines().map(str::to_owned).collect()
}

/// The first argument is the table, and the second the indices, of which element 128 + 13 is wild.
fn argument(offset: u64, pitch_offset: u64) -> Option<u64> {
    match offset {
        0..16 => Some([TABLE, INDEX][offset as usize / 8] >> (offset % 8 * 8) & 0xffff_ffff),
        _ => (offset == pitch_offset).then_some(PITCH as u64),
    }
}

fn global(address: u64) -> Option<u64> {
    match address {
        _ if address == INDEX + 4 * (128 + 13) => Some(u64::from(WILD as u32)),
        _ if (INDEX..INDEX + 4096).contains(&address) => Some(address % 97),
        _ => (TABLE..TABLE + (1 << 20)).contains(&address).then_some(1),
    }
}

fn assert_blames_lane_13(found: &Explanation, element_size: i64, name: &str) {
    let address = TABLE.wrapping_add_signed((i64::from(WILD >> 2) * PITCH + i64::from(WILD & 3)) * element_size);
    let bad =
        found.bad_lanes.iter().map(|bad| (bad.lane, bad.address.map(|own| own.offset), bad.reason, bad.is_proven));
    assert_eq!(Vec::from_iter(bad), [(13, Some(address), Reason::Unmapped, true)], "{name}");
}

#[test]
fn sass_from_turing_to_blackwell() {
    for (name, first_argument) in [("sm_75", 0x160), ("sm_80", 0x160), ("sm_120", 0x380)] {
        let listing = listing(name);
        let load = listing.iter().position(|line| line.starts_with("LDG.E.U16")).unwrap();
        let memory = |Read { address, .. }| match address.space {
            Space::Constant(0) => argument(address.offset.checked_sub(first_argument)?, 0x28),
            _ => global(address.offset),
        };
        let lanes = (0..32).map(|index| lane(index, load + 1)).collect();
        assert_blames_lane_13(&explained(InstructionSet::Sass, &listing, load, lanes, memory), 2, name);
    }
}

#[test]
fn gcn_cdna_and_rdna() {
    for (name, width, pointer) in [("gfx906", 64, 4), ("gfx90a", 64, 4), ("gfx1030", 32, 4), ("gfx1100", 32, 0)] {
        // The hardware puts the arguments' address in two registers.
        let entry =
            [0, 1].map(|word| format!("s_mov_b32 s{}, {:#x}", pointer + word, (ARGUMENTS >> (32 * word)) as u32));
        let listing = [entry.into(), listing(name)].concat();
        let load = listing.iter().rposition(|line| line.starts_with("global_load")).unwrap();
        let memory = |Read { address, .. }| match address.offset.checked_sub(ARGUMENTS) {
            Some(offset) => argument(offset, 0x18),
            None => global(address.offset),
        };
        let lanes = (0..width).map(|index| lane(index, load + 1)).collect();
        assert_blames_lane_13(&explained(InstructionSet::Amdgcn(width), &listing, load, lanes, memory), 4, name);
    }
}
