use crate::debugger::Debugger;
use std::time::{Duration, Instant};

/// The field of `/proc/PID/stat` at this index, counted from the state.
fn stat(process: u32, index: usize) -> Option<String> {
    let text = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    Some(text.rsplit_once(") ")?.1.split(' ').nth(index)?.into())
}

fn assert_nothing_outlives(end: fn(&mut Debugger)) {
    let mut debugger = Debugger::open("bugs", &[]);
    debugger.break_at(30, "-t");
    debugger.run("spin");
    debugger.ok("-exec-continue");
    let program: u32 = debugger.event("thread-group-started").parse("pid").unwrap();
    let gdb = stat(program, 1).unwrap().parse().unwrap();
    end(&mut debugger);
    let deadline = Instant::now() + Duration::from_secs(60);
    while [program, gdb, debugger.process.id()].iter().any(|id| stat(*id, 0).is_some_and(|state| state != "Z")) {
        assert!(Instant::now() < deadline, "a process is left");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn nothing_outlives_the_end_of_input() {
    assert_nothing_outlives(|debugger| debugger.process.stdin = None);
}

#[test]
fn nothing_outlives_a_kill() {
    assert_nothing_outlives(|debugger| debugger.process.kill().unwrap());
}

#[test]
fn nothing_outlives_gdb_exit() {
    assert_nothing_outlives(|debugger| drop(debugger.ok("-gdb-exit")));
}
