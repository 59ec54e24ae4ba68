use crate::debugger::{Debugger, TIMEOUT, lane, stopped_at};

#[test]
fn a_memory_fault_is_late_and_blames_no_lane() {
    let mut debugger = Debugger::open("bugs", &[]);
    let stop = debugger.run("wild");
    assert_eq!((stop.str("signal-name"), stopped_at(&stop).as_str()), (Some("SIGSEGV"), "wild:15"));
    assert_eq!((stop.str("hit-lanes"), stop.str("lane-id")), (None, Some("0")));
    assert!(debugger.text.contains("precise memory violation signal reporting is not enabled"));
    assert_eq!(debugger.value(&lane(&stop, 37), "to"), "0x40");
}

#[test]
fn precise_memory_gives_the_line() {
    let mut debugger = Debugger::open("bugs", &[]);
    debugger.ok("-gdb-set amdgpu precise-memory on");
    assert_eq!(stopped_at(&debugger.run("wild")), "wild:14");
    assert!(!debugger.text.contains("precise memory violation"));
    assert!(debugger.console("", "show amdgpu precise-memory").contains("is on (currently enabled)"));
}

#[test]
fn an_assertion_aborts_the_wave_and_then_the_process() {
    let mut debugger = Debugger::open("bugs", &[]);
    let stop = debugger.run("assert");
    assert_eq!(stop.str("signal-name"), Some("SIGABRT"));
    assert_eq!(debugger.stack(&lane(&stop, 37))[1..], ["checked:19"]);
    let on_host = debugger.go("-exec-continue");
    assert_eq!((on_host.str("signal-name"), on_host.str("lane-id")), (Some("SIGABRT"), None));
    assert_eq!(debugger.go("-exec-continue").str("reason"), Some("exited-signalled"));
}

#[test]
fn spinning_lanes_let_the_rest_of_their_wave_reach_a_trap() {
    let mut debugger = Debugger::open("calls", &[]);
    let stop = debugger.run("");
    assert_eq!(debugger.stack(&lane(&stop, 5)), ["__trap:", "descend:11", "descend:7", "fork_calls:19"]);
    assert_eq!(debugger.value(&format!("{} --frame 2", lane(&stop, 5)), "value"), "1005");
}

#[test]
fn a_spinning_kernel_is_found_while_it_runs_and_can_be_interrupted() {
    let mut debugger = Debugger::open("bugs", &[]);
    debugger.ok("-exec-arguments spin");
    debugger.ok("-exec-run");
    let deadline = std::time::Instant::now() + TIMEOUT;
    while debugger.ok("-thread-list-ids").parse("number-of-threads") != Some(6) {
        assert!(std::time::Instant::now() < deadline, "the waves never appear");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    assert_eq!(debugger.lane_states("--thread 4"), "R".repeat(64));
    assert_eq!(debugger.error("-stack-list-frames --thread 4"), "Selected thread is running.");
    let stop = debugger.go("-exec-interrupt");
    assert_eq!((stop.str("signal-name"), stop.str("thread-id")), (Some("SIGINT"), Some("1")));
    assert_eq!(debugger.stack("--thread 7"), ["spin:30"]);
    debugger.value("--thread 7", "data[0] = 42");
    assert_eq!(debugger.go("-exec-continue").str("reason"), Some("exited-normally"));
}

#[test]
fn kernels_on_two_streams_run_at_once() {
    let mut debugger = Debugger::open("streams", &[]);
    let stop = debugger.run("");
    assert_eq!(debugger.stack(&lane(&stop, 9)), ["store:11", "writer:18"]);
    assert_eq!(debugger.value(&lane(&stop, 9), "to"), "0x40");
    let threads = debugger.ok("-thread-info");
    let waves = threads.rows("threads").filter_map(|row| row.str("target-id")?.strip_prefix("AMDGPU Wave "));
    let expected = ["1:3:1:1 (0,0,0)/0", "1:3:1:2 (1,0,0)/0", "1:4:2:3 (0,0,0)/0", "1:4:2:4 (1,0,0)/0"];
    assert_eq!(waves.collect::<Vec<_>>(), expected);
    let dispatches = debugger.ok("-dispatch-info");
    assert_eq!((dispatches.rows("dispatches").count(), dispatches.str("current-dispatch-id")), (2, Some("2")));
}

#[test]
fn sigint_interrupts_a_console_command() {
    let mut debugger = Debugger::open("bugs", &[]);
    debugger.break_at(30, "-t");
    debugger.run("spin");
    debugger.console("", "continue");
    // SAFETY: this only sends a signal, to a child that has not been waited for.
    assert_eq!(unsafe { libc::kill(debugger.process.id() as libc::pid_t, libc::SIGINT) }, 0);
    assert_eq!(debugger.event("stopped").str("signal-name"), Some("SIGINT"));
    assert_eq!(debugger.stack("--thread 4"), ["spin:30"]);
}
