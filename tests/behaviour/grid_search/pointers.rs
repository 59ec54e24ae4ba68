//! Reads through pointers and computed indices.

use crate::find::{assert_both_ways_agree, items, outcome};
use crate::rig::*;
use gpusan_dap_tests::Editor;
use serde_json::json;
use std::path::Path;

at_faults!(pointers_and_indices_are_followed, both_ways_agree_where_memory_ends);

/// Each condition with its matches.
const CONDITIONS: [(&str, &[i64]); 6] = [
    ("isnan(in[gid]) || p.out[i * 4 + d] == 42", &[10, 200]),
    ("isinf(p.halves[gid]) || *(in + gid - tid) == 64 && (tid + in)[1] == 3", &[66, 130]),
    ("nodes[gid].tag[1] == -9 || in[node->x / 3] == 12", &[9, 12]),
    ("tile[tid + 1] == 70 || square[tid / 8][j] == 99", &[70, 99]),
    ("s[j] == 8 * 21 + 5 || table[tid % 16] == 49 && gid < 30", &[7, 21, 23]),
    // One leads to shared memory in odd lanes and to global memory in even ones, and the other to private memory.
    ("*either == 7 || *either == 8 || *own == 8 * 9 + 1", &[7, 8, 9]),
];

/// A live NVIDIA GPU needs more warps before a snapshot pays.
fn at_the_trap(rig: Rig, log: &Path) -> Editor {
    rig.fault_with(if rig == Rig::Gpu { "indirect 12" } else { "indirect" }, json!({"logFile": log})).0
}

/// The matches among the first 256 work-items, which the debugger must not be asked about one by one.
fn found_in_bulk(editor: &mut Editor, log: &Path, condition: &str) -> Vec<i64> {
    let asked = || {
        let log = std::fs::read_to_string(log).unwrap();
        log.lines().filter(|line| line.contains("mi: -> ") && line.contains("* 64 < 0x100")).count()
    };
    let before = asked();
    let found = items(editor, &format!("({condition}) && blockIdx.x * 64 < 0x100"));
    assert!((1..32).contains(&(asked() - before)), "{condition}: {} lanes", asked() - before);
    found
}

fn pointers_and_indices_are_followed(rig: Rig) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut editor = at_the_trap(rig, log.path());
    for (condition, matches) in CONDITIONS {
        assert_eq!(found_in_bulk(&mut editor, log.path(), condition), matches, "{condition}");
    }
    assert_eq!(items(&mut editor, "data[at] + step == 170"), [165, 169], "members of `this`, and a reference");
    // On AMD the lanes that never entered the method are searched there too, with a stale `this`.
    if rig.is_nvidia() {
        assert_eq!(found_in_bulk(&mut editor, log.path(), "data[at] == 165"), [165]);
    }
}

fn both_ways_agree_where_memory_ends(rig: Rig) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut editor = at_the_trap(rig, log.path());
    let conditions = [
        "gid / 32 != 5 && (tid > 31 || wild) && *wild > 250",
        "node->next->next->x == 30",
        "in[gid % 3 == 1 ? 1L << 36 : gid % 64 == 8 ? -(1L << 36) : gid] == 5",
        "node->flag == 3 && weights[d] > 3 && gid < 20",
    ];
    assert_both_ways_agree(&mut editor, &conditions);
    let reply = outcome(&mut editor, "gid < 128 && *wild > 126");
    for part in ["item (127,0,0)", "could not be evaluated in 3 lanes"] {
        assert_has(&reply, part);
    }
}

#[test]
fn both_ways_agree_past_the_ends_of_a_dumps_shared_and_private_memory() {
    let conditions = ["tile[tid * 2] == 1", "tile[tid - 300] == 9", "s[j + tid * 9] == 0", "own[tid * 9] == 0"];
    assert_both_ways_agree(&mut Rig::Dump.fault("indirect"), &conditions);
}

#[test]
fn a_rocgdb_that_follows_generic_pointers_is_read_in_bulk_too() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut editor = at_the_trap(Rig::StandIn(&["ROCM=10.2", "WAVE_SIZE=32"]), log.path());
    let condition = "isnan(in[gid]) || *either == 7 || tile[threadIdx.x + 1] + node->x == 4 * 70";
    assert_eq!(found_in_bulk(&mut editor, log.path(), condition), [7, 70, 200]);
}
