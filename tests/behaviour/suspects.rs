//! A suspect has a part in the faulting access, or there is none.

use crate::rig::*;
use gpusan_dap_tests::tools;
use serde_json::json;

while_running!(a_guarded_null_pointer_is_innocent, every_guilty_lane_is_named, no_lane_is_blamed_for_what_all_did);

fn verdict(rig: Rig, kernel: &str) -> String {
    rig.fault_with(&format!("innocent {kernel}"), json!({})).1["description"].as_str().unwrap().to_owned()
}

fn a_guarded_null_pointer_is_innocent(rig: Rig) {
    assert_has(verdict(rig, "guarded"), "Suspect: lane 27, where at = 1099511627776.");
}

fn every_guilty_lane_is_named(rig: Rig) {
    let lanes = [5, 17, 29].map(|lane| format!("lane {lane}, where to = 0x40"));
    assert_has(verdict(rig, "several"), &format!("Suspect: {}.", lanes.join("; ")));
}

fn no_lane_is_blamed_for_what_all_did(rig: Rig) {
    assert_has(verdict(rig, "everyone"), "does not say which lane");
}

#[test]
fn without_the_source_there_is_no_suspect() {
    let empty = tempfile::tempdir().unwrap();
    let (_, stop) =
        Rig::Dump.fault_with("bugs wild", json!({"cwd": empty.path(), "coreDumpPath": tools::core("wild")}));
    assert_has(stop["description"].as_str().unwrap(), "does not say which lane");
}
