//! `doctor PROGRAM`, on what real compilers made: see `tests/binaries/make.sh`.

use super::{Tree, UBUNTU, Verdict};
use gpusan_dap_tests::tools;

fn binary(name: &str) -> Vec<u8> {
    std::fs::read(tools::unpack(tools::repo_root().join(format!("tests/binaries/{name}.xz")))).unwrap()
}

fn check_bytes(tree: &Tree, bytes: &[u8]) -> Verdict {
    Verdict::of(tree.program("app", bytes).doctor().arg(tree.path("app")))
}

fn check(tree: &Tree, name: &str) -> Verdict {
    check_bytes(tree, &binary(name))
}

#[test]
fn targets_and_debug_information_are_read_from_every_container() {
    let tree = Tree::new(UBUNTU);
    for (name, targets, status, words) in [
        ("hip-debug", "gfx1100, gfx942", "ok", "lines and variables"),
        ("hip-plain", "gfx90a", "fail", "-g -O0"),
        ("hip-lines-compressed", "gfx942", "warn", "no variables"),
        ("cuda-debug", "compute_90, sm_90", "ok", "lines and variables"),
        ("cuda-lines-lz4", "compute_80, sm_80", "warn", "no variables"),
        ("cuda-host-only", "sm_100, sm_80", "fail", "-g -G"),
    ] {
        let verdict = check(&tree, name);
        verdict.expect("device code", "ok", &[targets]).expect("device debug info", status, &[words]);
        verdict.expect(if name.starts_with("hip") { "rocgdb" } else { "cuda-gdb" }, "fail", &["not found"]);
        verdict.expect("sanitizer", "skip", &[]);
    }
}

#[test]
fn code_is_compared_with_the_machines_gpus() {
    let tree = Tree::new(UBUNTU);
    tree.amd_gpus(&[90402]).h100("580.178.04");
    check(&tree, "hip-debug").expect("device code", "ok", &[]);
    check(&tree, "hip-plain").expect("device code", "fail", &["--offload-arch=gfx942"]);
    check(&tree, "cuda-host-only").expect("device code", "fail", &["-arch=sm_90"]);
    // The driver compiles its PTX.
    check(&tree, "cuda-lines-lz4").expect("device code", "ok", &[]);
}

#[test]
fn an_asan_program_needs_xnack_and_an_instrumented_rocm() {
    let tree = Tree::new(UBUNTU);
    tree.amd_gpus(&[90402]).script("opt/rocm/core-10.0/bin/hipcc", "");
    let verdict = check(&tree, "hip-asan");
    verdict.expect("sanitizer", "ok", &["AddressSanitizer"]).expect("xnack+", "ok", &["gfx90a:xnack+"]);
    verdict.expect("device ASan", "fail", &["apt install amdrocm-asan10.0-gfx942"]);
    tree.file("opt/rocm/core-asan-10.0/lib/libamdhip64.so", "");
    let verdict = check(&tree, "hip-asan-without-xnack");
    verdict.expect("xnack+", "fail", &["--offload-arch=gfx90a:xnack+"]);
    verdict.expect("ASan libraries", "warn", &["LD_LIBRARY_PATH=", "core-asan-10.0/lib"]);
    check(&tree, "hip-debug").expect("xnack+", "skip", &[]);
}

#[test]
fn a_missing_library_is_named() {
    let tree = Tree::new(UBUNTU);
    tree.file("etc/ld.so.cache", "/lib/libc.so.6\0");
    check(&tree, "cuda-debug").expect("libraries", "warn", &["libcudart.so.13"]);
    tree.file("etc/ld.so.cache", "/lib/libc.so.6\0/lib/libgcc_s.so.1\0/lib/libstdc++.so.6\0")
        .file("cuda/libcudart.so.13", "");
    let verdict = Verdict::of(tree.doctor().arg(tree.path("app")).env("LD_LIBRARY_PATH", tree.path("cuda")));
    assert!(!verdict.named("warn").contains(&"libraries"), "{:#?}", verdict.0);
}

#[test]
fn a_program_is_never_run() {
    let tree = Tree::new(UBUNTU);
    tree.script("job", &format!(": >{}", tree.path("ran").display()));
    Verdict::of(tree.doctor().arg(tree.path("job"))).expect("device code", "skip", &[]);
    assert!(!tree.path("ran").exists());
}

#[test]
fn what_is_no_whole_program_is_a_failed_check() {
    let (tree, whole) = (Tree::new(UBUNTU), binary("hip-debug"));
    Verdict::of(tree.doctor().arg("/no/such/app")).expect("program", "fail", &["does not exist"]);
    tree.file("copy", &whole);
    Verdict::of(tree.doctor().arg(tree.path("copy"))).expect("program", "fail", &["chmod +x"]);
    check_bytes(&tree, b"int main() {}").expect("program", "fail", &["not a 64-bit ELF"]);
    check_bytes(&tree, &whole[..whole.len() / 2]).expect("program", "fail", &["cut short"]);
}

#[test]
fn damaged_device_code_is_not_passed_off_as_lacking_debug_information() {
    let tree = Tree::new(UBUNTU);
    for (name, magic) in [("hip-debug", &b"__CLANG_OFFLOAD_BUNDLE__"[..]), ("hip-lines-compressed", b"CCOB")] {
        let mut bytes = binary(name);
        let header = bytes.windows(magic.len()).position(|window| window == magic).unwrap() + magic.len();
        bytes[header..header + 64].fill(0xff);
        check_bytes(&tree, &bytes).expect("device debug info", "skip", &["cannot be read"]);
    }
}
