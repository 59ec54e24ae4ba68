use crate::debugger::{Debugger, lane, stopped_at};
use mi_parser::Fields;

fn tile_at(line: u32, blocks: &str, options: &[&str]) -> (Debugger, Fields) {
    let mut debugger = Debugger::open("tile", options);
    debugger.break_at(line, "-t");
    let stop = debugger.run(blocks);
    (debugger, stop)
}

fn steps(debugger: &mut Debugger, options: &str, verbs: &[&str]) -> Vec<String> {
    verbs.iter().map(|verb| stopped_at(&debugger.go(&format!("-exec-{verb} {options}")))).collect()
}

#[test]
fn a_step_follows_the_current_lane() {
    for (index, branch) in [(0, "tile_sum:22"), (1, "tile_sum:20")] {
        let (mut debugger, stop) = tile_at(18, "2", &[]);
        assert_eq!(steps(&mut debugger, &lane(&stop, index), &["next"; 3]), ["tile_sum:19", branch, "tile_sum:23"]);
        assert_eq!(debugger.lane_states(""), "A".repeat(64));
    }
}

#[test]
fn into_a_call_and_out_but_not_into_the_runtime() {
    let (mut debugger, stop) = tile_at(17, "2", &["WAVE_SIZE=32"]);
    let options = lane(&stop, 1);
    let barrier = steps(&mut debugger, &options, &["step", "step", "step", "step"]);
    assert_eq!(barrier, ["__syncthreads:707", "__barrier:704", "__work_group_barrier:701", "__work_group_barrier:702"]);
    steps(&mut debugger, &options, &["finish"; 3]);
    let places = steps(&mut debugger, &options, &["step", "step", "step", "step", "finish"]);
    assert_eq!(places, ["tile_sum:18", "tile_sum:19", "tile_sum:20", "scale:7", "tile_sum:20"]);
    assert!(debugger.error(&format!("-exec-finish {options}")).contains("outermost frame"));
    assert_eq!(steps(&mut debugger, &lane(&stop, 0), &["next"]), ["tile_sum:22"]);
}

#[test]
fn inlined_calls_are_stepped_over_or_into() {
    for (verb, place) in [("next", "stencil<float, 5>:27"), ("step", "pick<float, 5, 7>:7")] {
        let mut debugger = Debugger::open("shapes", &[]);
        debugger.break_at(26, "-t");
        let stop = debugger.run("");
        debugger.ok("-gdb-set scheduler-locking step");
        assert_eq!(steps(&mut debugger, &lane(&stop, 0), &[verb]), [place]);
    }
}

#[test]
fn another_wave_takes_a_step_over_unless_the_scheduler_is_locked() {
    let mut debugger = Debugger::open("tile", &[]);
    debugger.break_at(18, "");
    let first = debugger.run("3");
    debugger.console(&lane(&first, 0), "with scheduler-locking on -- next");
    assert_eq!(stopped_at(&debugger.event("stopped")), "tile_sum:19");
    let stop = debugger.go(&format!("-exec-next {}", lane(&first, 0)));
    assert_eq!((stop.str("reason"), stop.str("thread-id")), (Some("breakpoint-hit"), Some("5")));
}

#[test]
fn stepping_off_the_end_has_no_stop_record() {
    let (mut debugger, stop) = tile_at(24, "1", &[]);
    debugger.ok(&format!("-exec-next {}", lane(&stop, 0)));
    assert_eq!(debugger.event("thread-exited").str("id"), stop.str("thread-id"));
    assert!(debugger.ok("-thread-info").rows("threads").all(|thread| thread.str("state") == Some("stopped")));
    assert_eq!(debugger.events("stopped"), []);
    assert_eq!(debugger.go("-exec-continue --thread 1").str("reason"), Some("exited-normally"));
}

#[test]
fn thread_apply_advances_each_wave() {
    let mut debugger = Debugger::open("tile", &[]);
    debugger.break_at(12, "-t");
    debugger.run("3");
    debugger.ok("-gdb-set scheduler-locking on");
    debugger.console("", "thread apply 4-5 -- advance 23");
    for _ in 4..=5 {
        assert_eq!(debugger.event("stopped").str("reason"), Some("location-reached"));
    }
    let stacks = [4, 5, 6].map(|thread| debugger.stack(&format!("--thread {thread}")).concat());
    assert_eq!(stacks, ["tile_sum:23", "tile_sum:23", "tile_sum:12"]);
}

#[test]
fn a_value_set_in_one_lane_changes_the_result() {
    let (mut debugger, stop) = tile_at(19, "1", &[]);
    debugger.value(&lane(&stop, 1), "sum = 100");
    assert_eq!(debugger.go("-exec-continue").str("reason"), Some("exited-normally"));
    assert!(debugger.text.contains("out[1] = 302"));
}

#[test]
fn the_host_steps_over_a_kernel_with_a_false_condition() {
    let (mut debugger, stop) = tile_at(33, "2", &[]);
    assert_eq!((stop.str("lane-id"), stop.str("stopped-threads")), (None, Some("all")));
    debugger.break_at(18, "-c gid<0");
    assert_eq!(steps(&mut debugger, "--thread 1", &["next"; 2]), ["main:34", "main:35"]);
    assert_eq!(debugger.value("", "host[1]"), "189.5");
}
