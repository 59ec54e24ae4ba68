//! `doctor --self-test`, and the replay of its recordings.

use super::{Tree, UBUNTU, Verdict};
use gpusan_dap_tests::{disguise, tools};
use std::path::Path;
use std::process::Command;

const KERNEL_CHECKS: [&str; 6] = ["breakpoint", "lanes", "registers", "local memory", "stepping", "exit"];
const AMD_CHECKS: [&str; 5] = ["advance", "references", "headers", "pause", "coordinates"];

/// Its recording is `recording.mi` in the tree.
fn self_test(tree: &Tree) -> Command {
    let mut command = Command::new(tools::adapter());
    command.args(["doctor", "--self-test", "--recording"]).arg(tree.path("recording.mi"));
    command.env("TMPDIR", tree.path("tmp/."));
    std::fs::create_dir_all(tree.path("tmp")).unwrap();
    command
}

/// The recording answers for the debugger, so the programs are never run, and any file will do for them.
fn replay(recording: &Path) -> Verdict {
    let tree = Tree::new(UBUNTU);
    tree.script("compiler", "cp /bin/sh \"$3\"");
    let mut command = self_test(&tree);
    command
        .arg("--compiler")
        .arg(tree.path("compiler"))
        .arg("--debugger")
        .arg(tools::adapter().with_file_name("replay-mi"));
    Verdict::of(command.env("GPUSAN_RECORDING", recording))
}

fn assert_passed(verdict: &Verdict, names: &[&str]) {
    for name in names {
        verdict.expect(name, "ok", &[]);
    }
}

#[test]
fn the_stand_in_passes_and_its_recording_is_private_and_replays() {
    let tree = Tree::new(UBUNTU);
    let mut command = self_test(&tree);
    command
        .arg("--debugger")
        .arg(tools::stand_in())
        .arg("--compiler")
        .arg(tools::stand_in().with_file_name("hipcc-stand-in"));
    // The stand-in's path is in the recording's table.
    let home = tools::stand_in().parent().unwrap().to_owned();
    let verdict = Verdict::of(command.env("HOME", &home).env("ROCGDB_STAND_IN_GDB", tools::gdb()));
    assert_passed(&verdict, &KERNEL_CHECKS);
    assert_passed(&verdict, &AMD_CHECKS);
    verdict.expect("lanes", "ok", &["64 lanes"]);
    // The stand-in has no HIPRTC.
    verdict.expect("run-time compiler", "fail", &[]).expect("run-time source", "skip", &[]);
    assert_eq!(std::fs::read_dir(tree.path("tmp")).unwrap().count(), 0, "nothing is left behind");

    let recording = std::fs::read_to_string(tree.path("recording.mi")).unwrap();
    assert!(recording.contains("/home/user/rocgdb-stand-in"));
    assert!([home.as_path(), tree.0.path()].iter().all(|private| !recording.contains(private.to_str().unwrap())));
    let replayed = replay(&tree.path("recording.mi"));
    assert_passed(&replayed, &KERNEL_CHECKS);
    assert_passed(&replayed, &AMD_CHECKS);

    // Without the mask that the kernel has saved, all lanes seem active at a pause.
    tree.file("wrong.mi", recording.replace("$s14", "$s16"));
    let wrong = replay(&tree.path("wrong.mi"));
    wrong.expect("pause", "fail", &["32 lanes are active"]).expect("coordinates", "ok", &[]);
}

#[test]
fn the_first_releases_recording_of_rocgdbs_dialect_still_replays() {
    let recording = tools::unpack(tools::repo_root().join("tests/recordings/stand-in/first-release.mi.xz"));
    assert_passed(&replay(&recording), &KERNEL_CHECKS);
}

#[test]
fn every_recording_from_real_hardware_passes() {
    let files =
        std::fs::read_dir(tools::repo_root().join("tests/recordings")).unwrap().map(|entry| entry.unwrap().path());
    let recordings: Vec<_> = files.filter(|file| file.extension().is_some_and(|extension| extension == "mi")).collect();
    assert!(!recordings.is_empty());
    for recording in recordings {
        let verdict = replay(&recording);
        assert_passed(&verdict, &KERNEL_CHECKS);
        let text = std::fs::read_to_string(&recording).unwrap();
        // An older self-test had fewer sessions.
        for name in AMD_CHECKS.into_iter().filter(|name| text.contains(&format!("\nsession {name}\n"))) {
            assert_passed(&verdict, &[name]);
        }
        // HIPRTC's sources are files, which a recording does not hold.
        if text.lines().next().unwrap().ends_with("cuda-gdb") {
            assert_passed(&verdict, &["run-time source"]);
            assert_eq!(verdict.named("ok").len(), verdict.0.len(), "{:#?}", verdict.0);
        }
    }
}

#[test]
fn one_wrong_lane_fails_its_check_alone() {
    let tree = Tree::new(UBUNTU);
    let recording = std::fs::read_to_string(tools::repo_root().join("tests/recordings/h100.mi")).unwrap();
    tree.file("wrong.mi", recording.replace(r#"value="110""#, r#"value="7""#));
    let verdict = replay(&tree.path("wrong.mi"));
    assert_passed(&verdict, &["breakpoint", "registers", "local memory", "stepping", "exit"]);
    verdict.expect("lanes", "fail", &["`lane 14` is 7, and should be 110"]);
}

#[test]
fn it_fails_where_it_cannot_run() {
    let tree = Tree::new(UBUNTU);
    let run = |more: &[&str]| Verdict::of(tree.doctor().arg("--self-test").args(more));
    run(&[]).expect("GPU", "fail", &["no AMD or NVIDIA GPU"]);
    run(&["--debugger", "gdb"]).expect("debugger", "fail", &["no GPU commands"]);
    tree.amd_gpus(&[90402]);
    run(&[]).expect("debugger", "fail", &["apt install amdrocm-debugger"]);
    tree.link("opt/rocm/bin/rocgdb", tools::stand_in());
    run(&[]).expect("compiler", "fail", &["hipcc was not found"]);
    tree.script("opt/rocm/bin/hipcc", "echo \"cannot build $*\"; exit 1");
    run(&[]).expect("compile", "fail", &["-g -O0 --offload-arch=gfx942"]).expect("lanes", "skip", &[]);
}

/// As ROCm's: it needs a profile, says something first, and stays as the debugger's parent. The stand-in is behind it.
fn install_emulator(tree: &Tree, target: &str) {
    let body = format!(
        "[ \"$ROCGDB_EMULATE_PROFILE\" = {target} ] || {{ echo 'which GPU?' >&2; exit 1; }}\necho session >&2\n'{}' \"$@\"\nexit",
        tools::stand_in().display()
    );
    tree.script("opt/rocm/core-10.2/bin/rocgdb-emulate", &body);
}

#[test]
fn with_no_gpu_it_runs_on_rocms_emulator_and_says_so() {
    let tree = Tree::new(UBUNTU);
    install_emulator(&tree, "gfx942");
    tree.link("opt/rocm/core-10.2/bin/hipcc", tools::stand_in().with_file_name("hipcc-stand-in"));
    let mut command = self_test(&tree);
    command.arg("--root").arg(tree.0.path()).env("ROCGDB_STAND_IN_GDB", tools::gdb());
    let path = format!("{}:{}", tree.path("opt/rocm/core-10.2/bin").display(), tools::search_path().display());
    command.env("PATH", path).env_remove("ROCGDB_EMULATE_PROFILE");
    // The other kind of release, and of wave.
    command.env("ROCGDB_STAND_IN_ROCM", "10.2").env("ROCGDB_STAND_IN_WAVE_SIZE", "32");
    let verdict = Verdict::of(&mut command);
    assert_passed(verdict.expect("GPU", "ok", &["an emulated gfx942"]), &KERNEL_CHECKS);
    assert_passed(&verdict, &AMD_CHECKS);
    assert!(std::fs::read_to_string(tree.path("recording.mi")).unwrap().contains("not hardware"));
}

#[test]
fn the_emulators_gpu_is_the_one_that_is_compiled_for() {
    let tree = Tree::new(UBUNTU);
    install_emulator(&tree, "gfx950");
    tree.amd_gpus(&[110000]).script("usr/bin/hipcc", "echo another ROCm; exit 1");
    tree.script("opt/rocm/core-10.2/bin/hipcc", "echo \"cannot build $*\"; exit 1");
    let run = |profile: &str| {
        let mut command = tree.doctor();
        command.args(["--self-test", "--debugger"]).arg(tree.path("opt/rocm/core-10.2/bin/rocgdb-emulate"));
        Verdict::of(command.env("ROCGDB_EMULATE_PROFILE", profile))
    };
    run("").expect("debugger", "fail", &["which GPU?"]);
    run("mi25").expect("GPU", "fail", &["mi25", "mi300x"]);
    for profile in ["MI350X", "mi350", "gfx950"] {
        let verdict = run(profile);
        verdict.expect("compile", "fail", &["--offload-arch=gfx950"]);
        assert!(!format!("{:?}", verdict.0).contains("gfx1100"));
    }
    tree.file("opt/rocm/core-10.2/share/therock/dist_info.json", r#"{"dist_amdgpu_targets": "gfx1100;gfx950"}"#);
    run("").expect("compile", "fail", &["--offload-arch=gfx950"]);
}

#[test]
#[ignore = "needs hipcc: make test-hipcc"]
fn its_programs_compile_with_hipcc() {
    let tree = Tree::new(UBUNTU);
    // No debugger here can run them. This one refuses to start any program.
    tree.amd_gpus(&[90010, 100300]);
    let debugger = disguise(tree.0.path(), &tools::gdb(), "s/ lane-info$/ thread-info/; s/-exec-run/-none/", "");
    let mut command = self_test(&tree);
    command.arg("--root").arg(tree.0.path()).arg("--compiler").arg(tools::hipcc()).arg("--debugger").arg(debugger);
    assert_passed(&Verdict::of(&mut command), &["compile", "run-time compiler", "compile C++"]);
}

#[test]
#[ignore = "needs an AMD GPU: make test-gpu"]
fn it_passes_on_rocgdb() {
    let tree = Tree::new(UBUNTU);
    let mut command = self_test(&tree);
    let verdict = Verdict::of(command.arg("--debugger").arg(tools::rocgdb()).arg("--compiler").arg(tools::hipcc()));
    assert_eq!(verdict.named("ok").len(), verdict.0.len(), "{:#?}", verdict.0);
    assert_passed(&verdict, &["run-time source"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU: make test-gpu"]
fn a_real_gpu_passes() {
    let verdict = Verdict::of(&mut self_test(&Tree::new(UBUNTU)));
    assert_eq!(verdict.named("ok").len(), verdict.0.len(), "{:#?}", verdict.0);
    assert_passed(&verdict, &["run-time source"]);
}
