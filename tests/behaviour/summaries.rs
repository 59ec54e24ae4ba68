//! A row without a summary was read in all lanes, and they agree.

use crate::rig::*;
use gpusan_dap_tests::{Editor, Rows};

while_running!(a_difference_is_found_however_deep_or_small, shared_memory_mixes_with_a_callees_variables);

mod at_a_fault {
    use super::a_value_of_one_lane_says_so;
    at_faults!(a_value_of_one_lane_says_so);
}

fn fragments_at(rig: Rig, line: i64) -> Editor {
    let mut editor = rig.launch("fragments");
    editor.break_if(kernel_source("fragments"), line, "item 0");
    editor.go();
    editor.stopped();
    editor
}

fn a_difference_is_found_however_deep_or_small(rig: Rig) {
    let locals = fragments_at(rig, 22).locals();
    assert!(locals.named("fragment").value.ends_with("(sums[230]: others 230, NaN in lane 7)"), "{locals:?}");
    assert_has(&locals.named("far").value, "lane 7: 1000700250.5");
    assert_has(&locals.named("near").value, "lane 5: 5.00002");
    assert_eq!(locals.named("ratio").value, "0 (0.1 × lane; NaN in lane 11)", "a float's rounding is no outlier");
}

fn shared_memory_mixes_with_a_callees_variables(rig: Rig) {
    let mut editor = fragments_at(rig, 7);
    let top = editor.top();
    let values = ["total + tid", "owners[tid].id", "total"].map(|watch| editor.watch(&top, watch).value);
    assert_eq!(values, ["2.5 (2.5 + lane)", "0 (lane)", "2.5"]);
    assert_has(editor.console("find all owners[tid].id == 3"), "item (3,0,0)");
}

fn a_value_of_one_lane_says_so(rig: Rig) {
    let mut editor = rig.fault("halt");
    let (kernel, remark) = (kernel_frame(&mut editor), format!("161 (read in lane {} only)", rig.lane_of(161)));
    // The first assigns, and the second is gdb's own syntax.
    for watch in ["$copy = gid", "gid + 0 * sizeof({char}0)"] {
        assert_eq!(editor.watch(&kernel, watch).value, remark, "{watch}");
    }
}
