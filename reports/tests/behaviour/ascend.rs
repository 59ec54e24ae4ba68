use gpusan_reports::{Access, Role, Tool};

use crate::samples::{findings, user_frame};

#[test]
fn a_set_of_blocks_keeps_each_core_type() {
    let [read, ..] = findings::<4>("ascend/assembled-memcheck.log");
    let blocks: Vec<String> = read.work_items.iter().map(|item| item.describe(Tool::MsSanitizer)).collect();
    assert_eq!(blocks, ["block aiv(2)", "block aiv(5)", "block aiv(6)", "block aic(0)"]);
    assert_eq!((read.workgroup, read.device, read.size), (Some([2, 0, 0]), Some(3), Some(96)));
    assert_eq!(read.kernel.as_deref(), Some("softmax(unsigned char*, int)"));
}

#[test]
fn the_users_frame_is_below_the_sdks_and_a_note_adds_none() {
    let [read, ..] = findings::<4>("ascend/assembled-memcheck.log");
    assert_eq!((read.line(), read.frames().len()), (Some(61), 2));
    assert_eq!(user_frame(&read, Role::Access), "/home/user/ops/softmax.cpp:52");
}

#[test]
fn overruns_and_each_leaked_block_are_findings() {
    let [_, overrun, known, unknown] = findings("ascend/assembled-memcheck.log");
    assert_eq!((overrun.access, overrun.offset(), overrun.workgroup), (Some(Access::Write), Some(2056), None));
    assert_eq!((known.size, known.file(), known.line()), (Some(768), Some("host.cpp"), Some(31)));
    assert_eq!((unknown.size, unknown.file()), (Some(64), None));
}

#[test]
fn a_race_has_both_sides() {
    let [race, ..] = findings::<3>("ascend/assembled-race-and-sync.log");
    assert_eq!((race.workgroup, race.local_id, race.line()), (Some([2, 0, 0]), Some([4, 0, 0]), Some(19)));
    let other = race.stack(Role::OtherAccess).unwrap();
    assert_eq!(other.work_item.as_ref().unwrap().describe(race.tool), "block aic(3)");
    assert_eq!(user_frame(&race, Role::OtherAccess), "hist.cpp:33");
}

#[test]
fn a_deadlock_is_one_finding_with_a_stack_for_each_pipe() {
    let [_, flag, deadlock] = findings("ascend/assembled-race-and-sync.log");
    assert_eq!((flag.kind.as_str(), flag.line()), ("redundant-wait-flag", Some(41)));
    let pipes: Vec<_> = deadlock.stacks.iter().map(|stack| (stack.label.as_str(), stack.frames[0].line)).collect();
    assert_eq!(pipes, [("WAIT_FLAG by PIPE_M", Some(47)), ("WAIT_FLAG by PIPE_FIX", Some(49))]);
}
