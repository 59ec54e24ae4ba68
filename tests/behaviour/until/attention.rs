//! The manual's example: from a NaN in an attention kernel's output to the line that made it.

use crate::rig::{Rig, assert_has, kernel_source, own, value};
use gpusan_dap_tests::{Rows, TIMEOUT};
use serde_json::json;

while_running!(without_rocgdb: a_nan_in_the_output_leads_to_the_statement_that_made_it);

fn a_nan_in_the_output_leads_to_the_statement_that_made_it(rig: Rig) {
    let (source, mut editor) = (kernel_source("attn"), rig.launch("attn"));
    editor.break_at(&source, &[84]);
    editor.go();
    editor.stopped();
    let stats = editor.console("stats out,4x128x32");
    assert_has(&stats, "32 NaNs, the first at [1][37][0]");

    // Head 1 is the block's Y, and row 37 is in its third tile of 16.
    editor.break_if(&source, 32, "group 2,1,0");
    editor.request("restart", json!({}));
    editor.stopped();
    editor.take_events("progressEnd");
    let line = json!({"expression": "until nan", "context": "repl", "frameId": editor.top().id});
    let request = editor.send("evaluate", line);
    editor.try_event("progressEnd", 5 * TIMEOUT);
    let reply = editor.try_result(request).unwrap()["result"].as_str().unwrap().to_owned();
    editor.stopped();
    println!("{stats}\n{reply}");
    assert_has(&reply, &format!("attn.cu:54 made `alpha` a NaN in lanes 5, 21 of {} (2,1,0)/0", rig.word()));
    assert_has(&reply, "float alpha = __expf(m - m_new);");
    assert_has(&reply, "in lane 5: m = -inf, m_new = -inf");
    assert_eq!((editor.top().line, value(&mut editor, "lane")), (54, "5".into()));
    assert_has(&editor.locals().named("alpha").value, "NaN in lanes 5, 21");

    editor.step("stepBack");
    let before = editor.locals();
    assert_eq!(editor.top().line, 54);
    assert!(!before.named("alpha").value.contains("NaN"), "{}", before.named("alpha").value);
    assert_has(&before.named("m_new").value, "-inf in lanes 5, 21");
    assert!(editor.children(before.named("s")).iter().all(|score| own(score) == "-inf"));
    println!("{}\nm_new = {}\ns = {}", editor.top().name, before.named("m_new").value, before.named("s").value);

    editor.step("continue");
    assert_has(&editor.locals().named("alpha").value, "NaN in lanes 5, 21");
}
