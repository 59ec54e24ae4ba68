//! Real gfx942 code, in the recordings of upstream gdb on an emulator.

use crate::amd::upstream::recorded::{OPTIMISED, optimised_fault, recorded};
use crate::rig::assert_has;
use serde_json::json;

#[test]
fn each_recording_gives_its_lane_and_address() {
    for kind in OPTIMISED {
        let recording = std::fs::read_to_string(recorded(&format!("optimised-{kind}.mi"))).unwrap();
        let answer = recording.lines().find_map(|line| line.strip_prefix("<- ANSWER ")).unwrap();
        let (mut editor, stop) = optimised_fault(kind);
        let description = stop["description"].as_str().unwrap();
        // The memory that `chase`'s other lanes read was not recorded.
        let why = if kind == "chase" { "far from the other lanes' addresses" } else { "outside all mapped memory" };
        assert_has(description, "by wave (1,0,0)/1");
        assert_has(description, &format!(" lane 13: {answer} is {why}. Th"));
        assert_has(description, "can have been in flight");
        let panel = editor.request("gpusan/lanes", json!({}));
        assert_eq!(panel["rows"][0]["cells"][13]["text"], answer, "{kind}");
    }
}

#[test]
fn a_lane_that_is_masked_off_is_innocent_whatever_it_holds() {
    let panel = optimised_fault("scatter").0.request("gpusan/lanes", json!({}));
    assert_eq!(panel["rows"][0]["cells"][9]["kind"], "absent");
}
