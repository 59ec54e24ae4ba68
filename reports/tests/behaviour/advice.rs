use gpusan_reports::advice_for_output;

use crate::samples::{report_of, text};

#[track_caller]
fn assert_advises(log: &str, remedy: &str) {
    let advice = report_of(log).advice;
    assert_eq!(advice.iter().filter(|it| it.contains(remedy)).count(), 1, "no single {remedy:?} in {advice:#?}");
}

#[test]
fn a_phrase_in_the_output_leads_to_its_remedy() {
    let symptoms = [
        ("Hostcall: no handler found for service ID 4", "lib/asan"),
        ("HIP error: invalid device function", "HSA_XNACK=1"),
        ("warning: ignoring '-fsanitize=address' option for offload arch 'gfx90a'", "Add :xnack+"),
        ("==9==You are trying to dlopen a libigc.so.2 shared library with RTLD_DEEPBIND flag", "clear_deepbind_flag=1"),
        ("==9==ASan runtime does not come first in initial library list", "LD_PRELOAD"),
        ("==9==LeakSanitizer has encountered a fatal error.", "detect_leaks=0"),
        ("ld.lld: error: InputSection too large for range extension thunk", "-mllvm -cce-aicore-relax"),
        ("[mssanitizer] WARN: Kernel gelu missed debug_line information.", "gelu has no line information"),
        ("========= Error: Target application terminated before first instrumented API call", "--target-processes all"),
        ("========= ERROR SUMMARY: 412 errors were not printed. Use --print-limit option", "held back 412"),
    ];
    for (line, remedy) in symptoms {
        assert_advises(&format!("{line}\n{line}\n"), remedy);
        assert!(advice_for_output(&format!("\x1b[31m{line}")).concat().contains(remedy), "{line}");
    }
}

#[test]
fn a_poor_finding_leads_to_its_remedy() {
    let stencil = text("amd/assembled-asan-stencil.log");
    let device_malloc = text("amd/assembled-asan-device-malloc.log");
    let symptoms = [
        (stencil, "X = 6"),
        (device_malloc.replace("push(List*, short) at /home/user/list.hip:0:7", "?? at ??:0:0"), "comgr"),
        (device_malloc, "break on push(List*, short)"),
        (text("amd/assembled-wave-dump.log"), "--precise-memory"),
        ("Memory access fault by GPU node-1 (Agent handle: 0x1) on address (nil). Reason: Unknown.".into(), "rocgdb"),
        ("wave_1: pc=0x10 (kernel_code_entry=0x0 <__omp_main_l73>) (stopped, reason: ECC_ERROR)".into(), "line 73"),
        (
            text("host/lsan-leak.log").replace("in lose /demo/faults.c:12", "(libhsa-runtime64.so+0x1)"),
            "detect_leaks=0",
        ),
        (text("intel/assembled-race-and-uninitialized.log"), "-g"),
        ("====ERROR: DeviceSanitizer: use-after-free on address 0x10".into(), "quarantine_size_mb"),
        (text("ascend/assembled-memcheck.log"), "6000 records"),
        (text("ascend/assembled-memcheck.log"), "--cache-size=140"),
        (text("ascend/assembled-memcheck.log"), "API header"),
        (text("ascend/assembled-memcheck.log"), "VMUL is using non-default mask"),
        (text("ascend/assembled-memcheck.log"), "softmax.cpp:52"),
        (text("ascend/assembled-race-and-sync.log"), "--tool=memcheck"),
        (text("ascend/assembled-race-and-sync.log").replace("hist.cpp:41", "hist.cpp:0"), "-O0"),
        (text("ascend/assembled-race-and-sync.log").replace("hist.cpp:41", "<unknown>"), "run again"),
        (text("ascend/assembled-race-and-sync.log") + "import torch", "PYTORCH_NO_NPU_MEMORY_CACHING=1"),
        (text("nvidia/uninit.log").replace(" in bugs.cu:27", ""), "-lineinfo"),
        (text("nvidia/uninit.log"), "--strip-paths no"),
        (text("nvidia/uninit.log").replace("in bugs\n", "in libtorch.so\n"), "PYTORCH_NO_CUDA_MEMORY_CACHING=1"),
        (text("nvidia/race.log"), "--racecheck-report hazard"),
        (text("host/asan-stripped-heap.log"), "llvm-symbolizer"),
        (text("host/asan-segv.log").replace("main /demo/faults.c:27", "(libfabric.so.1+0x1)"), "=userfaultfd"),
    ];
    for (log, remedy) in symptoms {
        assert_advises(&log, remedy);
    }
}

#[test]
fn silence_is_explained_where_the_log_shows_the_vendor() {
    assert_advises("Running on gfx942\nPASSED\n", "xnack+");
    assert_advises("Device: Intel(R) Data Center GPU Max 1100\n", "UR_ENABLE_LAYERS");
    assert_advises("========= ERROR SUMMARY: 7 errors\n", "7 errors");
}

#[test]
fn a_good_log_needs_no_advice() {
    let clean = "========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n".to_owned();
    for log in [clean, text("host/asan-heap.log"), text("host/asan-segv.log"), text("host/tsan-race.log")] {
        assert_eq!(report_of(&log).advice, [""; 0]);
    }
}
