use gpusan_reports::{Access, Coordinates, Role, Tool};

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
