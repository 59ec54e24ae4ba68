use crate::debugger::{Debugger, lane};
use mi_parser::Fields;

/// Stopped at the trap of item 161.
fn halted(options: &[&str]) -> (Debugger, Fields) {
    let mut debugger = Debugger::open("halt", options);
    let stop = debugger.run("4");
    (debugger, stop)
}

fn target_ids(debugger: &mut Debugger) -> Vec<String> {
    debugger.ok("-thread-info").rows("threads").map(|thread| thread.str("target-id").unwrap().into()).collect()
}

#[test]
fn the_probes_find_lanes_and_the_banner_tells_the_truth() {
    let mut debugger = Debugger::open("halt", &[]);
    let probe = debugger.ok("-info-gdb-mi-command lane-info");
    assert_eq!(probe.fields("command").unwrap().str("exists"), Some("true"));
    assert_eq!(debugger.error("-lane-info"), "No thread selected.");
    debugger.ok("-gdb-version");
    assert!(debugger.text.contains("stand-in"));
}

#[test]
fn waves_are_threads_among_the_hosts() {
    let (mut debugger, _) = halted(&[]);
    let ids = target_ids(&mut debugger);
    assert_eq!(
        ids.iter().map(|id| id.starts_with("AMDGPU")).collect::<Vec<_>>(),
        [false, true, true, true, true, false]
    );
    assert_eq!(ids[3], "AMDGPU Wave 1:2:1:3 (2,0,0)/0");
    let created: Vec<u32> = debugger.events("thread-created").iter().map(|event| event.parse("id").unwrap()).collect();
    assert_eq!(created, [1, 4, 5, 6, 7, 8]);
    assert_eq!(debugger.stack("--thread 4"), ["tile_sum:25"]);
    assert!(debugger.stack("--thread 1").last().unwrap().starts_with("main:"));

    let dispatches = debugger.ok("-dispatch-info");
    let dispatch = dispatches.rows("dispatches").next().unwrap();
    assert_eq!((dispatch.str("grid"), dispatch.str("workgroup")), (Some("[256,1,1]"), Some("[64,1,1]")));
    assert!(dispatch.str("address-spaces").unwrap().starts_with("Shared(256)"));
    let symbol = debugger.console("", &format!("info symbol {}", dispatch.str("kernel-function").unwrap()));
    assert!(symbol.starts_with("tile_sum("), "{symbol}");
}

#[test]
fn inactive_lanes_show_the_waves_stack_and_their_own_bytes() {
    let (mut debugger, stop) = halted(&[]);
    assert_eq!(debugger.lane_states(&lane(&stop, 0)), format!("{}A{}", "I".repeat(33), "I".repeat(30)));
    for index in 0..64 {
        let options = lane(&stop, index);
        assert_eq!(debugger.stack(&options), ["__trap:", "scale:8", "tile_sum:24"]);
        assert_eq!(debugger.value(&format!("{options} --frame 2"), "gid"), (128 + index).to_string());
        let called_scale = index >= 32 && index % 2 == 1;
        assert_eq!(debugger.value(&format!("{options} --frame 1"), "gid") == (128 + index).to_string(), called_scale);
    }
    assert_eq!(debugger.error(&format!("-stack-info-frame {} --frame 3", lane(&stop, 0))), "Invalid frame id: 3");
}

#[test]
fn the_lane_sticks() {
    let (mut debugger, stop) = halted(&[]);
    debugger.value(&lane(&stop, 9), "1");
    assert_eq!(debugger.value("", "$_lane"), "9");
    assert_eq!(debugger.value("", "$_lane_workgroup_pos"), "\"[9,0,0]\"");
    assert_eq!(debugger.value("", "$_dispatch_pos"), "\"(2,0,0)/0\"");
    assert_eq!(
        debugger.error(&format!("-stack-info-frame {}", lane(&stop, 70))),
        "Lane 70 does not exist on this thread."
    );
    assert!(debugger.console("", "lane 5").contains("Current lane is inactive"));
    assert_eq!(debugger.event("thread-selected").str("lane-id"), Some("5"));
    assert!(debugger.console("", "lane apply 3-4 print $_lane * 2").ends_with("[4,0,0]):\n$2 = 8\n"));
}

#[test]
fn local_memory_is_per_workgroup_and_private_memory_per_lane() {
    let (mut debugger, stop) = halted(&[]);
    let kernel = format!("{} --frame 2", lane(&stop, 33));
    assert_eq!(debugger.value(&kernel, "&tile[1]"), "local#0x4");
    assert_eq!(debugger.value(&kernel, "*(float *)(local#0x8)@2"), "{130, 131}");
    assert_eq!(debugger.value("--thread 5", "tile[2]"), "66");
    assert!(debugger.console(&kernel, "x/2fw local#0x8").starts_with("local#0x8:\t130\t131"));

    debugger.ok(&format!("-data-write-memory-bytes {kernel} local#0xfc 0000003f"));
    assert_eq!(debugger.value("--thread 5", "tile[63]"), "127");
    let reply = debugger.ok(&format!("-data-read-memory-bytes {kernel} local#0xfc 16"));
    let block = reply.rows("memory").next().unwrap();
    assert_eq!((block.str("end"), block.str("contents")), (Some("local#0x0000000000000100"), Some("0000003f")));
    assert_eq!(debugger.error(&format!("-data-read-memory-bytes {kernel} local#0x100 4")), "Unable to read memory.");

    let address = debugger.value(&kernel, "&gid");
    assert!(address.starts_with("private_lane#0x"));
    assert_eq!(debugger.value(&lane(&stop, 6), &format!("*(int *){address}")), "134");
    assert_eq!(debugger.value(&kernel, "gid = 7"), "7");
    assert_eq!(debugger.events("memory-changed").last().unwrap().str("lane-id"), Some("33"));
}

#[test]
fn variable_objects_stay_in_their_lane() {
    let (mut debugger, stop) = halted(&[]);
    let made = debugger.ok(&format!("-var-create {} --frame 2 pair * p", lane(&stop, 5)));
    assert_eq!((made.str("thread-id"), made.str("lane-id")), (stop.str("thread-id"), Some("5")));
    debugger.ok("-thread-select -l 9 4");
    debugger.ok("-var-list-children pair");
    let members = debugger.ok("-var-list-children --all-values pair.public");
    assert_eq!(members.rows("children").map(|child| child.str("value").unwrap()).collect::<Vec<_>>(), ["133", "2.5"]);
    debugger.ok("-var-assign pair.public.key 1");
    assert_eq!(debugger.value("", "p.key"), "9");
    assert_eq!(debugger.value(&format!("{} --frame 2", lane(&stop, 5)), "p.key"), "1");
    debugger.ok("-var-create view * *(float*)local#0x10@2");
    assert_eq!(debugger.ok("-var-info-path-expression view").str("path_expr"), Some("*(float*)local#0x10@2"));
}

#[test]
fn registers_are_vectors_with_gaps_in_their_numbers() {
    let (mut debugger, stop) = halted(&[]);
    let names = debugger.ok("-data-list-register-names");
    let number = |name| names.strings("register-names").position(|known| known == name).unwrap();
    let reply =
        debugger.ok(&format!("-data-list-register-values x {} {} {}", number("v0"), number("v1"), number("exec")));
    let values: Vec<&str> = reply.rows("register-values").map(|row| row.str("value").unwrap()).collect();
    assert!(values[0].starts_with("{0x0, 0x1, 0x2, ") && values[0].ends_with("0x3f}"));
    assert_eq!(values[1..], ["{0x0 <repeats 64 times>}", "0x200000000"]);
    assert_eq!(debugger.error(&format!("-data-list-register-values x {}", number(""))), "bad register number");
    let all = debugger.ok("-data-list-register-values N");
    assert_eq!(
        all.rows("register-values").count(),
        names.strings("register-names").filter(|name| !name.is_empty()).count()
    );
    debugger.value(&lane(&stop, 0), "$v1[5]=42");
    assert_eq!(debugger.value("", "$v1"), "{0, 0, 0, 0, 0, 42, 0 <repeats 58 times>}");
}

#[test]
fn a_3d_launch_ends_in_partial_waves() {
    let mut debugger = Debugger::open("shapes", &[]);
    let stop = debugger.run("");
    let options = lane(&stop, 4);
    assert_eq!(debugger.value(&options, "$_wave_id"), "\"(1,0,1)/1\"");
    assert_eq!(debugger.lane_states(&options), format!("IIIIAI{}", "U".repeat(58)));
    assert_eq!(debugger.stack(&options), ["__trap:", "pick<float, 5, 7>:9", "stencil<float, 5>:26"]);
    assert_eq!(debugger.value(&format!("{options} --frame 1"), "picked"), "412");
    assert_eq!(debugger.value(&format!("{options} --frame 1"), "&plane"), "0x1000000000000");
    let refusal = debugger.error(&format!("-data-evaluate-expression {options} --frame 1 plane[0][1]"));
    assert_eq!(refusal, "Cannot access memory at address 0x1000000000004");
    assert_eq!(debugger.value(&options, "*(float *)generic#0x1000000000004"), "8");
    assert_eq!(debugger.value(&format!("{options} --frame 2"), "&cells"), "local#0x90");
}

#[test]
fn rocm_10_2_has_generic_pointers_and_built_ins_in_hip_code() {
    let mut debugger = Debugger::open("references", &["ROCM=10.2"]);
    let options = lane(&debugger.run(""), 2);
    assert!(debugger.error(&format!("-data-evaluate-expression {options} threadIdx.x")).starts_with("No symbol"));
    assert_eq!(debugger.value(&format!("{options} --frame 1"), "threadIdx"), "{x = 2, y = 0, z = 0}");
    assert_eq!(debugger.value(&format!("{options} --frame 1"), "row"), "generic#0x1000000000000");
    assert_eq!(debugger.value(&format!("{options} --frame 1"), "row[2] + mine"), "102.5");
    assert!(debugger.value(&format!("{options} --frame 2"), "out").starts_with("generic#0x"));
}

#[test]
fn small_floats_and_dynamic_local_memory() {
    let mut debugger = Debugger::open("numbers", &[]);
    let kernel = format!("{} --frame 2", lane(&debugger.run(""), 3));
    let expected = [("h.__x", 0x3e00), ("b.__x", 0x40c0), ("+e4.__x", 0x3e), ("+e5.__x", 0xc2), ("e4x2.__x", 0x7e30)];
    for (expression, bits) in expected {
        assert_eq!(debugger.value(&kernel, expression), bits.to_string());
    }
    assert_eq!(debugger.value(&kernel, "v.x + dynamic[31] + counters[7] + total"), "181.5");
}

#[test]
fn the_compiler_defect_puts_every_lds_variable_at_zero() {
    let mut debugger = Debugger::open("shapes", &["LDS_AT_ZERO=1"]);
    let kernel = format!("{} --frame 2", lane(&debugger.run(""), 4));
    assert_eq!([debugger.value(&kernel, "&plane"), debugger.value(&kernel, "&cells")], ["local#0x0"; 2]);
    assert_eq!(debugger.value(&kernel, "*(short *)local#0x90"), "2");
}

#[test]
fn unknown_coordinates() {
    let mut debugger = Debugger::open("shapes", &["UNKNOWN_COORDINATES=1"]);
    debugger.run("");
    assert_eq!(target_ids(&mut debugger)[1], "AMDGPU Wave 1:2:?:1 (?,?,?)/?");
    assert!(!debugger.lane_states("").contains('U'));
    assert_eq!(debugger.value("", "$_wave_id"), "void");
}

#[test]
fn an_old_release_on_waves_of_32() {
    let (mut debugger, _) = halted(&["WAVE_SIZE=32"]);
    assert_eq!(debugger.lane_states(""), format!("IA{}", "I".repeat(30)));
    assert_eq!(debugger.value("", "$_dispatch_pos"), "\"(2,0,0)/1\"");
    assert!(debugger.error("-data-evaluate-expression threadIdx.x").starts_with("No symbol"));
}
