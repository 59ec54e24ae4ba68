//! Reads through pointers and computed indices.

use crate::find::{assert_both_ways_agree, items, outcome};
use crate::rig::*;
use gpusan_dap_tests::Editor;
use serde_json::json;
use std::path::Path;

at_faults!(pointers_and_indices_are_followed, both_ways_agree_where_memory_ends);

/// Each condition with its matches among the first 256 work-items.
const IN_THE_KERNEL: [(&str, &[i64]); 10] = [
    ("isnan(in[gid])", &[200]),
    ("p.out[i * 4 + d] == 42", &[10]),
    ("isinf(p.halves[gid])", &[130]),
    ("*(in + gid - tid) == 64 && (tid + in)[1] == 3", &[66]),
    ("nodes[gid].tag[1] == -9 || node->x == 33", &[9, 11]),
    ("tile[tid + 1] == 70", &[70]),
    ("square[tid / 8][j] == 99", &[99]),
    ("s[j] == 8 * 21 + 5", &[21]),
    ("table[tid % 16] == 49 && gid < 30", &[7, 23]),
    ("in[node->x / 3] == 12", &[12]),
];

/// A live NVIDIA GPU needs more warps before a snapshot pays.
fn at_the_trap(rig: Rig, log: &Path) -> Editor {
    rig.fault_with(if rig == Rig::Gpu { "indirect 12" } else { "indirect" }, json!({"logFile": log})).0
}

/// In how many lanes the debugger is given the whole condition.
fn lanes_asked(editor: &mut Editor, log: &Path, condition: &str) -> usize {
    let asked = || {
        let log = std::fs::read_to_string(log).unwrap();
        log.lines().filter(|line| line.contains("mi: -> ") && line.contains("? 1 : 0")).count()
    };
    let before = asked();
    outcome(editor, condition);
    asked() - before
}

fn pointers_and_indices_are_followed(rig: Rig) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut editor = at_the_trap(rig, log.path());
    for (condition, matches) in IN_THE_KERNEL {
        assert_eq!(items(&mut editor, &format!("gid < 256 && ({condition})")), matches, "{condition}");
    }
    // Were any of them left to the debugger, all lanes would be.
    let none = IN_THE_KERNEL.map(|(condition, _)| format!("({condition}) && gid < 0")).join(" || ");
    let asked = lanes_asked(&mut editor, log.path(), &none);
    assert!((1..32).contains(&asked), "{asked} lanes");
    assert_eq!(items(&mut editor, "data[at] + step == 170"), [165, 169], "members of `this`, and a reference");
    assert!(lanes_asked(&mut editor, log.path(), "data[at] + step < 0") < 24);
}

fn both_ways_agree_where_memory_ends(rig: Rig) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut editor = at_the_trap(rig, log.path());
    let conditions = [
        "gid / 32 != 5 && *wild > 250",
        "gid / 32 != 5 && wild && *wild == 78",
        "node->next->next->x == 30",
        "in[gid % 3 == 1 ? 1L << 36 : gid] == 5",
        "in[gid % 64 == 7 ? -(1L << 36) : gid] == 6",
        "*either == 7 || *own == 8 * 9 + 1",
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
fn both_ways_agree_on_a_rocgdb_that_follows_generic_pointers() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut editor = at_the_trap(Rig::StandIn(&["ROCM=10.2", "WAVE_SIZE=32"]), log.path());
    assert_both_ways_agree(&mut editor, &["*wild > 250 || *either == 7", "node->next->x == s[j] + tile[tid + 1]"]);
    assert!(lanes_asked(&mut editor, log.path(), "in[gid] + node->x + tile[threadIdx.x + 1] + s[j] < 0") < 32);
}
