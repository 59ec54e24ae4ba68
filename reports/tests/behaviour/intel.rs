use gpusan_reports::{Access, Role, Severity, Tool};

use crate::samples::{findings, report_of, user_frame};

#[test]
fn use_after_free_has_both_host_stacks() {
    let [finding, _] = findings("intel/assembled-freed-and-leaked.log");
    assert_eq!((finding.tool, finding.kind.as_str()), (Tool::IntelDeviceSanitizer, "use-after-free"));
    assert_eq!((finding.workgroup, finding.local_id, finding.global_id), (None, Some([3, 1, 0]), Some([35, 9, 0])));
    assert_eq!((finding.file(), finding.line(), finding.offset()), (Some("src/blur.cpp"), Some(58), Some(0x30)));
    assert_eq!(finding.kernel.as_deref(), Some("Blur<short, Edge<3>>"));
    assert_eq!(user_frame(&finding, Role::Allocation), "load_image() at src/image.cpp:12");
    assert_eq!(user_frame(&finding, Role::Free), "_Z5resetv at ./blur");
}

#[test]
fn a_leak_is_located_at_its_allocation() {
    let [_, leak] = findings("intel/assembled-freed-and-leaked.log");
    assert_eq!((leak.size, leak.line(), leak.is_on_device()), (Some(640), Some(40), false));
}

#[test]
fn races_and_uninitialized_values_are_warnings() {
    let [race, value] = findings("intel/assembled-race-and-uninitialized.log");
    assert_eq!((race.severity, race.access, race.address), (Severity::Warning, Some(Access::Read), Some(0x10000040)));
    assert_eq!((value.access, value.size, value.file()), (None, Some(8), None));
    assert_eq!(user_frame(&value, Role::Origin), "main at /home/user/scan.cpp:70");
}

#[test]
fn a_header_alone_is_a_finding_and_the_banner_is_not() {
    let report = report_of("==== DeviceSanitizer: ASAN\n====ERROR: DeviceSanitizer: unknown-device\n");
    assert_eq!(report.findings.iter().map(|finding| &finding.kind).collect::<Vec<_>>(), ["unknown-device"]);
    assert_eq!(report.unrecognised, []);
}
