//! What cuda-gdb prints when a call of the CUDA runtime or driver fails.

use crate::debugger::FailedCall;
use regex::Regex;
use std::sync::LazyLock;

static FAILED_CALL: LazyLock<Regex> = regex!(r"Cuda (?:\w+ )?API error detected: (.*\S)");
static ROUTINE: LazyLock<Regex> =
    regex!(r"(?i)Not_?Ready|Already_?Enabled|Unloading|DEINITIALIZED|GetProcAddress|^\w+Query ");

pub fn failed_call(warning: &str) -> Option<FailedCall> {
    let summary = FAILED_CALL.captures(warning)?.get(1)?.as_str();
    Some(FailedCall {
        warning: warning.to_owned(),
        summary: summary.trim_end_matches('.').to_owned(),
        is_launch: summary.contains("Launch"),
        is_routine: ROUTINE.is_match(summary),
    })
}
