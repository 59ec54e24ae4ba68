use gpusan_reports::Access::{Read, Write};
use gpusan_reports::{Role, Tool};

use crate::samples::{findings, user_frame};

#[test]
fn each_asan_fault_is_on_its_line() {
    let faults = [
        ("heap", "heap-buffer-overflow", Some(Write), 23, Some(36)),
        ("stack", "stack-buffer-overflow", Some(Read), 24, Some(16)),
        ("global", "global-buffer-overflow", Some(Write), 25, Some(16)),
        ("memset", "heap-buffer-overflow", Some(Write), 26, Some(32)),
        ("segv", "SEGV", Some(Write), 27, None),
        ("freed", "heap-use-after-free", Some(Read), 38, Some(4)),
        ("twice", "double-free", None, 39, Some(0)),
    ];
    for (name, kind, access, line, offset) in faults {
        let [finding] = findings(&format!("host/asan-{name}.log"));
        assert_eq!((finding.tool, finding.kind.as_str(), finding.access), (Tool::HostSanitizer, kind, access));
        assert_eq!((finding.user_frame().unwrap().line, finding.offset()), (Some(line), offset), "{name}");
    }
}

#[test]
fn a_use_after_free_has_the_free_and_the_allocation() {
    let [finding] = findings("host/asan-freed.log");
    assert_eq!(user_frame(&finding, Role::Free), "main at /demo/faults.c:37");
    assert_eq!(user_frame(&finding, Role::Allocation), "main at /demo/faults.c:22");
}

#[test]
fn an_overrun_variable_is_named() {
    for (log, name) in [("host/asan-stack.log", "local"), ("host/asan-global.log", "table")] {
        let [finding] = findings(log);
        assert_eq!(finding.region.unwrap().variable.as_deref(), Some(name));
    }
}

#[test]
fn without_debug_information_the_function_is_left() {
    let [finding] = findings("host/asan-stripped-heap.log");
    assert_eq!(finding.user_frame().unwrap().to_string(), "main at /demo/faults+0x2564");
}

#[test]
fn each_leak_is_a_finding() {
    let leaks = findings::<2>("host/lsan-leak.log").map(|leak| (leak.size, leak.user_frame().unwrap().line));
    assert_eq!(leaks, [(Some(48), Some(12)), (Some(20), Some(12))]);
}

#[test]
fn thread_sanitizer_gives_both_sides() {
    let [race] = findings("host/tsan-race.log");
    let mut lines = [race.line(), race.stack(Role::OtherAccess).unwrap().frames[0].line];
    lines.sort();
    assert_eq!((race.kind.as_str(), lines, race.offset()), ("data-race", [Some(11), Some(34)], Some(0)));

    let [deadlock] = findings("host/tsan-deadlock.log");
    for role in [Role::Access, Role::OtherAccess] {
        assert_eq!(user_frame(&deadlock, role), "lock_both at /demo/faults.c:15");
    }
}

#[test]
fn undefined_behaviour_is_located_by_its_first_line() {
    let columns = findings::<2>("host/ubsan-undefined.log").map(|finding| finding.location().unwrap().column);
    assert_eq!(columns, [Some(59), Some(76)]);
    let [overflow, _] = findings("host/ubsan-stack-undefined.log");
    assert_eq!(overflow.frames()[0].to_string(), "main at faults.c:29");
    assert_ne!(overflow.frames()[1].function.as_deref(), Some("main"));
}

#[test]
fn memory_sanitizer_gives_the_origin() {
    let [finding] = findings("host/assembled-msan.log");
    assert_eq!((finding.kind.as_str(), finding.line()), ("use-of-uninitialized-value", Some(6)));
    assert_eq!(user_frame(&finding, Role::Origin), "main at /home/user/vote.cc:12");
}
