//! Symptoms that show in the findings, or in there being none.

use super::from_output::{Sign, Symptoms};
use crate::{Finding, Frame, Reporter, Role, Tool};

/// Each remedy once, with the numbers of the first finding that needs it.
pub fn advise(findings: &[Finding], symptoms: &Symptoms) -> Vec<String> {
    const RULES: &[fn(&Finding, &Symptoms) -> Option<String>] = &[
        |finding, _| lost_line(finding),
        |finding, _| library_frame(finding),
        |finding, _| rocm_asan_symbols(finding),
        |finding, _| rocm_asan_workgroup(finding),
        |finding, _| rocm_fault_without_source(finding),
        |finding, _| rocm_imprecise_pc(finding),
        |finding, _| rocm_runtime_leak(finding),
        |finding, _| intel_symbols(finding),
        |finding, _| intel_quarantine(finding),
        |finding, _| ascend_kernel_symbols(finding),
        |finding, _| ascend_host_symbols(finding),
        |finding, _| ascend_tool_order(finding),
        |finding, _| nvidia_symbols(finding),
        |finding, _| nvidia_stripped_path(finding),
        |finding, _| nvidia_race_threads(finding),
        |finding, _| host_symbols(finding),
        mpi_segv,
    ];
    let of_tools = || findings.iter().filter(|finding| is_its_tools(finding));
    let specific = RULES.iter().filter_map(|rule| of_tools().find_map(|finding| rule(finding, symptoms)));
    specific.chain(hidden_findings(findings, symptoms)).collect()
}

/// A crash has its vendor's tool too, though that never ran.
fn is_its_tools(finding: &Finding) -> bool {
    finding.reporter() == Reporter::Tool(finding.tool) && !finding.is_host_error()
}

fn when(applies: bool, advice: &str) -> Option<String> {
    applies.then(|| advice.to_owned())
}

fn has_no_file(finding: &Finding, tool: Tool) -> bool {
    finding.tool == tool && finding.frames().iter().all(|frame| frame.file.is_none())
}

fn lost_line(finding: &Finding) -> Option<String> {
    let frame = finding.user_frame().filter(|frame| frame.line.is_none() && finding.is_on_device())?;
    let meanwhile = frame.function.as_ref().map(|name| format!(" Meanwhile, break on {name}.")).unwrap_or_default();
    let file = frame.file.as_ref()?;
    Some(format!("The optimiser lost the line in {file} (line 0). Build with -O0 or a lower -O level.{meanwhile}"))
}

fn library_frame(finding: &Finding) -> Option<String> {
    let innermost = finding.location().filter(|_| finding.tool != Tool::HostSanitizer).filter(|it| it.is_library())?;
    let header = innermost.file.as_ref()?;
    match finding.user_frame() {
        Some(own) => {
            Some(format!("{header} belongs to an SDK or a library. The first frame in your sources is {own}."))
        }
        None if finding.tool == Tool::ComputeSanitizer && finding.is_on_device() => Some(format!(
            "{header} belongs to a library, and no frame is yours. Build with -G and run with --show-backtrace yes."
        )),
        None => None,
    }
}

fn rocm_asan_symbols(finding: &Finding) -> Option<String> {
    when(
        has_no_file(finding, Tool::RocmAsan) && !finding.frames().is_empty(),
        "The device frame has no source. Build with -g, and check that the comgr library (libamd_comgr.so) loads.",
    )
}

fn rocm_asan_workgroup(finding: &Finding) -> Option<String> {
    let [x, y, z] = finding.workgroup.filter(|&[_, y, z]| finding.tool == Tool::RocmAsan && (y, z) != (0, 0))?;
    Some(format!(
        "ROCm can print garbage for a workgroup's Y and Z. If ({x},{y},{z}) is outside your grid, go by X = {x} alone."
    ))
}

fn rocm_fault_without_source(finding: &Finding) -> Option<String> {
    if !has_no_file(finding, Tool::RocmRuntime) || finding.kind == "lost-report" {
        return None;
    }
    // Neither is a kernel's bad access.
    let of_the_machine = match finding.kind.as_str() {
        "out-of-resources" => Some(
            "The runtime could not get what a launch needs, which is usually scratch memory for the kernel's stack. \
             Free some of the GPU's memory, or make the kernel's private arrays smaller.",
        ),
        "critical-memory-error" => Some(
            "The driver refused to free or map this memory. In a container, check that SELinux allows mapping /dev/kfd.",
        ),
        _ => None,
    };
    if let Some(advice) = of_the_machine {
        return Some(advice.to_owned());
    }
    if finding.frames().is_empty() {
        let advice = "The ROCm runtime names no source line or work-item. Run again under rocgdb, or build for ASan \
                      (-fsanitize=address -shared-libsan -g --offload-arch=gfxNNN:xnack+) and run with HSA_XNACK=1.";
        return Some(advice.to_owned());
    }
    let region = finding.kernel.as_deref().and_then(target_region_line);
    let hint = region.map(|line| format!(" The kernel's name points to the target region on line {line}."));
    Some(format!("The wave dump has no source lines. Build with -g.{}", hint.unwrap_or_default()))
}

/// OpenMP's `…_l486` and Cray's `…_L486_…`.
fn target_region_line(kernel: &str) -> Option<u32> {
    kernel.rsplit('_').find_map(|part| part.strip_prefix(['l', 'L'])?.parse().ok())
}

fn rocm_imprecise_pc(finding: &Finding) -> Option<String> {
    when(
        finding.tool == Tool::RocmRuntime && finding.kind.starts_with("memory-") && !finding.frames().is_empty(),
        "After a memory fault, a wave's pc is usually past the guilty instruction. For the exact one, set \
         ROCM_DEBUG_AGENT_OPTIONS=--precise-memory.",
    )
}

fn rocm_runtime_leak(finding: &Finding) -> Option<String> {
    let is_runtime =
        |frame: &Frame| [&frame.module, &frame.file].into_iter().flatten().any(|path| path.contains("hsa-runtime"));
    when(
        finding.kind == "memory-leak" && finding.frames().iter().any(is_runtime),
        "Leaks inside libhsa-runtime64 are the ROCm runtime's own. Add detect_leaks=0 to ASAN_OPTIONS.",
    )
}

fn intel_symbols(finding: &Finding) -> Option<String> {
    when(
        has_no_file(finding, Tool::IntelDeviceSanitizer) && (finding.is_on_device() || !finding.frames().is_empty()),
        "DeviceSanitizer found no source location. Build with -g.",
    )
}

fn intel_quarantine(finding: &Finding) -> Option<String> {
    when(
        finding.tool == Tool::IntelDeviceSanitizer
            && finding.kind == "use-after-free"
            && finding.stack(Role::Allocation).is_none(),
        "To see where the memory was allocated and freed, set quarantine_size_mb above 0, as in \
         UR_LAYER_ASAN_OPTIONS=quarantine_size_mb:8.",
    )
}

fn ascend_kernel_symbols(finding: &Finding) -> Option<String> {
    when(
        has_no_file(finding, Tool::MsSanitizer) && finding.is_on_device() && finding.region.is_none(),
        "msSanitizer printed no location in the kernel. Build with -g --cce-enable-sanitizer. If you did, run again: \
         its symbolizer sometimes fails.",
    )
}

fn ascend_host_symbols(finding: &Finding) -> Option<String> {
    when(
        has_no_file(finding, Tool::MsSanitizer) && !finding.is_on_device(),
        "msSanitizer prints <unknown>:0 for a host allocation, also with --check-cann-heap=yes, until the program is \
         rebuilt with -g and the sanitizer's API header.",
    )
}

fn ascend_tool_order(finding: &Finding) -> Option<String> {
    const MISLED: &[&str] = &["data-race", "uninitialized", "unpaired", "redundant", "deadlock", "divergent"];
    when(
        finding.tool == Tool::MsSanitizer && crate::text::starts_with_any(&finding.kind, MISLED),
        "A memory error misleads racecheck, initcheck and synccheck. Make sure that --tool=memcheck is clean first.",
    )
}

fn nvidia_symbols(finding: &Finding) -> Option<String> {
    when(
        has_no_file(finding, Tool::ComputeSanitizer)
            && finding.is_on_device()
            && !finding.frames().is_empty()
            && finding.stack(Role::Assertion).is_none(),
        "The device code has no line information. Build with -lineinfo, or with -G to debug it.",
    )
}

fn nvidia_stripped_path(finding: &Finding) -> Option<String> {
    let file = finding.file().filter(|file| finding.tool == Tool::ComputeSanitizer && !file.contains(['/', '\\']))?;
    Some(format!("The log names {file} without its folder. If that is ambiguous, run with --strip-paths no."))
}

fn nvidia_race_threads(finding: &Finding) -> Option<String> {
    when(
        finding.tool == Tool::ComputeSanitizer && finding.kind == "data-race" && finding.work_items.is_empty(),
        "This race names no thread. To get both threads and the block, add --racecheck-report hazard.",
    )
}

fn host_symbols(finding: &Finding) -> Option<String> {
    when(
        finding.tool == Tool::HostSanitizer
            && finding.frames().iter().any(|frame| !frame.is_library())
            && finding.frames().iter().all(|frame| frame.is_library() || !frame.has_location()),
        "Your frames have no source lines. Build with -g and, for clang, put llvm-symbolizer on PATH.",
    )
}

fn mpi_segv(finding: &Finding, symptoms: &Symptoms) -> Option<String> {
    let is_in_own_code = finding.frames().first().is_some_and(|frame| frame.has_location() && !frame.is_library());
    when(
        finding.kind == "SEGV" && (symptoms.saw(Sign::Mpi) || finding.rank.is_some() || !is_in_own_code),
        "If this SEGV comes only in MPI jobs on several nodes, libfabric's memory monitor clashes with ASan over \
         mmap. Set FI_MR_CACHE_MONITOR=userfaultfd.",
    )
}

/// Set-ups in which a sanitizer misses errors and says nothing.
fn hidden_findings(findings: &[Finding], symptoms: &Symptoms) -> impl Iterator<Item = String> {
    let ran =
        |sign, tool| symptoms.saw(sign) || findings.iter().any(|finding| finding.reporter() == Reporter::Tool(tool));
    let is_silent = findings.is_empty();
    [
        when(
            symptoms.saw(Sign::PyTorch) && ran(Sign::ComputeSanitizer, Tool::ComputeSanitizer),
            "PyTorch's memory pool hides overruns. Set PYTORCH_NO_CUDA_MEMORY_CACHING=1.",
        ),
        when(
            symptoms.saw(Sign::PyTorch) && ran(Sign::MsSanitizer, Tool::MsSanitizer),
            "PyTorch's memory pool hides overruns and causes false alarms. Set PYTORCH_NO_NPU_MEMORY_CACHING=1.",
        ),
        when(
            is_silent && symptoms.saw(Sign::AmdGpu),
            "ROCm's AddressSanitizer checks only host code, and does not say so, unless the program is built with \
             --offload-arch=gfxNNN:xnack+ and run with HSA_XNACK=1.",
        ),
        when(
            is_silent && symptoms.saw(Sign::IntelGpu) && !symptoms.saw(Sign::DeviceSanitizer),
            "There is no DeviceSanitizer banner, so its layer was not loaded. Put -Xarch_device -fsanitize=address on \
             the link line too. For OpenMP, set LIBOMPTARGET_PLUGIN=unified_runtime UR_ENABLE_LAYERS=UR_LAYER_ASAN.",
        ),
    ]
    .into_iter()
    .flatten()
}
