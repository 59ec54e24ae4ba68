use gpusan_reports::{Access, Coordinates, Role, Severity};

use crate::samples::{findings, report_of, text, user_frame};

#[test]
fn text_and_xml_tell_the_same_overrun() {
    for (log, file) in [("nvidia/overrun.log", "bugs.cu"), ("nvidia/overrun.xml", "/demo/bugs.cu")] {
        let [fault, synchronize, free] = findings(log);
        assert_eq!((fault.kind.as_str(), fault.access, fault.size), ("out-of-bounds", Some(Access::Write), Some(4)));
        assert_eq!((fault.file(), fault.line()), (Some(file), Some(9)));
        assert_eq!((fault.workgroup, fault.local_id), (Some([2, 0, 0]), Some([37, 0, 0])));
        assert!(fault.stack(Role::Launch).unwrap().frames.iter().any(|frame| frame.line == Some(37)));
        assert_eq!((synchronize.line(), free.line()), (Some(43), Some(44)));
        assert_eq!([fault.is_echo, synchronize.is_echo, free.is_echo], [false, true, true]);
    }
}

#[test]
fn the_offset_comes_from_addresses_and_not_from_the_tools_count() {
    let [fault, ..] = findings::<3>("nvidia/overrun.log");
    assert_eq!((fault.offset(), fault.region.unwrap().size), (Some(1024), 1024));
}

#[test]
fn races_have_both_sides() {
    let [race] = findings("nvidia/race.log");
    assert_eq!((race.access, race.line(), race.workgroup, race.count), (Some(Access::Write), Some(23), None, 1));
    assert_eq!(user_frame(&race, Role::OtherAccess), "race(int *) at bugs.cu:24");

    let [race] = findings("nvidia/race.xml");
    assert_eq!((race.severity, race.access, race.line()), (Severity::Error, Some(Access::Write), Some(23)));
    assert_eq!(user_frame(&race, Role::OtherAccess), "race at /demo/bugs.cu:24");

    let [hazard] = findings("nvidia/race-hazards.xml");
    assert_eq!((hazard.access, hazard.local_id, hazard.count), (Some(Access::Write), Some([31, 0, 0]), 2));
    let other = hazard.stack(Role::OtherAccess).unwrap();
    assert_eq!((other.access, other.work_item.as_ref().unwrap().local_id), (Some(Access::Read), Some([32, 0, 0])));
}

#[test]
fn a_leak_is_the_users_call_and_not_the_toolkits_header() {
    let [leak] = findings("nvidia/leak.log");
    assert_eq!((leak.size, leak.file()), (Some(1024), Some("cuda_runtime.h")));
    assert_eq!(user_frame(&leak, Role::Allocation), "main at bugs.cu:35");
}

#[test]
fn an_assert_gets_its_line_from_the_kernels_message() {
    let [failed, ..] = findings::<3>("nvidia/assert.log");
    assert_eq!(failed.user_frame().unwrap().to_string(), "void checked(int *) at bugs.cu:19");
    assert!(failed.message.contains("gid != 165"), "{}", failed.message);
}

#[test]
fn older_releases_and_unknown_kinds_are_read() {
    let [oldest, older, hazard, unknown, uvm] = findings("nvidia/assembled-older-releases.log");
    let frames: Vec<String> = oldest.frames().iter().map(ToString::to_string).collect();
    assert_eq!(frames, [r"butterfly<int=4>(double2*) at C:\work\fft.cu:66", r"fft(double2*) at C:\work\fft.cu:90"]);

    assert_eq!((older.kind.as_str(), older.access, older.line()), ("misaligned-access", None, Some(77)));
    assert_eq!(older.user_frame().unwrap().line, Some(23));
    assert_eq!(older.stack(Role::Launch).unwrap().frames[0].module.as_deref(), Some("/home/user/energy"));
    assert_eq!(older.region.unwrap().size, 1 << 20);

    assert_eq!((hazard.workgroup, hazard.local_id), (Some([5, 0, 0]), Some([33, 0, 0])));
    assert_eq!(hazard.stack(Role::OtherAccess).unwrap().work_item.as_ref().unwrap().local_id, Some([1, 0, 0]));
    assert_eq!((unknown.kind.as_str(), unknown.line()), ("tensor-core-sneezed", Some(8)));
    assert_eq!((uvm.access, uvm.address), (Some(Access::Write), Some(0x7e0000c00000)));
}

#[test]
fn fortran_counts_from_one() {
    let from_one = text("nvidia/uninit.log").replace("(3,0,0)", "(4,1,1)").replace("(0,0,0)", "(1,1,1)");
    assert_eq!(report_of(&from_one).findings[0].work_items[0].coordinates, Coordinates::Exact);
    let item = &report_of(&from_one.replace("bugs.cu", "bugs.CUF")).findings[0].work_items[0];
    assert_eq!((item.local_id_to_match(None), item.workgroup_to_match(None)), (Some([3, 0, 0]), [Some(0); 3]));
}

#[test]
fn another_marker_changes_nothing() {
    for log in ["nvidia/overrun.log", "nvidia/race.log", "nvidia/leak.log"].map(text) {
        assert_eq!(report_of(&log.replace("=========", "[san]")), report_of(&log));
    }
}

#[test]
fn threads_at_one_place_are_merged_and_all_remembered() {
    let log: String = (3..6).map(|x| text("nvidia/uninit.log").replace("(3,0,0)", &format!("({x},0,0)"))).collect();
    let [finding] = report_of(&log).findings.try_into().unwrap();
    assert_eq!((finding.count, finding.local_id), (3, Some([3, 0, 0])));
    assert_eq!(finding.work_items.iter().map(|item| item.local_id.unwrap()[0]).collect::<Vec<_>>(), [3, 4, 5]);
}

#[test]
fn the_tools_own_trouble_is_shown_but_is_no_finding() {
    let report = report_of("========= Error: Device not supported\n=========     Saved host backtrace up to error\n");
    assert_eq!(report.findings, []);
    assert!(report.advice[0].contains("Device not supported"), "{:?}", report.advice);
}
