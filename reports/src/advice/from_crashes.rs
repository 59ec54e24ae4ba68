//! What a crash's log can and cannot tell, and the command that tells more.

use super::from_output::{Sign, Symptoms};
use crate::families::crashes::xid::{self, Suspect};
use crate::families::crashes::{ASSERTION, PAGE_FAULT, host_error, kernel_log};
use crate::text::after;
use crate::{Finding, Reporter, Tool};

const CAPTURE: &str = "run the job again as `gpusan-dap triage --capture -- COMMAND`";

/// Each remedy once, with the facts of the first finding that needs it.
pub fn advise(findings: &[Finding], symptoms: &Symptoms) -> Vec<String> {
    const RULES: &[fn(&Finding) -> Option<String>] =
        &[who_noticed, assertion, warp_in_focus, failing_hardware, failed_call, kernel_log, intel, ascend];
    let mut advice: Vec<String> = RULES.iter().filter_map(|rule| findings.iter().find_map(rule)).collect();
    advice.extend(xids(findings));
    let needs_dump = |finding: &Finding| match finding.reporter() {
        Reporter::CudaRuntime => is_a_kernels(finding) && finding.location().is_none(),
        _ => finding.tool == Tool::RocmRuntime && finding.is_host_error() && is_a_kernels(finding),
    };
    match written_dump(symptoms) {
        Some(path) => {
            let word = shell_words::quote(path);
            let equals = if path.starts_with('-') { '=' } else { ' ' };
            advice.push(format!(
                "A dump was written. For its line and lane, run: gpusan-dap triage --core{equals}{word}"
            ));
        }
        None if findings.iter().any(needs_dump) => {
            advice.push(format!("To find the kernel, its line and its lane, {CAPTURE}."));
        }
        None => {}
    }
    advice
}

fn written_dump(symptoms: &Symptoms) -> Option<&str> {
    let line = symptoms.line(Sign::DumpWritten)?;
    after(line, "ELF file to ").or_else(|| after(line, "core dump created: "))
}

fn is_a_kernels(finding: &Finding) -> bool {
    let kind = finding.kind.as_str();
    ![host_error::API_ERROR, host_error::OUT_OF_MEMORY].contains(&kind) && !host_error::OF_HARDWARE.contains(&kind)
}

fn who_noticed(finding: &Finding) -> Option<String> {
    let traceback = host_error::traceback(finding);
    let is_sticky = finding.is_host_error() && finding.kind != host_error::CORE_DUMP;
    if !is_a_kernels(finding) || (traceback.is_none() && !is_sticky) {
        return None;
    }
    let place = traceback.and_then(|stack| stack.user_frame()).map(|frame| format!(" ({frame})")).unwrap_or_default();
    let blocking = match finding.tool {
        Tool::ComputeSanitizer => " With CUDA_LAUNCH_BLOCKING=1 it shows the launch, except inside a graph.",
        Tool::RocmRuntime | Tool::RocmAsan => " With HIP_LAUNCH_BLOCKING=1 it shows the launch, except inside a graph.",
        Tool::MsSanitizer => " With ASCEND_LAUNCH_BLOCKING=1 it shows the launch.",
        _ => "",
    };
    Some(format!(
        "Kernels run while the host goes on, so a traceback shows who noticed the error{place}, and not \
         necessarily who launched the kernel.{blocking}"
    ))
}

fn assertion(finding: &Finding) -> Option<String> {
    let item = finding.work_items.first().filter(|_| finding.kind == ASSERTION && finding.location().is_some())?;
    let for_a_job = match finding.reporter() {
        Reporter::CudaRuntime => format!(" For a job, or a kernel that is not yours, {CAPTURE}."),
        _ => String::new(),
    };
    Some(format!(
        "To stop {} before its assertion, debug the program with this log as `sanitizerReport`.{for_a_job}",
        item.describe(finding.tool)
    ))
}

fn warp_in_focus(finding: &Finding) -> Option<String> {
    finding.names_only_a_warp().then(|| {
        "cuda-gdb shows the first active thread of the warp, which may be innocent. For the guilty lanes, run \
         `gpusan-dap triage -- PROGRAM`, or `gpusan-dap triage --core FILE` on a dump."
            .to_owned()
    })
}

fn failing_hardware(finding: &Finding) -> Option<String> {
    (finding.is_host_error() && host_error::OF_HARDWARE.contains(&finding.kind.as_str())).then(|| {
        "This error points at the hardware, not at the program. For its Xid, run `sudo dmesg | gpusan-dap report -` \
         on that node."
            .to_owned()
    })
}

fn failed_call(finding: &Finding) -> Option<String> {
    (finding.is_host_error() && [host_error::API_ERROR, host_error::OUT_OF_MEMORY].contains(&finding.kind.as_str()))
        .then(|| {
            format!(
                "\"{}\" is usually not a kernel's fault, so look first at the call that \
                 returned it. `gpusan-dap doctor` checks the machine.",
                finding.message
            )
        })
}

/// One sentence for each suspect.
fn xids(findings: &[Finding]) -> Vec<String> {
    let verdicts = [
        (
            Suspect::Program,
            format!(
                "the program: a kernel's bad access, instruction or assertion. Suspect the hardware only if it \
                 keeps to one GPU, under programs that run well on others. To find the kernel, {CAPTURE}."
            ),
        ),
        (
            Suspect::Hardware,
            "the hardware, not at the program. Run `nvidia-smi -q` and `dcgmi diag -r 3` on that node, and keep the \
             output of `sudo nvidia-bug-report.sh` before a reset."
                .to_owned(),
        ),
        (
            Suspect::Driver,
            "the driver or the GPU's firmware, not at the program. Keep the output of `sudo nvidia-bug-report.sh`, \
             then reset the GPU."
                .to_owned(),
        ),
        (Suspect::Earlier, "no cause: look for an earlier Xid, or for whatever killed the program.".to_owned()),
        (
            Suspect::Unknown,
            format!(
                "neither the program nor the hardware for certain; see NVIDIA's Xid catalogue. If it follows the \
                 program to another GPU, {CAPTURE}. Otherwise run `dcgmi diag -r 3` on that node."
            ),
        ),
    ];
    let sentence = |(suspect, verdict): (Suspect, String)| {
        const MAX_NAMED: usize = 8;
        let mut names: Vec<&str> =
            findings.iter().filter(|finding| xid::suspect(finding) == Some(suspect)).map(xid::name).collect();
        names.sort_unstable();
        names.dedup();
        names.truncate(MAX_NAMED);
        let verb = if names.len() == 1 { "points" } else { "point" };
        (!names.is_empty()).then(|| format!("{} {verb} at {verdict}", names.join(" and ")))
    };
    verdicts.into_iter().filter_map(sentence).collect()
}

fn kernel_log(finding: &Finding) -> Option<String> {
    if finding.reporter() != Reporter::KernelLog || finding.tool == Tool::ComputeSanitizer {
        return None;
    }
    let next = if finding.tool == Tool::RocmRuntime { CAPTURE } else { "run `gpusan-dap triage -- PROGRAM`" };
    Some(match finding.kind.as_str() {
        kernel_log::HARDWARE_ERROR => {
            "An uncorrectable error points at the hardware, not at the program. Run `amd-smi metric --ecc` on that node."
                .to_owned()
        }
        PAGE_FAULT | "gpu-exception" => format!(
            "A page fault or an exception usually points at the program, not at the hardware. The driver names no \
             kernel, and of an address only its page. To find the kernel, {next}."
        ),
        _ => format!(
            "A hang or a reset can come from a kernel that never ends, from the driver or from the hardware. If it \
             follows the program to another GPU, {next}."
        ),
    })
}

fn intel(finding: &Finding) -> Option<String> {
    (finding.reporter() == Reporter::IntelRuntime && finding.kind != ASSERTION).then(|| {
        "Level Zero names no kernel or line. Build with -g -Xarch_device -fsanitize=address, and run \
         `gpusan-dap triage -- PROGRAM`."
            .to_owned()
    })
}

fn ascend(finding: &Finding) -> Option<String> {
    (finding.reporter() == Reporter::AscendRuntime).then(|| {
        "Ascend's runtime names no line. Build the kernel with -g --cce-enable-sanitizer, and run \
         `mssanitizer --tool=memcheck PROGRAM 2>&1 | gpusan-dap report -`."
            .to_owned()
    })
}
