//! The launch keys that depend on ROCm's runtime and driver.

use super::*;

#[test]
fn precise_memory_is_not_advised_where_it_has_failed() {
    let (_, stop) = Rig::StandIn(&["NO_PRECISE_MEMORY=1"]).fault_with("bugs wild", json!({"preciseMemory": true}));
    let description = stop["description"].as_str().unwrap();
    assert_has(description, "is set, but not every GPU here supports it.");
    assert!(!description.contains("stops at the access"), "{description}");
}
