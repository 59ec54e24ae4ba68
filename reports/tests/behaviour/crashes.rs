//! Logs of jobs that ran with no sanitizer.

use gpusan_reports::{Access, Finding, Frame, Reporter, Role, Tool};

use crate::samples::{findings, report_of, text, user_frame};

#[track_caller]
fn only(log: &str) -> Finding {
    let [finding] = report_of(log).findings.try_into().unwrap_or_else(|all| panic!("{log}\n{all:#?}"));
    finding
}

fn kinds(log: &str) -> Vec<String> {
    report_of(log).findings.into_iter().map(|finding| finding.kind).collect()
}

#[track_caller]
fn assert_advises(log: &str, words: &[&str]) {
    let advice = report_of(log).advice;
    for word in words {
        assert_eq!(advice.iter().filter(|it| it.contains(word)).count(), 1, "no single {word:?} in {advice:#?}");
    }
}

fn failed(place: &str, thread: u64, condition: &str) -> String {
    format!("{place}block: [2,1,0], thread: [{thread},0,0] Assertion `{condition}` failed.\n")
}

#[test]
fn an_assertion_is_read_whatever_its_place_looks_like() {
    let signature = "void ns::pick(T *, Info<I, 2>) [with T = float; I = unsigned int; __nv_bool wide = true]";
    let places = [
        ("src/pick.cu:12: pick: ", Some("src/pick.cu"), Some("pick")),
        ("pick.cu:12: ", Some("pick.cu"), None),
        ("/tmp/k.py:12: : ", Some("/tmp/k.py"), None),
        ("/tmp/k.py:12: unknown: ", Some("/tmp/k.py"), None),
        ("unknown:0: unknown: ", None, None),
        ("", None, None),
        (&format!("/src/pick.cu:12: {signature}: "), Some("/src/pick.cu"), Some(signature)),
        (r"C:\Users\A B\pick.cu:12: operator(): ", Some(r"C:\Users\A B\pick.cu"), Some("operator()")),
        ("C:/w/pick.cu:12: ", Some("C:/w/pick.cu"), None),
        ("<frozen importlib._bootstrap>:12: _call: ", Some("<frozen importlib._bootstrap>"), Some("_call")),
    ];
    for (place, file, function) in places {
        for prefix in
            ["", "[rank1]: ", "(Worker pid=7) ", "2031-05-06 07:08:09: ", " 45%|##  | 4/9 [00:03<00:04, 1it/s]"]
        {
            let found = only(&failed(&format!("{prefix}{place}"), 37, "i < n && \"a `b`\""));
            assert_eq!((found.file(), found.kernel.as_deref()), (file, function), "{prefix}{place}");
            assert_eq!((found.line(), found.reporter().name()), (file.map(|_| 12), "cuda-runtime"));
            assert_eq!(found.message, "assertion `i < n && \"a `b`\"` failed, by thread (37,0,0) in block (2,1,0)");
        }
    }
}

#[test]
fn threads_fold_into_one_finding_for_each_assertion() {
    let line = |thread| failed("unknown:0: unknown: ", thread, ["x < 512", "x < 4096"][thread as usize % 2]);
    let cut = "unknown:0: unknown: block: [9,0,0], thread: [0,0,0] Assertion `x < 40";
    let found = report_of(&((0..1000).map(line).collect::<String>() + cut)).findings;
    let found: Vec<_> = found.iter().map(|it| (it.count, it.local_id.unwrap()[0])).collect();
    assert_eq!(found, [(500, 0), (501, 1)]);
}

#[test]
fn sycl_names_its_work_item_by_its_global_id() {
    let found = only(
        "a.cpp:9: auto main()::(lambda)::operator()() const: global id: [70,1,0], local id: [6,1,0] Assertion `ok` failed.",
    );
    assert_eq!((found.reporter(), found.line()), (Reporter::IntelRuntime, Some(9)));
    assert_eq!((found.global_id, found.local_id, found.workgroup), (Some([70, 1, 0]), Some([6, 1, 0]), None));
}

#[test]
fn a_traceback_is_who_noticed_and_never_the_place() {
    let [error] = findings("crashes/h100-triton-oob.log");
    assert_eq!(
        (error.kind.as_str(), error.count, error.file(), error.user_frame()),
        ("illegal-address", 1, None, None)
    );
    assert_eq!(user_frame(&error, Role::Related), "<module> at /tmp/w/tri.py:36");
    let advice = ["who noticed the error (<module> at /tmp/w/tri.py:36)", "triage --capture -- COMMAND"];
    assert_advises(&text("crashes/h100-triton-oob.log"), &advice);

    let [assertion] = findings("crashes/h100-triton-assert.log");
    assert_eq!((assertion.line(), assertion.count), (Some(20), 1));
    assert_eq!(user_frame(&assertion, Role::Related), "<module> at /tmp/w/tri.py:36");
    assert_advises(&text("crashes/h100-triton-assert.log"), &["who noticed", "stop thread (77,0,0) in block (3,0,0)"]);
}

#[test]
fn an_error_takes_only_its_own_traceback() {
    let (header, error) = ("Traceback (most recent call last):", "RuntimeError: CUDA error: misaligned address");
    let frame = |file| format!("  File \"{file}\", line 3, in run");
    let (own, other) = (frame("own.py"), frame("other.py"));
    let stale = format!("{header}\n{other}\n    except KeyError:\nValueError: no\n{error}\n");
    assert_eq!(only(&stale).stack(Role::Related), None);
    let mixed = format!("1: {header}\n2: {header}\n1: {own}\n2: {other}\n2: ValueError: no\n1: {error}\n");
    let frames = only(&mixed).stack(Role::Related).unwrap().frames.clone();
    assert_eq!(frames.iter().map(Frame::to_string).collect::<Vec<_>>(), ["run at own.py:3"]);
}

#[test]
fn a_runtimes_error_is_found_in_any_frameworks_sentence() {
    let errors = [
        ("Warp CUDA error 700: an illegal memory access was encountered (warp.cu:223)", "cuda", "illegal-address"),
        ("cupy.cuda.CUDARuntimeError: cudaErrorIllegalAddress: an illegal memory access", "cuda", "illegal-address"),
        ("numba.CudaAPIError: [715] Call to cuMemcpyDtoH results in UNKNOWN_CUDA_ERROR", "cuda", "illegal-instruction"),
        ("RuntimeError: CUDA error: an illegal memory", "cuda", "illegal-address"),
        (
            "RuntimeError: CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate`",
            "cuda",
            "library-error",
        ),
        ("parallel_for failed: cudaErrorInvalidDeviceFunction: invalid device function", "cuda", "api-error"),
        ("GPUassert at line 42: unspecified launch failure", "cuda", "launch-failure"),
        ("n1:7:9 [0] enqueue.cc:7 NCCL WARN Cuda failure 'misaligned address'", "cuda", "misaligned-address"),
        ("cuCtxSynchronize() = CUDA_ERROR_ECC_UNCORRECTABLE", "cuda", "ecc-error"),
        (
            "RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasSgemm`",
            "cuda",
            "execution-failed",
        ),
        ("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB", "cuda", "out-of-memory"),
        ("RuntimeError: CUDA error: invalid configuration argument", "cuda", "api-error"),
        ("CUDA Error at a.cu:62 - cudaMemcpy(a, b): invalid argument", "cuda", "api-error"),
        ("RuntimeError: HIP error: an illegal memory access was encountered", "rocm", "illegal-address"),
        ("sync returned hipErrorLaunchFailure", "rocm", "launch-failure"),
        ("level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)", "intel", "device-lost"),
        ("RuntimeError: NPU function error: aclrtSynchronizeDevice, error code is 507015", "ascend", "core-exception"),
    ];
    for (line, vendor, kind) in errors {
        let found = only(&format!("{line}\n{line}\n"));
        assert_eq!((found.reporter().name(), found.kind.as_str()), (&*format!("{vendor}-runtime"), kind), "{line}");
        assert_eq!((found.count, found.rank, found.is_on_device()), (2, None, false), "{line}");
        assert_eq!(only(&format!("3: {line}")).rank, Some(3), "{line}");
        assert_ne!(report_of(line).advice, [""; 0], "{line}");
    }
    assert_eq!(kinds("misaligned address\n"), ["misaligned-address"]);
}

#[test]
fn talk_of_errors_is_no_error() {
    let lines = [
        "CUDA error: no error",
        "CUDA error 0: cudaSuccess",
        "a.cu:9:  printf(\"CUDA error: %s\\n\", text);",
        "CUDA error checking is on",
        "failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected",
        "a.cu:3: note: hipError_t hipFree(void *): declared here",
        "Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.",
        "loss error 0.507015, step 507035",
        "malloc error: out of memory",
        "trap: misaligned address",
        "app: a.c:3: int main(): Assertion `x' failed.",
        "block: [1,0,0], thread: [2,0,0] x = 3",
        "[Switching focus to CUDA kernel 0, grid 1, block (0,0,0), thread (0,0,0), device 0, sm 0, warp 0, lane 0]",
        "#0  fill<<<(1,1,1),(32,1,1)>>> () at a.cu:3",
        "systemd-coredump: - Process 7 (app) dumped core",
        "amdgpu 0000:c1:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block",
    ];
    for line in lines {
        assert_eq!(report_of(line).findings, [], "{line}");
    }
}

#[test]
fn an_error_is_dropped_only_for_its_own_cause() {
    let assertion = |prefix: &str| failed(&format!("{prefix}a.cu:3: k: "), 0, "ok");
    let (triggered, illegal) =
        ("CUDA error: device-side assert triggered\n", "CUDA error: an illegal memory access was encountered\n");
    let cublas = "CUDA error: CUBLAS_STATUS_EXECUTION_FAILED\nCUDA error: CUBLAS_STATUS_NOT_INITIALIZED\n";
    // A kernel's output is buffered, so it may come last.
    assert_eq!(only(&format!("{cublas}[rank5]: {triggered}{}", assertion(""))).ranks, [5]);
    assert_eq!(kinds(&format!("{}{illegal}", assertion(""))), ["assertion", "illegal-address"]);
    assert_eq!(kinds(&format!("{}1: {triggered}", assertion("0: "))), ["assertion", "assertion"]);
    assert_eq!(kinds(&format!("{}{illegal}", text("nvidia/race.log"))), ["data-race", "illegal-address"]);
    assert_eq!(kinds(&format!("{}{illegal}", text("nvidia/overrun.log"))), kinds(&text("nvidia/overrun.log")));
}

#[test]
fn the_drivers_progress_names_the_kernel_and_the_dump() {
    let log = text("crashes/assembled-dump-progress.log");
    let found = only(&log);
    assert_eq!((found.kind.as_str(), found.kernel.as_deref()), ("misaligned-address", Some("_Z6unpackPc")));
    assert_eq!((found.device, found.frames().len()), (Some(2), 2));
    assert_advises(&log, &["gpusan-dap triage --core '/scratch/my dumps/core_n1.88'"]);
    assert_advises(&log.replace("my dumps", "$(x)'"), &[r"--core '/scratch/$(x)'\''/core_n1.88'"]);

    let without = |words: &[&str]| -> String {
        log.split_inclusive('\n').filter(|line| !words.iter().any(|word| line.contains(word))).collect()
    };
    let found = only(&without(&["#"]));
    assert_eq!((found.kind.as_str(), found.kernel), ("misaligned-address", None));
    let found = only(&without(&["#", "Detected", "- "]));
    assert_eq!((found.kind.as_str(), found.count), ("core-dump", 1));
}

#[test]
fn cuda_gdbs_stop_is_where_it_was_triggered_and_blames_no_thread() {
    // The warp has run on to line 16, and the guilty thread is 37.
    let [wild] = findings("crashes/cuda-gdb-wild.log");
    assert_eq!((wild.line(), wild.kernel.as_deref()), (Some(14), Some("wild")));
    assert!(wild.message.ends_with("in the warp of thread (32,0,0) in block (2,0,0)"), "{}", wild.message);
    assert_advises(&text("crashes/cuda-gdb-wild.log"), &["may be innocent"]);

    let [inlined] = findings("crashes/cuda-gdb-inlined.log");
    let frames: Vec<String> = inlined.frames().iter().map(Frame::to_string).collect();
    assert_eq!(frames, ["grid::View<double>::at at inlined.cu:8", "grid::blur<double> at inlined.cu:23"]);

    let wrapped = text("crashes/cuda-gdb-inlined.log").replace(" width=28) at", "\n    width=28)\n    at");
    assert_eq!(only(&wrapped), inlined);

    let [assertion] = findings("crashes/cuda-gdb-assert.log");
    assert_eq!((assertion.line(), assertion.local_id), (Some(19), Some([37, 0, 0])));
}

#[test]
fn each_xid_of_each_gpu_is_a_finding_with_its_suspect() {
    let [exception, stopped, fault, lost, unknown] = findings("crashes/assembled-xids.log");
    assert_eq!(
        (exception.kind.as_str(), exception.count, exception.reporter()),
        ("gpu-exception", 2, Reporter::KernelLog)
    );
    assert!(exception.notes[0].ends_with("Out Of Range Address"));
    assert_eq!((fault.address, fault.access), (Some(0x7f_0020_0000), Some(Access::Write)));
    assert_eq!((stopped.count, lost.count, unknown.message.as_str()), (1, 2, "Xid 999 on GPU 0000:5e:00"));
    let verdicts = [
        "Xid 13 and Xid 31 and Xid 43 point at the program",
        "Xid 79 points at the hardware",
        "Xid 999 points at neither",
    ];
    assert_advises(&text("crashes/assembled-xids.log"), &verdicts);
    assert_eq!(report_of(&text("crashes/assembled-xids.log")).advice.len(), verdicts.len());
    assert_eq!(kinds("NVRM: fallen off the bus and is not responding to commands.\n"), ["gpu-lost"]);
}

#[test]
fn amdgpus_direction_counts_only_with_a_valid_status() {
    let [burst, null, hang] = findings("crashes/assembled-amdgpu.log");
    assert_eq!((burst.count, burst.address, burst.access), (2, Some(0x7e00_0020_1000), Some(Access::Write)));
    assert_eq!(burst.message, "page fault on GPU 0000:c1:00.0, in heat");
    assert_eq!((null.address, null.access, hang.kind.as_str()), (Some(0), None, "gpu-hang"));
    assert!(null.message.ends_with("in wave"), "{}", null.message);

    let log = text("crashes/assembled-amdgpu.log");
    let pages = only(&log.split_inclusive('\n').filter(|line| line.contains("in page")).collect::<String>());
    assert_eq!((pages.count, pages.address), (3, burst.address));
}

#[test]
fn intels_faults_are_read_from_the_runtime_and_the_kernel() {
    let rest =
        "from GPU at 0xff00a000, ctx_id: 1 (CCS) type: 0 (NotPresent), level: 0 (PTE), access: 1 (Write), banned: 1";
    for start in ["Segmentation fault", "FATAL: Unexpected page fault"] {
        let found = only(&format!("{start} {rest}\nUR_RESULT_ERROR_DEVICE_LOST\n"));
        assert_eq!(
            (found.address, found.access, found.reporter()),
            (Some(0xff00_a000), Some(Access::Write), Reporter::IntelRuntime)
        );
    }
    let found = only("[ 9.1] xe 0000:03:00.0: [drm] GT0: Engine memory CAT error [18]: class=ccs, guc_id=4");
    assert_eq!((found.message.as_str(), found.reporter()), ("page fault on GPU 0000:03:00.0", Reporter::KernelLog));
}

#[test]
fn ascends_cores_share_the_kernel_that_is_named_last() {
    let [found] = findings("crashes/assembled-ascend.log");
    assert_eq!((found.kind.as_str(), found.kernel.as_deref(), found.count), ("out-of-bounds", Some("softmax_0"), 2));
    let blocks: Vec<_> = found.work_items.iter().map(|item| item.workgroup.unwrap()[0]).collect();
    assert_eq!((blocks, found.device, found.reporter()), (vec![6, 7], Some(1), Reporter::AscendRuntime));
}

#[test]
fn a_launch_from_python_names_its_line_however_deep_the_native_stack() {
    let frame = |text: &str| format!("=========         Host Frame: {text}\n");
    let log = "========= Invalid __global__ read of size 4 bytes\n=========     at k+0x10 in k.cu:3\n".to_owned()
        + &frame("_PyEval_EvalFrameDefault [0x1] in python").repeat(200)
        + &frame("_call_impl in /env/lib/python3.12/site-packages/torch/nn/modules/module.py:1790")
        + &frame("<module> in /job/ext.py:24");
    assert_eq!(only(&log).stacks.last().unwrap().user_frame().unwrap().to_string(), "<module> at /job/ext.py:24");
}

/// Released code matches on every tool, and names every field.
#[test]
fn the_released_types_have_not_grown() {
    let found = only(&failed("a.cu:3: k: ", 0, "ok"));
    #[rustfmt::skip]
    let Finding {
        tool, kind: _, severity: _, message: _, access: _, size: _, address: _, memory: _, region: _, kernel: _,
        workgroup: _, local_id: _, global_id: _, work_items: _, device: _, rank: _, ranks: _, count: _, stacks: _,
        notes: _, is_echo: _, log_line: _,
    } = found;
    let is_nvidias = match tool {
        Tool::ComputeSanitizer => true,
        Tool::RocmAsan | Tool::RocmRuntime | Tool::IntelDeviceSanitizer | Tool::MsSanitizer | Tool::HostSanitizer => {
            false
        }
    };
    assert!(is_nvidias);
}
