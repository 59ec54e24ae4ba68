//! A suspect has a part in the faulting access, or there is none.

use crate::rig::*;
use gpusan_dap_tests::tools;
use serde_json::json;

while_running!(a_guarded_null_pointer_is_innocent, every_guilty_lane_is_named, no_lane_is_blamed_for_what_all_did);

fn verdict(rig: Rig, kernel: &str) -> String {
    rig.fault_with(&format!("innocent {kernel}"), json!({})).1["description"].as_str().unwrap().to_owned()
}

fn a_guarded_null_pointer_is_innocent(rig: Rig) {
    rig.assert_blames(&verdict(rig, "guarded"), 27, "at = 1099511627776.");
}

fn every_guilty_lane_is_named(rig: Rig) {
    if !rig.is_stand_in() {
        return assert_has(verdict(rig, "several"), "0x40 is a null pointer + 64. Also bad: lanes 17, 29.");
    }
    let lanes = [5, 17, 29].map(|lane| format!("lane {lane}, where to = 0x40"));
    assert_has(verdict(rig, "several"), &format!("Suspect: {}.", lanes.join("; ")));
}

fn no_lane_is_blamed_for_what_all_did(rig: Rig) {
    let all = format!("Also bad: lanes 1-{}.", rig.width() - 1);
    assert_has(verdict(rig, "everyone"), if rig.is_stand_in() { "does not say which lane" } else { &all });
}

#[test]
fn without_the_source_no_variable_is_named() {
    let empty = tempfile::tempdir().unwrap();
    let (_, stop) =
        Rig::Dump.fault_with("bugs wild", json!({"cwd": empty.path(), "coreDumpPath": tools::core("wild")}));
    assert_has(stop["description"].as_str().unwrap(), "lane 5, thread (37,0,0): 0x40 is a null pointer + 64. The GPU");
}
