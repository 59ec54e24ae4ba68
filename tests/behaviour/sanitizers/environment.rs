//! What `"sanitizer": "auto"` gives an instrumented program.

use super::host::{build, run};
use super::{console_at_end, finding_at, write_script};
use crate::rig::{assert_has, host_source};
use gpusan_dap_tests::tools;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

/// A program that needs empty libraries with these names.
fn linked_to(source: &str, libraries: &[&str], flags: &[&str]) -> PathBuf {
    let folder = tools::artifacts_dir().join("empty-libraries");
    fs::create_dir_all(&folder).unwrap();
    let mut all = vec!["-w".to_owned(), "-Wl,--no-as-needed".into(), format!("-Wl,-rpath,{}", folder.display())];
    for name in libraries {
        let library = tools::compile(host_source("plain.c"), &["-shared", "-fPIC", &format!("-Wl,-soname,{name}")]);
        let _ = fs::hard_link(&library, folder.join(name));
        all.push(library.display().to_string());
    }
    tools::compile(
        host_source(source),
        &all.iter().map(String::as_str).chain(flags.iter().copied()).collect::<Vec<_>>(),
    )
}

/// What the program prints, and what the console says.
fn run_to_end(program: &Path, arguments: &str, environment: Value) -> (String, String) {
    let mut editor = run(program, arguments, json!({"env": environment}));
    assert_eq!(editor.event("exited")["exitCode"], 0);
    (editor.output("stdout"), console_at_end(&mut editor))
}

#[test]
fn the_leak_check_is_off_and_the_users_options_stand() {
    let (printed, said) =
        run_to_end(&build("address"), "none ASAN_OPTIONS HSA_XNACK", json!({"ASAN_OPTIONS": "color=auto"}));
    assert_eq!(printed, "ASAN_OPTIONS=detect_leaks=0:color=auto\nHSA_XNACK=\n");
    assert_has(said, "detect_leaks=0");

    let mut editor = run(&build("address"), "none", json!({"env": {"ASAN_OPTIONS": "detect_leaks=1"}}));
    assert_eq!(console_at_end(&mut editor).matches("leak checker cannot run").count(), 1);
}

#[test]
fn an_ordinary_program_gets_nothing() {
    let program = linked_to("sanitized.c", &["libamdhip64.so.7", "libmpi.so.12"], &[]);
    let (printed, said) = run_to_end(&program, "none HSA_XNACK FI_MR_CACHE_MONITOR", json!({}));
    assert_eq!((printed.as_str(), said.contains("Sanitizer")), ("HSA_XNACK=\nFI_MR_CACHE_MONITOR=\n", false));
}

#[test]
fn rocm_gets_xnack_and_its_instrumented_libraries() {
    let program = linked_to("sanitized.c", &["libamdhip64.so.7"], &["-fsanitize=address"]);
    let root = tempfile::tempdir().unwrap();
    let shown = root.path().display();
    for folder in ["lib/llvm/lib", "lib/rocm_sysdeps/lib", "old/lib/asan"] {
        fs::create_dir_all(root.path().join(folder)).unwrap();
    }
    write_script(&root.path().join("bin/amdclang"), "echo /clang/linux/libclang_rt.asan-x86_64.so");
    let asked = "none HSA_XNACK LD_LIBRARY_PATH";

    let (printed, _) = run_to_end(&program, asked, json!({"ROCM_ASAN_PATH": root.path(), "LD_LIBRARY_PATH": "/mine"}));
    let path = format!("/mine:{shown}/lib:{shown}/lib/llvm/lib:{shown}/lib/rocm_sysdeps/lib:/clang/linux");
    assert_eq!(printed, format!("HSA_XNACK=1\nLD_LIBRARY_PATH={path}\n"));

    let (printed, said) = run_to_end(&program, asked, json!({"ROCM_PATH": root.path().join("old"), "HSA_XNACK": "0"}));
    assert_has(printed, &format!("HSA_XNACK=0\nLD_LIBRARY_PATH={shown}/old/lib/asan"));
    assert_has(said, "only host errors");
}

#[test]
fn intel_gets_its_layer_and_the_host_sanitizers_workarounds() {
    let program = linked_to("intel_like.c", &["libomptarget.so", "libmpi.so.12"], &["-fsanitize=address"]);
    let asked = "LIBOMPTARGET_PLUGIN UR_ENABLE_LAYERS DisableDeepBind FI_MR_CACHE_MONITOR";
    let (printed, _) = run_to_end(&program, asked, json!({}));
    let values: Vec<_> = printed.lines().map(|line| line.split_once('=').unwrap().1).collect();
    assert_eq!(values, ["unified_runtime", "UR_LAYER_ASAN", "1", "userfaultfd"]);
}

#[test]
fn intels_report_stops_the_program_before_it_exits() {
    let mut editor = run(&linked_to("intel_like.c", &["libomptarget.so"], &[]), "", json!({}));
    let description = finding_at(&mut editor, 13);
    assert!(description.starts_with("scale.cpp:12: ") && description.contains("GID (65,0,0)"), "{description}");
}
