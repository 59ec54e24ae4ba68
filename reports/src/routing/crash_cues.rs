//! The phrases of runtimes, drivers and debuggers, and where their text starts.

use super::cue::{Start, here, located_message};
use crate::families::Family;
use crate::families::crashes::{assertion, cuda_dump, host_error, kernel_log};
use crate::text;

const FIXED: &[(&str, Family, Start)] = &[
    ("] Assertion", Family::Assertion, assertion),
    ("coredump: ", Family::CudaDump, |head, rest| cuda_dump::is_part(rest).then_some(head.len())),
    ("CUDA Exception: ", Family::CudaGdb, here),
    ("signal CUDA_EXCEPTION_", Family::CudaGdb, here),
    ("The exception was triggered at ", Family::CudaGdb, here),
    ("[Switching focus to CUDA", Family::CudaGdb, here),
    ("[Current focus set to CUDA", Family::CudaGdb, here),
    ("in __assert_fail ()", Family::CudaGdb, here),
    ("<<<(", Family::CudaGdb, kernel_frame),
    ("NVRM: Xid (", Family::Xid, here),
    ("SXid (", Family::Xid, here),
    ("has fallen off the bus", Family::Xid, |head, _| head.find("NVRM: GPU ")),
    ("NVRM: fallen off the bus", Family::Xid, here),
    ("page fault (src_id:", Family::AmdPageFault, device),
    ("GPU fault detected: ", Family::AmdPageFault, device),
    ("in page starting at address ", Family::AmdPageFault, device),
    (" at page ", Family::AmdPageFault, named_device),
    ("rocess ", Family::AmdPageFault, |head, rest| named_device(head, rest).filter(|_| rest.contains(" thread "))),
    ("PROTECTION_FAULT_STATUS:", Family::AmdPageFault, device),
    (" client ID: ", Family::AmdPageFault, named_device),
    (" RW: 0x", Family::AmdPageFault, device),
    ("Segmentation fault from GPU at ", Family::LevelZero, here),
    ("Unexpected page fault from GPU at ", Family::LevelZero, here),
    ("The error from device(", Family::AscendCore, ascend_message),
    ("The extend info: errcode:", Family::AscendCore, |head, rest| {
        ascend_message(head, rest).filter(|_| rest.contains("errorStr: "))
    }),
    ("fault kernel_name=", Family::AscendCore, |head, _| Some(head.rfind("device_id=").unwrap_or(head.len()))),
];

pub fn phrases() -> impl Iterator<Item = (&'static str, Family, Start)> {
    let event: Start = |head, _| {
        let is_a_drivers = text::contains_any(head, &["amdgpu", "[drm", "kfd"]);
        kernel_log::device_start(head).or(is_a_drivers.then_some(head.len()))
    };
    let error: Start = |head, rest| host_error::parse(head, rest).map(|_| head.len());
    let events = kernel_log::event_phrases().map(move |phrase| (phrase, Family::DriverEvent, event));
    let errors = host_error::phrases().map(move |phrase| (phrase, Family::HostError, error));
    FIXED.iter().copied().chain(events).chain(errors)
}

/// The line's start may be lost, and then the threads are all that is left.
fn assertion(head: &str, rest: &str) -> Option<usize> {
    let ids = head.rfind(assertion::BLOCK).or_else(|| head.rfind(assertion::GLOBAL_ID))?;
    // Python's names for code that has no file, such as `<frozen importlib._bootstrap_external>:883`.
    let has_line = |&at: &usize| text::after(&head[at..ids], ">:").and_then(text::decimal).is_some();
    let fileless = ["<frozen ", "<string>", "<stdin>"].iter().find_map(|name| head[..ids].find(name)).filter(has_line);
    let is_clock = |file: &str| !file.contains('.') && file.ends_with(|last: char| last.is_ascii_digit());
    let is_file = |&at: &usize| text::line_suffix(text::before(&head[at..], ": ")).is_none_or(|it| !is_clock(it.0));
    Some(fileless.or_else(|| located_message(&head[..ids], rest).filter(is_file)).unwrap_or(ids))
}

/// `[#N] [0xPC in] FUNCTION`, before the launch's dimensions.
fn kernel_frame(head: &str, rest: &str) -> Option<usize> {
    text::triple(rest.strip_prefix("<<<")?).filter(|_| rest.contains(")>>> ("))?;
    // gdb pads the number to two columns, which a prefix such as `worker #2` does not.
    let is_numbered = |&at: &usize| {
        let rest = text::skip_digits(&head[at + 1..]);
        let digits = head.len() - at - 1 - rest.len();
        (digits == 1 && rest.starts_with("  ")) || (digits == 2 && rest.starts_with(" 0x"))
    };
    let numbered = head.match_indices('#').map(|(at, _)| at).find(is_numbered);
    numbered.or_else(|| head.find("0x0")).or_else(|| {
        let name = text::before(head, "<");
        Some(name.len() - text::last_word(name).len())
    })
}

fn named_device(head: &str, _: &str) -> Option<usize> {
    kernel_log::device_start(head)
}

fn device(head: &str, _: &str) -> Option<usize> {
    Some(kernel_log::device_start(head).unwrap_or(head.len()))
}

/// Only the first of a message's lines has its code, its process and a time.
fn ascend_message(head: &str, _: &str) -> Option<usize> {
    Some(head.find("EZ9999").unwrap_or(head.len()))
}
