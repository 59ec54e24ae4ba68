//! Steps and pauses.

use super::*;

fn active_lanes(editor: &mut Editor) -> Vec<usize> {
    let top = editor.top();
    let lanes = editor.scope(&top, "Lanes");
    (0..lanes.len()).filter(|&lane| !lanes[lane].value.contains("inactive")).collect()
}

#[test]
fn a_pause_where_exec_is_borrowed_shows_the_programs_lanes() {
    for rig in [ROCM_7, Rig::StandIn(&["WAVE_SIZE=32"])] {
        let (mut editor, _) = detour_at(rig, "spin", 12, json!({}));
        until("only the waves that spin are left", || {
            editor.resume("continue");
            pause(&mut editor);
            editor.console("waves").starts_with("2 waves")
        });
        assert_has(editor.console("-exec p/x $exec"), "0xffffffff");
        assert_eq!(active_lanes(&mut editor), [5]);
        assert_eq!(value(&mut editor, "tid"), "69");
    }
}
