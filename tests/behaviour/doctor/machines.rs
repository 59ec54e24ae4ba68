//! File trees that are laid out as the vendors' installation guides say.

use super::{ROCKY, SLES, Tree, UBUNTU, Verdict};
use crate::rig::assert_has;
use gpusan_dap_tests::tools;

const MI300: u32 = 90402;

fn rocm_10(distribution: &str) -> Tree {
    let tree = Tree::new(distribution);
    tree.amd_gpus(&[MI300, MI300]).link("opt/rocm/core-10.0/bin/rocgdb", tools::stand_in());
    tree.script("opt/rocm/core-10.0/bin/hipcc", "").script("opt/rocm/core-10.0/bin/rocminfo", "");
    tree.file("opt/rocm/core-10.0/lib/librocprofiler-sdk.so.1", "");
    tree
}

fn add_asan(tree: &Tree) {
    for folder in ["lib", "lib/llvm/lib", "lib/rocm_sysdeps/lib"] {
        tree.file(&format!("opt/rocm/core-asan-10.0/{folder}/library.so"), "");
    }
}

#[test]
fn absent_vendors_are_skipped() {
    let tree = Tree::new(UBUNTU);
    let verdict = tree.verdict();
    assert_eq!(verdict.named("skip"), ["gdb-oneapi", "cuda-gdb", "rocgdb", "AMD", "NVIDIA", "Intel", "Ascend"]);
    assert_eq!(verdict.named("ok"), ["system", "ptrace", "gdb"]);
    verdict.expect("system", "ok", &["Ubuntu 24.04.3 LTS, Linux 6.8.0"]).expect("gdb", "ok", &["GNU gdb", "host code"]);
}

#[test]
fn a_remedy_is_in_the_distributions_package_manager() {
    let derived = "ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n";
    for (release, command) in
        [(derived, "apt install"), (ROCKY, "dnf install"), (SLES, "zypper install"), ("ID=arch", "pacman -S")]
    {
        let tree = Tree::new("");
        ["etc/os-release", "usr/bin/gdb"].iter().for_each(|file| std::fs::remove_file(tree.path(file)).unwrap());
        let output = tree.file("usr/lib/os-release", release).doctor().output().unwrap();
        let table = String::from_utf8(output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_has(&table, "FAIL  gdb");
        assert_has(&table, &format!("-> Run `sudo {command} gdb`"));
        assert!(!table.contains('\x1b'), "a pipe gets no colour");
    }
}

#[test]
fn each_ptrace_scope_is_explained() {
    let tree = Tree::new(UBUNTU);
    let at = |scope: &str| tree.file("proc/sys/kernel/yama/ptrace_scope", scope).verdict();
    at("0\n").expect("ptrace", "ok", &[]);
    at("1\n").expect("ptrace", "warn", &["attaching does not", "sysctl kernel.yama.ptrace_scope=0"]);
    at("3\n").expect("ptrace", "fail", &["reboot"]);
    tree.file(".dockerenv", "");
    at("2\n").expect("ptrace", "fail", &["--cap-add=SYS_PTRACE"]).expect("system", "ok", &["Docker"]);
    tree.file("proc/self/status", "Name:\tsh\nCapEff:\t00000000a80c25fb\n");
    at("2\n").expect("ptrace", "ok", &[]);
}

#[test]
fn rocm_10_with_its_asan_twin_is_healthy() {
    let tree = rocm_10(UBUNTU);
    add_asan(&tree);
    let verdict = Verdict::of(tree.doctor().env("HSA_XNACK", "1"));
    assert_eq!([verdict.named("warn"), verdict.named("fail")], [[""; 0]; 2]);
    verdict.expect("AMD GPU", "ok", &["2 × gfx942"]).expect("rocgdb", "ok", &["core-10.0/bin/rocgdb", "kernels"]);
    verdict.expect("ROCm", "ok", &["core-10.0 (10.0)", "core-asan-10.0 (10.0, ASan)", "rocminfo runs"]);
    verdict.expect("device ASan", "ok", &["does not tell whether it has HMM"]).expect(
        "ROCprofiler-SDK",
        "ok",
        &["core-10.0"],
    );
    verdict.expect("ASan libraries", "ok", &["core-asan-10.0/lib/rocm_sysdeps/lib"]);
    tree.verdict().expect("HSA_XNACK", "warn", &["only host errors", "export HSA_XNACK=1"]);
}

#[test]
fn device_asan_needs_its_gpu_its_kernel_and_its_package() {
    let tree = rocm_10(ROCKY);
    tree.verdict().expect("device ASan", "warn", &["sudo dnf install amdrocm-asan10.0-gfx942"]);
    tree.file("tarball/lib/libamdhip64.so", "").file("boot/config-6.8.0-45-generic", "CONFIG_HMM_MIRROR=y\n");
    Verdict::of(tree.doctor().env("ROCM_ASAN_PATH", tree.path("tarball"))).expect("device ASan", "ok", &["with HMM"]);
    tree.file("boot/config-6.8.0-45-generic", "# CONFIG_HMM_MIRROR is not set\n");
    tree.verdict().expect("device ASan", "warn", &["without HMM"]);
    tree.file("proc/sys/kernel/osrelease", "4.18.0-553.el8_10.x86_64").verdict().expect(
        "device ASan",
        "warn",
        &["too old"],
    );
    let verdict = tree.amd_gpus(&[110000, 90008]).verdict();
    verdict.expect("AMD GPU", "ok", &["gfx1100, gfx908"]).expect("device ASan", "skip", &["gfx90a, gfx942, gfx950"]);
}

#[test]
fn an_mi200_can_run_device_asan() {
    rocm_10(UBUNTU).amd_gpus(&[90010, 90010]).verdict().expect("device ASan", "warn", &["amdrocm-asan10.0-gfx90a"]);
}

#[test]
fn packages_have_their_new_names_from_rocm_7_9() {
    for (release, package) in [("7.2", "rocm-gdb`"), ("7.9", "amdrocm-debugger7.9`"), ("7.13", "amdrocm-debugger7.13`")]
    {
        let tree = Tree::new(UBUNTU);
        tree.amd_gpus(&[MI300]).script(&format!("opt/rocm/core-{release}/bin/hipcc"), "");
        tree.verdict().expect("rocgdb", "fail", &[&format!("install {package}")]);
    }
}

#[test]
fn a_gpu_that_rocgdb_does_not_know_is_not_passed() {
    let tree = rocm_10(UBUNTU);
    tree.amd_gpus(&[110000, 100306]).verdict().expect("AMD GPU", "warn", &["debug gfx1036", "ROCR_VISIBLE_DEVICES"]);
    tree.amd_gpus(&[110003, 110003]).verdict().expect("AMD GPU", "fail", &["cannot debug 2 × gfx1103"]);
}

#[test]
fn what_rocminfo_says_is_shown_without_its_colours() {
    let tree = rocm_10(UBUNTU);
    tree.script("opt/rocm/core-10.0/bin/rocminfo", r"printf '\033[31mROCk module is NOT loaded\033[0m\n'; exit 1");
    tree.verdict().expect("ROCm", "fail", &["1; ROCk module is NOT loaded\n"]);
}

#[test]
fn older_releases_are_listed_once_and_get_their_own_package_names() {
    let tree = Tree::new(SLES);
    tree.amd_gpus(&[MI300]).file("opt/rocm-6.4.1/.info/version", "6.4.1-83\n").link("opt/rocm", "rocm-6.4.1");
    tree.file("opt/rocm-6.4.1/lib/asan/libamdhip64.so", "").file("opt/rocm-6.2.0/lib/libamdhip64.so", "");
    let verdict = tree.verdict();
    verdict.expect("ROCm", "ok", &["opt/rocm (6.4.1-83, with ASan libraries)", "rocm-6.2.0 (6.2.0)"]);
    assert!(!format!("{:?}", verdict.0).contains("rocm-6.4.1 ("));
    verdict.expect("rocgdb", "fail", &["sudo zypper install rocm-gdb"]).expect("ASan libraries", "ok", &["lib/asan"]);
}

#[test]
fn a_container_without_its_devices_is_told_the_options() {
    let tree = rocm_10(UBUNTU);
    std::fs::remove_file(tree.file(".dockerenv", "").path("dev/kfd")).unwrap();
    tree.verdict().expect("AMD devices", "fail", &["/dev/kfd is missing", "--device=/dev/kfd"]);
}

#[test]
fn a_profiler_is_noticed_and_the_debug_agent_is_not_one() {
    let tree = rocm_10(UBUNTU);
    let with = |name, value| Verdict::of(tree.doctor().env(name, value));
    with("ROCP_TOOL_LIBRARIES", "/opt/tool.so").expect("profiler", "warn", &["unset ROCP_TOOL_LIBRARIES"]);
    with("LD_PRELOAD", "/none/librocprofiler-sdk-tool.so").expect("profiler", "warn", &["LD_PRELOAD"]);
    assert!(!with("HSA_TOOLS_LIB", "librocm-debug-agent.so.2").named("warn").contains(&"profiler"));
}

#[test]
fn a_debugger_is_judged_by_what_it_does() {
    let tree = Tree::new(ROCKY);
    tree.amd_gpus(&[MI300]).link("opt/rocm/bin/rocgdb", tools::gdb_without_python());
    tree.verdict().expect("rocgdb", "fail", &["lacks rocgdb's commands"]);
    let complaint =
        "rocgdb: error while loading shared libraries: libpython3.10.so.1.0: cannot open shared object file";
    tree.script("usr/bin/rocgdb", &format!("echo '{complaint}' >&2; exit 127"));
    tree.verdict().expect("rocgdb", "fail", &["dnf install 'libpython3.10.so.1.0()(64bit)'", "also installed"]);
}

#[test]
fn cuda_is_compared_with_its_driver() {
    let tree = Tree::new(UBUNTU);
    tree.h100("580.178.04").link("usr/local/cuda", "cuda-13.0");
    tree.script("usr/local/cuda-13.0/bin/nvcc", "echo 'Cuda compilation tools, release 13.0, V13.0.88'");
    let verdict = tree.verdict();
    verdict.expect("NVIDIA GPU", "ok", &["H100 80GB HBM3 (sm_90); driver 580.178.04"]).expect(
        "nvcc",
        "ok",
        &["CUDA 13.0"],
    );
    verdict.expect("cuda-gdb", "fail", &["apt install cuda-gdb-13-0"]).expect(
        "compute-sanitizer",
        "warn",
        &["cuda-sanitizer-13-0"],
    );

    let installed = tools::cuda_gdb().ancestors().nth(2).unwrap().to_owned();
    let mut command = tree.h100("550.54.15").doctor();
    let verdict = Verdict::of(
        command.env("CUDA_HOME", installed).env("PATH", format!("{}:/usr/bin:/bin", tree.path("usr/bin").display())),
    );
    verdict.expect("cuda-gdb", "ok", &["NVIDIA", "kernels"]);
    tree.verdict().expect("nvcc", "warn", &["needs driver 580", "cuda-drivers"]);

    tree.script("usr/bin/nvidia-smi", "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18");
    tree.verdict().expect("NVIDIA GPU", "fail", &["550.54.15", "Reboot"]);
}

#[test]
fn a_debugger_that_was_installed_without_root_is_found() {
    let tree = Tree::new(UBUNTU);
    tree.link("home/user/.local/share/gpusan-dap/cuda-gdb", tools::cuda_gdb().ancestors().nth(2).unwrap());
    let path = format!("{}:/usr/bin:/bin", tree.path("usr/bin").display());
    let verdict = Verdict::of(tree.doctor().env("HOME", "/home/user").env("PATH", path));
    verdict.expect("cuda-gdb", "ok", &["gpusan-dap/cuda-gdb/bin/cuda-gdb", "kernels"]);
}

#[test]
fn a_card_without_its_driver_is_found_on_the_bus() {
    let tree = Tree::new(UBUNTU);
    tree.file("sys/bus/pci/devices/0000:c1:00.0/vendor", "0x1002\n")
        .file("sys/bus/pci/devices/0000:c1:00.0/class", "0x120000\n");
    tree.verdict().expect("AMD", "skip", &["no compute driver"]);
    tree.script("opt/rocm/bin/hipcc", "").verdict().expect("AMD GPU", "fail", &["amdgpu-dkms"]);
}

#[test]
fn oneapi_and_cann_are_found() {
    let tree = Tree::new(UBUNTU);
    let gpu = "sys/bus/pci/devices/0000:03:00.0";
    tree.file(&format!("{gpu}/vendor"), "0x8086")
        .file(&format!("{gpu}/class"), "0x038000")
        .file("dev/dri/renderD128", "");
    tree.file(&format!("{gpu}/drm/card1/prelim_enable_eu_debug"), "0\n");
    tree.script("opt/intel/oneapi/compiler/latest/bin/icpx", "").script(
        "opt/intel/oneapi/debugger/latest/bin/gdb-oneapi",
        &format!("exec '{}' \"$@\"", tools::oneapi_stand_in().display()),
    );
    tree.script("usr/local/Ascend/ascend-toolkit/latest/tools/mssanitizer/bin/mssanitizer", "")
        .file("dev/davinci0", "");
    let verdict = tree.verdict();
    verdict.expect("oneAPI", "ok", &["icpx"]).expect("Intel devices", "ok", &["renderD128"]);
    verdict.expect("gdb-oneapi", "ok", &["kernels and host code", "never run on Intel hardware"]);
    verdict.expect("Intel debugging", "warn", &["card1/prelim_enable_eu_debug"]);
    verdict.expect("gdbserver-ze", "warn", &["setvars.sh"]);
    verdict.expect("mssanitizer", "ok", &[]).expect("Ascend devices", "fail", &["davinci_manager"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn a_real_gpu_is_described() {
    let verdict = Verdict::of(std::process::Command::new(tools::adapter()).arg("doctor"));
    verdict.expect("NVIDIA GPU", "ok", &["(sm_", "driver"]).expect("NVIDIA devices", "ok", &[]);
    verdict.expect("cuda-gdb", "ok", &["kernels"]).expect("nvcc", "ok", &["CUDA"]);
}
