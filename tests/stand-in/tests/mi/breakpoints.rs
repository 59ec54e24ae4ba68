use crate::debugger::{Debugger, stopped_at};

#[test]
fn a_kernel_line_is_pending_and_then_every_wave_reports_it() {
    let mut debugger = Debugger::open("tile", &[]);
    assert_eq!(debugger.break_at(20, "").str("addr"), Some("<PENDING>"));
    let mut stop = debugger.run("3");
    assert!(debugger.events("library-loaded").last().unwrap().str("id").unwrap().starts_with("memory://"));
    assert_eq!(debugger.event("breakpoint-modified").fields("bkpt").unwrap().str("line"), Some("20"));
    for thread in 4..7 {
        assert_eq!((stop.parse("thread-id"), stop.str("lane-id")), (Some(thread), Some("1")));
        assert!(stop.str("hit-lanes").unwrap().starts_with("1 3 5 "));
        stop = debugger.go("-exec-continue");
    }
    assert_eq!(stop.str("reason"), Some("exited-normally"));
    assert!(debugger.text.contains("out[1] = 189.5"));
    assert_eq!(debugger.events("thread-exited").len(), debugger.events("thread-created").len());
    assert_eq!(stopped_at(&debugger.run("1")), "tile_sum:20");
}

#[test]
fn an_old_build_slides_to_a_host_line_and_back() {
    let mut debugger = Debugger::open("tile", &["SLIDING_BREAKPOINTS=1"]);
    assert_eq!(debugger.break_at(18, "").str("func").map(|name| &name[..4]), Some("main"));
    assert_eq!(stopped_at(&debugger.run("1")), "main:27");
    let stop = debugger.go("-exec-continue");
    assert_eq!((stopped_at(&stop).as_str(), stop.str("hit-lanes")), ("tile_sum:18", Some("0-63")));
}

#[test]
fn conditions_pick_lanes_out_of_a_large_grid() {
    let mut debugger = Debugger::open("tile", &["ROCM=10.2"]);
    debugger.break_at(18, "-c \"gid == 161 || gid == 162\"");
    debugger.break_at(23, "");
    debugger.ok(r#"-break-condition --force 2 "$_streq($_dispatch_pos, \"(900,0,0)/0\") && threadIdx.x == 5""#);
    let stop = debugger.run("1000");
    assert_eq!((stop.str("hit-lanes"), stop.str("lane-id")), (Some("33-34"), Some("33")));
    debugger.ok("-break-disable 1");
    assert_eq!(debugger.go("-exec-continue").str("hit-lanes"), Some("5"));
    assert_eq!(debugger.value("", "gid"), "57605");
    assert_eq!(debugger.go("-exec-continue").str("reason"), Some("exited-normally"));
}

#[test]
fn waves_that_come_and_go_between_stops_never_appear() {
    let mut debugger = Debugger::open("tile", &[]);
    assert_eq!(debugger.run("100").str("reason"), Some("exited-normally"));
    assert_eq!(debugger.events("thread-created").len(), 1);
}

#[test]
fn a_condition_can_name_a_wave_by_its_thread() {
    let mut debugger = Debugger::open("tile", &[]);
    debugger.break_at(18, r#"-c "$_gthread == 6 || $_isvoid($_wave_id)""#);
    assert_eq!(debugger.run("4").str("thread-id"), Some("6"));
}

#[test]
fn bad_conditions_are_refused_disabled_or_stop_the_wave() {
    let mut debugger = Debugger::open("tile", &[]);
    debugger.break_at(13, "-c nothing");
    debugger.break_at(18, "-c *(int*)0");
    assert_eq!(debugger.run("1").str("bkptno"), Some("2"));
    assert!(debugger.text.contains("Error in testing condition for breakpoint 2"));
    assert_eq!(debugger.event("breakpoint-modified").breakpoints()[0].1[0].str("enabled"), Some("N"));
    assert!(debugger.error("-break-condition 2 nothing").starts_with("No symbol"));
}

#[test]
fn temporary_function_and_thread_breakpoints() {
    let mut debugger = Debugger::open("tile", &[]);
    debugger.ok("-break-insert -f -t --function tile_sum");
    let stop = debugger.run("4");
    assert_eq!((stopped_at(&stop).as_str(), stop.str("disp")), ("tile_sum:12", Some("del")));
    assert_eq!(debugger.event("breakpoint-deleted").str("id"), Some("1"));
    debugger.ok("-break-insert -f -p 6 --function scale");
    let stop = debugger.go("-exec-continue");
    assert_eq!((stopped_at(&stop).as_str(), stop.str("thread-id")), ("scale:7", Some("6")));
    debugger.break_at(23, "");
    debugger.ok("-break-disable 3.1");
    assert_eq!(debugger.go("-exec-continue").str("reason"), Some("exited-normally"));
}

#[test]
fn a_condition_reads_through_a_reference_in_an_inlined_call() {
    let mut debugger = Debugger::open("shapes", &["ROCM=10.2"]);
    debugger.break_at(8, r#"-c "plane[row][column] == 101 && blockIdx.y + blockIdx.z == 0""#);
    assert_eq!(debugger.run("").str("hit-lanes"), Some("8 43"));
}

#[test]
fn a_condition_reads_members_arrays_and_local_memory() {
    let mut debugger = Debugger::open("tile", &[]);
    debugger.break_at(18, r#"-c "p.key == 70 || scratch[1] == 73 || tile[tid] == 74""#);
    assert_eq!(debugger.run("4").str("hit-lanes"), Some("6 8 10"));
}
