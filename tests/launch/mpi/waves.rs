//! A kernel in every rank, on the ROCgdb stand-in.

use super::*;
use crate::rig::assert_has;

#[test]
fn waves_say_their_rank_and_the_console_takes_the_same_words() {
    let source = tools::repo_root().join("tests/kernels/tile.cu");
    let program = rocgdb_stand_in::build_kernel(&source, &tools::artifacts_dir());
    let mut editor = Editor::neovim();
    // The program cannot run without the stand-in, so the ranks that are not debugged do nothing.
    let launcher = mpirun(&["sh", "-c", r#"case $OMPI_COMM_WORLD_RANK in [03]) exec "$@"; esac"#, "sh"]);
    let mpi = json!({"launcher": launcher, "ranks": [0, 3]});
    editor.launch(job("", json!({"program": program, "miDebuggerPath": tools::stand_in(), "mpi": mpi})));
    editor.break_if(&source, 18, "item 161");
    editor.go();
    let first = await_both(&mut editor);
    let other = 3 - first;
    let names: Vec<_> = editor.threads().into_iter().map(|thread| thread.name).collect();
    assert!(names[0].starts_with(&format!("wave (2,0,0)/0 rank {first} #")), "{names:?}");
    assert!(names.is_sorted_by_key(|name| !name.starts_with("wave")), "{names:?}");
    let pasted = names.iter().find(|name| name.starts_with(&format!("wave (2,0,0)/0 rank {other} #"))).unwrap();
    let waves = editor.console("waves");
    assert!(waves.starts_with("ranks 0, 3: ") || waves.contains("\nrank 3: "), "{waves}");

    let mut go = |line: &str, rank: u32, gid: &str| {
        assert_has(&editor.console(line), &[&format!("rank {rank}")]);
        editor.stopped();
        assert_eq!(shown_rank(&mut editor), rank, "{line}");
        assert_eq!(value(&mut editor, "gid").split(' ').next(), Some(gid), "{line}");
    };
    go(pasted.rsplit_once(' ').unwrap().0, other, "161");
    go(&format!("wave (2,0,0)/0 rank {first} lane 5"), first, "133");
    go(&format!("item 140 rank {other}"), other, "140");
    go(&format!("find gid == 150 rank {first}"), first, "150");
    go("find gid == 151", first, "151");
    let all = editor.console("find all gid == 152");
    assert_has(&all, &["(2,0,0)/0 lane 24 rank 0", "(2,0,0)/0 lane 24 rank 3"]);
    editor.stopped();
    assert_has(&editor.console("find gid < 0"), &["No match"]);
}
