//! An error that a runtime returned to the program, in whatever sentence a framework wraps it.
//!
//! After a kernel's fault every call fails with the same *sticky* error, which names neither the kernel nor the place.
//! It is a finding only if the log has nothing better.

use super::ASSERTION;
use crate::text::{self, after, before, contains_any};
use crate::{Finding, Frame, Reporter, Role, Stack, Tool};

pub const NOTICED: &str = "noticed on the host at";
pub const API_ERROR: &str = "api-error";
pub const OUT_OF_MEMORY: &str = "out-of-memory";
pub const CORE_DUMP: &str = "core-dump";
pub const OF_HARDWARE: [&str; 2] = ["ecc-error", "link-error"];
/// These say only that something went wrong.
const VAGUE: [&str; 6] =
    ["launch-failure", "library-error", "execution-failed", "device-lost", "core-exception", CORE_DUMP];

const CUDA: Tool = Tool::ComputeSanitizer;
const HIP: Tool = Tool::RocmRuntime;
const MAX_DESCRIPTION_BYTES: usize = 120;
/// Enough to tell `an illegal m` from `an illegal i`.
const MIN_START_BYTES: usize = 12;

struct Known {
    vendor: Tool,
    kind: &'static str,
    message: &'static str,
    phrases: &'static [&'static str],
    /// CUDA's and HIP's number, if it is the same in all releases.
    code: Option<u64>,
}

const fn cuda(kind: &'static str, code: u64, phrases: &'static [&'static str]) -> Known {
    Known { vendor: CUDA, kind, message: phrases[0], phrases, code: Some(code) }
}

const fn other(vendor: Tool, kind: &'static str, message: &'static str, phrases: &'static [&'static str]) -> Known {
    Known { vendor, kind, message, phrases, code: None }
}

/// CUDA's have their description, then the runtime's name without `cuda` or `hip`, then the driver's.
#[rustfmt::skip]
const KNOWN: &[Known] = &[
    cuda("illegal-address", 700, &["an illegal memory access was encountered", "ErrorIllegalAddress", "CUDA_ERROR_ILLEGAL_ADDRESS"]),
    cuda(ASSERTION, 710, &["device-side assert triggered", "cudaErrorAssert", "hipErrorAssert", "CUDA_ERROR_ASSERT"]),
    cuda("launch-timeout", 702, &["the launch timed out and was terminated", "ErrorLaunchTimeout", "CUDA_ERROR_LAUNCH_TIMEOUT"]),
    cuda("hardware-stack-error", 714, &["hardware stack error", "ErrorHardwareStackError", "CUDA_ERROR_HARDWARE_STACK_ERROR"]),
    cuda("illegal-instruction", 715, &["an illegal instruction was encountered", "ErrorIllegalInstruction", "CUDA_ERROR_ILLEGAL_INSTRUCTION"]),
    cuda("misaligned-address", 716, &["misaligned address", "ErrorMisalignedAddress", "CUDA_ERROR_MISALIGNED_ADDRESS"]),
    cuda("invalid-address-space", 717, &["operation not supported on global/shared address space", "ErrorInvalidAddressSpace", "CUDA_ERROR_INVALID_ADDRESS_SPACE"]),
    cuda("invalid-pc", 718, &["invalid program counter", "ErrorInvalidPc", "CUDA_ERROR_INVALID_PC"]),
    cuda("launch-failure", 719, &["unspecified launch failure", "ErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED"]),
    cuda("ecc-error", 214, &["uncorrectable ECC error encountered", "ErrorECCUncorrectable", "CUDA_ERROR_ECC_UNCORRECTABLE"]),
    cuda("link-error", 220, &["uncorrectable NVLink error detected", "ErrorNvlinkUncorrectable", "CUDA_ERROR_NVLINK_UNCORRECTABLE"]),
    other(CUDA, "execution-failed", "a library's kernel failed", &["_STATUS_EXECUTION_FAILED"]),
    // cuBLAS and cuDNN pass a sticky error on under names of their own.
    other(CUDA, "library-error", "a library's call failed, perhaps for an earlier kernel's fault", &[
        "CUBLAS_STATUS_NOT_INITIALIZED", "CUBLAS_STATUS_ALLOC_FAILED", "CUBLAS_STATUS_INTERNAL_ERROR",
        "CUBLAS_STATUS_MAPPING_ERROR", "CUDNN_STATUS_NOT_INITIALIZED", "CUDNN_STATUS_INTERNAL_ERROR",
        "CUDNN_STATUS_MAPPING_ERROR",
    ]),
    other(CUDA, OUT_OF_MEMORY, "out of GPU memory", &[
        "CUDA out of memory", "HIP out of memory", "rror: out of memory", "CUDA_ERROR_OUT_OF_MEMORY",
        "cudaErrorMemoryAllocation", "hipErrorOutOfMemory",
    ]),
    other(CUDA, CORE_DUMP, "the driver dumped the GPU's state, and the log does not say why", &[
        "coredump: Starting GPU coredump", "coredump: Writing ELF file", " has finished state collection",
    ]),
    other(Tool::IntelDeviceSanitizer, "device-lost", "the device was lost", &["_RESULT_ERROR_DEVICE_LOST"]),
    other(Tool::MsSanitizer, "core-exception", "a kernel failed on the NPU", &[
        "[aicore exception]", "[vector core exception]", "[aicpu exception]", "[aicore timeout]", "[vector core timeout]",
        "507014", "507015", "507018", "507034", "507035",
    ]),
];

/// What frameworks write before any error's number or description.
#[rustfmt::skip]
const LEAD_INS: &[&str] = &[
    "CUDA error", "CUDA Error", "Cuda error", "Cuda Error", "cuda runtime error", "CUDA failure", "Cuda failure",
    "CudaAPIError", "CUDARuntimeError", "CUDADriverError", "Error [CUDA]", "HIP error", "HIP Error", "ROCm error",
    "Error [HIP]",
];

/// How the runtimes' own names for errors start.
const NAME_STARTS: [&str; 3] = ["cudaError", "hipError", "CUDA_ERROR_"];

/// Frameworks get these when they only ask, and go on.
const ANSWERS: [&str; 6] = ["NoDevice", "NO_DEVICE", "NotReady", "NOT_READY", "AlreadyEnabled", "ALREADY_ENABLED"];

/// Hosts have such errors too.
const AMBIGUOUS: [&str; 4] =
    ["misaligned address", "invalid program counter", "hardware stack error", "rror: out of memory"];

pub fn phrases() -> impl Iterator<Item = &'static str> {
    KNOWN.iter().flat_map(|known| known.phrases).chain(LEAD_INS).chain(&NAME_STARTS).copied()
}

/// `text` starts with one of the phrases, and `head` is the rest of its line.
pub fn parse(head: &str, text: &str) -> Option<Finding> {
    // PyTorch's pointer to the manual, on the line after the error.
    if head.contains("Search for `") {
        return None;
    }
    let mentions = |words: &[&str]| contains_any(head, words) || contains_any(text, words);
    let is_hip = head.ends_with("hip") || mentions(&["HIP ", "[HIP]", "hipError", "ROCm error", "HIPBLAS_"]);
    let rest = LEAD_INS.iter().find_map(|lead_in| text.strip_prefix(lead_in));
    let code = rest.and_then(|rest| text::decimal(rest.trim_start_matches([' ', ':', '(', '[', '=', '#'])));
    let is_said = |phrase: &&str| match text::split(text, phrase) {
        None => false,
        // All that `cudaGetErrorString` gives, on a line of its own.
        Some(("", "")) if head.trim().is_empty() => true,
        Some(_) if AMBIGUOUS.contains(phrase) => is_hip || mentions(&["CUDA", "Cuda", "cuda", "GPU", "NCCL"]),
        Some((before, after)) if phrase.starts_with('5') => {
            let is_part_of_number = |text: Option<char>| text.is_some_and(|it| it.is_ascii_alphanumeric());
            let head = if before.is_empty() { head } else { before };
            let lead = head.trim_end_matches([' ', ':', '=', '[']);
            ["code is", "code", "failed", "ret", "result", "error"].iter().any(|word| lead.ends_with(word))
                && !is_part_of_number(after.chars().next())
        }
        Some(_) => true,
    };
    // A terminal may have wrapped the description.
    let start = rest.map(|rest| rest.trim_start_matches([':', ' '])).filter(|start| start.len() >= MIN_START_BYTES);
    let is_meant = |known: &&Known| {
        known.code.is_some() && (known.code == code || start.is_some_and(|start| known.message.starts_with(start)))
    };
    let by_number_or_start = || KNOWN.iter().find(is_meant);
    let (vendor, kind, description) =
        match KNOWN.iter().find(|known| known.phrases.iter().any(is_said)).or_else(by_number_or_start) {
            Some(known) => (known.vendor, known.kind, known.message),
            None => (CUDA, API_ERROR, rest.map_or_else(|| named(text), |rest| description(rest, code))?),
        };
    Some(match vendor {
        CUDA if is_hip => Finding::of_runtime(HIP, kind, &format!("HIP error: {description}")),
        CUDA if kind != CORE_DUMP => Finding::of_runtime(CUDA, kind, &format!("CUDA error: {description}")),
        _ => Finding::of_runtime(vendor, kind, description),
    })
}

/// `NAME: DESCRIPTION`, as Thrust, CuPy and XLA print any error.
fn named(text: &str) -> Option<&str> {
    let (name, _) = text::split(text, ": ")?;
    let is_name = NAME_STARTS.iter().filter_map(|start| name.strip_prefix(start)).any(|rest| {
        rest.starts_with(|first: char| first.is_ascii_uppercase())
            && rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    });
    (is_name && !contains_any(name, &ANSWERS)).then(|| text::clip(text, MAX_DESCRIPTION_BYTES))
}

/// What follows a lead-in, unless that is a success, a format string or more of a sentence.
fn description(rest: &str, code: Option<u64>) -> Option<&str> {
    let is_announced = code.is_some() || rest.starts_with(':') || (rest.starts_with(" at ") && rest.contains(':'));
    let words = text::clip(rest.trim_start_matches([':', ' ']), MAX_DESCRIPTION_BYTES).trim_end_matches(['.', ' ']);
    let is_error = words.starts_with(|first: char| first.is_alphanumeric() || matches!(first, '(' | '['))
        && code != Some(0)
        && !contains_any(&words.to_ascii_lowercase(), &["no error", "success", "%s", "%d", "{}"])
        && !matches!(words, "none" | "None");
    (is_announced && is_error).then_some(words)
}

/// Whether `finding` tells of the fault that `error` comes from.
fn explains(finding: &Finding, error: &Finding) -> bool {
    let is_same_process =
        finding.ranks.is_empty() || error.ranks.iter().all(|rank| finding.ranks.binary_search(rank).is_ok());
    let is_vague = |finding: &Finding| VAGUE.contains(&finding.kind.as_str());
    let is_a_faults = |kind: &str| ![API_ERROR, OUT_OF_MEMORY].contains(&kind);
    is_same_process
        && match finding.reporter() {
            Reporter::KernelLog => false,
            _ if finding.is_host_error() => is_vague(error) && !is_vague(finding) && is_a_faults(&finding.kind),
            // compute-sanitizer quotes the description.
            Reporter::Tool(CUDA) if finding.kind == API_ERROR => {
                let quoted = after(&finding.message, "\"").map(|quoted| before(quoted, "\""));
                quoted.is_some_and(|quoted| {
                    error.message.contains(quoted) || (error.kind == OUT_OF_MEMORY && quoted == "out of memory")
                })
            }
            // Neither ends a kernel.
            _ if matches!(finding.kind.as_str(), "data-race" | "uninitialized-read") => false,
            _ => {
                finding.is_on_device()
                    && is_a_faults(&error.kind)
                    && !OF_HARDWARE.contains(&error.kind.as_str())
                    && (is_vague(error) || finding.kind.contains("assert") == (error.kind == ASSERTION))
            }
        }
}

pub fn add_traceback(error: &mut Finding, frames: Vec<Frame>) {
    if !frames.is_empty() {
        error.add_stack(Stack { frames, ..Stack::new(Role::Related, NOTICED) });
    }
}

pub fn traceback(finding: &Finding) -> Option<&Stack> {
    finding.stacks.iter().find(|stack| stack.label == NOTICED)
}

/// Drops each error that another finding explains. If only one does, that one gets its traceback.
pub fn fold(findings: &mut Vec<Finding>) {
    // Bounds the work, as each is compared with every finding.
    const MAX_ERRORS: usize = 256;
    let errors: Vec<usize> = (0..findings.len()).filter(|&at| findings[at].is_host_error()).take(MAX_ERRORS).collect();
    for index in errors.into_iter().rev() {
        let mut error = findings.remove(index);
        let causes: Vec<usize> = (0..findings.len()).filter(|&at| explains(&findings[at], &error)).collect();
        match causes[..] {
            [] => {
                // Its lines are one dump's progress.
                error.count = if error.kind == CORE_DUMP { error.ranks.len().max(1) as u64 } else { error.count };
                findings.insert(index, error);
            }
            [cause] => {
                let cause = &mut findings[cause];
                if traceback(cause).is_none() && cause.stack(Role::Launch).is_none() {
                    add_traceback(cause, traceback(&error).map(|stack| stack.frames.clone()).unwrap_or_default());
                }
                // torchrun labels Python's lines, but not a kernel's.
                if cause.ranks.is_empty() {
                    cause.ranks = error.ranks;
                }
            }
            _ => {}
        }
    }
}
