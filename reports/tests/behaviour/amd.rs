use gpusan_reports::{Access, Coordinates, Finding, Role, Tool};

use crate::samples::{findings, report_of, user_frame};

#[test]
fn device_asan_names_every_guilty_work_item() {
    let [finding] = findings("amd/assembled-asan-stencil.log");
    assert_eq!((finding.tool, finding.access, finding.size), (Tool::RocmAsan, Some(Access::Read), Some(8)));
    assert_eq!((finding.file(), finding.line()), (Some("/home/user/heat flow/grid.hpp"), Some(21)));
    assert_eq!((finding.kernel.as_deref(), finding.device), (Some("relax(Grid<double>, double*)"), Some(2)));
    assert_eq!((finding.local_id, finding.offset()), (None, Some(8192)));
    let ids: Vec<u64> = finding.work_items.iter().filter_map(|item| item.flat_id).collect();
    assert_eq!(ids, (8..=16).collect::<Vec<_>>());
    assert_eq!(finding.work_items[8].address, Some(0x7e5590802040));
    assert_eq!(user_frame(&finding, Role::Allocation), "main at /home/user/heat flow/main.hip:18");
}

#[test]
fn y_and_z_are_matched_only_if_they_fit_the_grid() {
    let [finding] = findings("amd/assembled-asan-stencil.log");
    let item = &finding.work_items[0];
    assert_eq!((finding.workgroup, item.coordinates), (Some([6, 40961, 1]), Coordinates::DoubtfulYz));
    assert_eq!(item.workgroup_to_match(None), [Some(6), None, None]);
    assert_eq!(item.workgroup_to_match(Some([8, 1, 2])), [Some(6), None, None]);
    assert_eq!(item.workgroup_to_match(Some([8, 50000, 2])), [Some(6), Some(40961), Some(1)]);
}

#[test]
fn the_flat_id_is_not_a_lane() {
    let [finding] = findings("amd/assembled-asan-device-malloc.log");
    let item = &finding.work_items[0];
    assert_eq!(item.wave_and_lane(64), Some((3, 5)));
    assert_eq!(item.local_id_to_match(Some([8, 8, 4])), Some([5, 0, 3]));
    for unfit in [None, Some([0, 0, 0]), Some([64, 1, 1])] {
        assert_eq!(item.local_id_to_match(unfit), None);
    }
}

#[test]
fn a_device_malloc_does_not_stand_in_for_a_lost_line() {
    let [finding] = findings("amd/assembled-asan-device-malloc.log");
    assert_eq!((finding.file(), finding.offset()), (None, Some(-2)));
    assert_eq!(finding.user_frame().unwrap().function.as_deref(), Some("push(List*, short)"));
    assert_eq!(user_frame(&finding, Role::Allocation), "grow(List*) at /home/user/list.hip:11");
}

#[test]
fn a_wave_dump_gives_one_finding_for_each_stopped_pc() {
    let [fault, trap] = findings("amd/assembled-wave-dump.log");
    assert_eq!((fault.kind.as_str(), fault.access, fault.count), ("memory-access-fault", Some(Access::Write), 2));
    assert_eq!((fault.file(), fault.line()), (Some("/home/user/scatter.hip"), Some(17)));
    assert_eq!(fault.address, Some(0x7a10c4400000));
    assert_eq!(fault.kernel.as_deref(), Some("scatter<float>(float*, int const*)"));
    assert_eq!((trap.kind.as_str(), trap.file()), ("assert-trap", None));
}

#[test]
fn each_rank_has_its_own_runtime_fault() {
    let abort = ":0:rocdevice.cpp    :3020: 81726354 us:  Callback: Queue 0x7a00 aborting with error : \
                 HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION: Out of range. code: 0x29";
    let [finding] = report_of(&format!("4: {abort}\n2: {abort}\n")).findings.try_into().unwrap();
    assert_eq!((finding.kind.as_str(), finding.count), ("memory-aperture-violation", 2));
    assert_eq!((finding.rank, finding.ranks), (Some(4), vec![2, 4]));
}

const TRAP: &str = ":0:rocdevice.cpp            :2992: 2170971602 us:  Callback: Queue 0x1000200000 aborting with error : \
                    HSA_STATUS_ERROR_EXCEPTION: An HSAIL operation resulted in a hardware exception. code: 0x1016";
const ASSERTION: &str = "src/bugs.hip:16: void ns::check(int *) [T = a::b]: Device-side assertion `gid != 197' failed.";

fn only(log: &str) -> Finding {
    let [finding] = report_of(log).findings.try_into().unwrap_or_else(|all| panic!("{all:#?}"));
    finding
}

#[test]
fn a_device_assertion_and_its_trap_are_one_finding_on_the_users_line() {
    let wave = "wave_1: pc=0x4d00029688 (kernel_code_entry=0x4d0002ae00 <asserts(int*)>) (stopped, reason: ASSERT_TRAP)\n\
                Disassembly for function __assert_fail:\n/opt/rocm/include/hip/amd_detail/hip_assert.h:\n77    trap();\n \
                => 0x4d00029688 <+6176>:    v_readlane_b32 s31, v36, 1";
    let function = "void ns::check(int *) [T = a::b]";
    for (prefix, rest, kernel) in
        [("", TRAP, function), ("3: ", TRAP, function), ("", wave, "asserts(int*)"), ("", "", function)]
    {
        let log = format!("{prefix}{ASSERTION}\n{prefix}{ASSERTION}\n{prefix}core file size: 0\n{prefix}{rest}\n");
        let finding = only(&log);
        assert_eq!(
            (finding.kind.as_str(), finding.file(), finding.line()),
            ("assertion", Some("src/bugs.hip"), Some(16))
        );
        assert_eq!((finding.message.as_str(), finding.count), ("assertion `gid != 197' failed", 2));
        assert_eq!(finding.kernel.as_deref(), Some(kernel));
        assert_eq!(report_of(&log).advice, [""; 0]);
    }
}

#[test]
fn another_assertion_or_a_later_fault_is_a_finding_of_its_own() {
    let fault = "Memory access fault by GPU node-2 (Agent handle: 0x55) on address 0x7f00. Reason: Unknown.";
    let other = ASSERTION.replace(":16:", ":20:");
    let found = report_of(&format!("{ASSERTION}\n{other}\n{ASSERTION}\n{fault}\n")).findings;
    let found: Vec<_> = found.iter().map(|finding| (finding.kind.as_str(), finding.line(), finding.count)).collect();
    assert_eq!(found, [("assertion", Some(16), 2), ("assertion", Some(20), 1), ("memory-access-fault", None, 1)]);
}

#[test]
fn every_way_in_which_the_runtime_aborts_is_a_finding() {
    let exhausted = ":0:rocdevice.cpp :4381: 17 us:  Callback: Queue 0x7a00 Aborting with error : \
                     HSA_STATUS_ERROR_OUT_OF_RESOURCES: No resources. Code: 0x1008 Available Free mem : 82 MB\n";
    let finding = only(exhausted);
    assert_eq!((finding.kind.as_str(), finding.notes), ("out-of-resources", vec!["Free memory: 82 MB".into()]));
    assert!(report_of(exhausted).advice[0].contains("scratch memory"));

    for prefix in ["", "7: "] {
        let start = format!("{prefix}Queue at 0x7f4e03654000 inactivated due to async error:\n");
        let finding = only(&format!("{start}{prefix}\tHSA_STATUS_ERROR_INVALID_ISA: The ISA is invalid.\nAborted\n"));
        assert_eq!((finding.kind.as_str(), finding.rank), ("invalid-isa", (!prefix.is_empty()).then_some(7)));
        assert_eq!(only(&start).kind, "queue-error");
    }

    let finding = only(
        "Memory critical error by agent node-0 (Agent handle: 0x38) on address 0x7f561000. Reason: Memory in use. \n",
    );
    assert_eq!((finding.message.as_str(), finding.address), ("critical memory error: Memory in use", Some(0x7f561000)));
}

#[test]
fn a_queues_error_names_its_kernel() {
    let kernel = |log: String| only(&log).kernel;
    let ending = |name| format!("{TRAP} [host: n7, GPU index: 0, kernel: {name}]\n");
    assert_eq!(kernel(ending("void fold<2>(float (*)[4])")).unwrap(), "void fold<2>(float (*)[4])");
    assert_eq!(kernel(ending("<not identified>")), None);
    assert_eq!(kernel(format!("Kernel Name: _Z4pollPj\n\trptr=14, wptr=16\n{TRAP}\n")).unwrap(), "_Z4pollPj");
    assert_eq!(report_of("Kernel Name: _Z4pollPj\n").findings, []);
}
