//! Generated kernels, against compute-sanitizer's thread and address.

use super::report;
use gpusan_dap_tests::tools;
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

const LIGHT: &str =
    "skip_global_memory,skip_nonrelocated_elf_images,skip_shared_memory,skip_local_memory,skip_constbank_memory";

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Found {
    Nothing,
    Lane,
    Address,
}

fn hex_after(text: &str, before: &str) -> u64 {
    let rest = text.split_once(&format!("{before}0x")).unwrap_or_else(|| panic!("no `{before}` in {text}")).1;
    u64::from_str_radix(rest.split_whitespace().next().unwrap(), 16).unwrap()
}

/// Fails if anything is wrong. `output` is from the run that made the dump, whose buffer was elsewhere.
fn judge(dump: &Path, output: &str, memcheck: &str) -> Found {
    let thread = memcheck.split_once("by thread (").unwrap().1.split(',');
    let thread: Vec<u64> = thread.take(2).map(|number| number.parse().unwrap()).collect();
    let address = hex_after(&memcheck.replace("Access at", "Access to"), "Access to ");
    let address = match memcheck.contains("__shared__") {
        true => format!("local#{address:#x}"),
        false => format!("{:#x}", address + hex_after(output, "data=") - hex_after(memcheck, "data=")),
    };
    let report = report(dump);
    let accesses = report["fault"]["accesses"].as_array().unwrap();
    let Some(first) = accesses.first() else { return Found::Nothing };
    // A block with several rows is 16 threads wide.
    assert_eq!(
        json!([accesses.len(), first["lane"]]),
        json!([1, (thread[0] + 16 * thread[1]) % 32]),
        "{dump:?}: {report}"
    );
    if first["address"] == Value::Null {
        return Found::Lane;
    }
    assert_eq!(first["address"], address, "{dump:?}: {report}");
    Found::Address
}

#[test]
fn the_kept_dumps_agree_with_compute_sanitizer() {
    let text =
        |name: String| std::fs::read_to_string(tools::repo_root().join("tests/cores/generated").join(name)).unwrap();
    for (number, kind, expected, case) in [
        (1, "full", Found::Address, "a store in a call that has returned"),
        (4, "full", Found::Address, "a load in a call, from what its caller loaded"),
        (23, "full", Found::Address, "an atomic in a loop that some lanes skip"),
        (37, "full", Found::Address, "a store to shared memory through two indices, in a loop"),
        (61, "full", Found::Address, "a misaligned load in an unrolled loop"),
        (28, "light", Found::Address, "a generic load"),
        (50, "light", Found::Nothing, "a store in a loop that has gone on"),
    ] {
        let dump = tools::core(&format!("generated/{number}-{kind}"));
        assert_eq!(
            judge(&dump, &text(format!("{number}-{kind}.out")), &text(format!("{number}.memcheck"))),
            expected,
            "{case}"
        );
    }
}

/// `GPUSAN_SEED` gives other kernels.
#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn gpu_new_kernels_agree_with_compute_sanitizer() {
    let (folder, seed) = (tempfile::tempdir().unwrap(), std::env::var("GPUSAN_SEED").unwrap_or("1".into()));
    let (program, source) =
        (folder.path().join("generated"), tools::repo_root().join("tests/kernels/optimised/generated.cu"));
    let flags = ["-std=c++17", "-O3", "-lineinfo", "-arch=native", &format!("-DSEED={seed}"), "-o"];
    assert!(Command::new("nvcc").args(flags).arg(&program).arg(source).status().unwrap().success());
    let printed = |command: &mut Command| String::from_utf8(command.output().unwrap().stdout).unwrap();
    let kernel = |number: usize| {
        let memcheck = printed(Command::new("compute-sanitizer").arg(&program).arg(number.to_string()));
        [None, Some(LIGHT)].map(|flags| {
            let dump =
                folder.path().join(format!("{number}-{}.nvcore", if flags.is_some() { "light" } else { "full" }));
            let mut run = Command::new(&program);
            run.env("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1").env("CUDA_COREDUMP_FILE", &dump);
            let output =
                printed(run.envs(flags.map(|flags| ("CUDA_COREDUMP_GENERATION_FLAGS", flags))).arg(number.to_string()));
            // A warp whose last store is bad can end before the fault arrives.
            dump.exists().then(|| judge(&dump, &output, &memcheck))
        })
    };
    let found: Vec<_> = std::thread::scope(|scope| {
        let share = |first| scope.spawn(move || Vec::from_iter((first..32).step_by(16).map(kernel)));
        Vec::from_iter((0..16).map(share)).into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    for (kind, wanted, eighths) in [(0, Found::Address, 7), (1, Found::Lane, 6)] {
        let all: Vec<_> = found.iter().filter_map(|both| both[kind]).collect();
        let good = all.iter().filter(|own| **own >= wanted).count();
        println!("{wanted:?}: {good} of {} dumps", all.len());
        assert!(all.len() >= 20 && 8 * good >= eighths * all.len(), "{wanted:?} in only {good} of {} dumps", all.len());
    }
}
