//! `gpusan-dap doctor`.

mod failed_launch;
mod machines;
mod programs;
mod self_test;

use gpusan_dap_tests::tools;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The output of `doctor --json`.
struct Verdict(Vec<Value>);

impl Verdict {
    /// Also checks what holds for every verdict.
    fn of(command: &mut Command) -> Self {
        let output = command.arg("--json").output().unwrap();
        let json: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let checks = json["checks"].as_array().unwrap().clone();
        for check in &checks {
            assert_eq!(check["remedy"].is_string(), check["status"] == "warn" || check["status"] == "fail", "{check}");
        }
        let has_failure = checks.iter().any(|check| check["status"] == "fail");
        assert_eq!(output.status.code(), Some(has_failure.into()), "{json:#}");
        Self(checks)
    }

    fn named(&self, status: &str) -> Vec<&str> {
        self.0.iter().filter(|check| check["status"] == status).map(|check| check["name"].as_str().unwrap()).collect()
    }

    /// `parts` are in its detail or its remedy.
    #[track_caller]
    fn expect(&self, name: &str, status: &str, parts: &[&str]) -> &Self {
        let found = self.0.iter().find(|check| check["name"] == name);
        let check = found.unwrap_or_else(|| panic!("no check {name} in {:#?}", self.0));
        assert_eq!(check["status"], status, "{check:#}");
        let text = format!("{}\n{}", check["detail"].as_str().unwrap(), check["remedy"].as_str().unwrap_or_default());
        parts.iter().for_each(|part| crate::rig::assert_has(&text, part));
        self
    }
}

/// The files of a machine.
struct Tree(tempfile::TempDir);

impl Tree {
    fn new(distribution: &str) -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        tree.file("etc/os-release", distribution).file("proc/sys/kernel/osrelease", "6.8.0-45-generic\n");
        tree.link("usr/bin/gdb", tools::gdb());
        tree
    }

    fn path(&self, inside: &str) -> PathBuf {
        let path = self.0.path().join(inside);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn file(&self, inside: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(inside), content).unwrap();
        self
    }

    fn link(&self, inside: &str, target: impl AsRef<Path>) -> &Self {
        std::os::unix::fs::symlink(target, self.path(inside)).unwrap();
        self
    }

    /// Another process writes it: a file that a thread here had open could be busy when it is run.
    fn program(&self, inside: &str, content: impl AsRef<[u8]>) -> &Self {
        self.file("draft", content);
        assert!(Command::new("install").arg(self.path("draft")).arg(self.path(inside)).status().unwrap().success());
        self
    }

    fn script(&self, inside: &str, body: &str) -> &Self {
        self.program(inside, format!("#!/bin/sh\n{body}\n"))
    }

    /// With a processor as node 0, as on every machine.
    fn amd_gpus(&self, versions: &[u32]) -> &Self {
        for (node, version) in [0].iter().chain(versions).enumerate() {
            let properties = format!("cpu_cores_count 0\nwave_front_size 64\ngfx_target_version {version}\n");
            self.file(&format!("sys/class/kfd/kfd/topology/nodes/{node}/properties"), properties);
        }
        self.file("dev/kfd", "").file("dev/dri/renderD128", "")
    }

    fn h100(&self, driver: &str) -> &Self {
        let version = format!("NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {driver}  Release Build\n");
        self.file("proc/driver/nvidia/version", version).file("dev/nvidiactl", "").file("dev/nvidia0", "");
        self.file("proc/driver/nvidia/gpus/0000:00:05.0/information", "Model: \t\t NVIDIA H100 80GB HBM3\n");
        self.script("usr/bin/nvidia-smi", &format!("echo '{driver}, 9.0, NVIDIA H100 80GB HBM3'"))
    }

    /// It sees nothing of the real machine's tools and variables.
    fn doctor(&self) -> Command {
        let mut command = Command::new(tools::adapter());
        command.env_clear().env("PATH", self.path("usr/bin")).env("ROCGDB_STAND_IN_GDB", tools::gdb());
        command.args(["doctor", "--root"]).arg(self.0.path());
        command
    }

    fn verdict(&self) -> Verdict {
        Verdict::of(&mut self.doctor())
    }
}

const UBUNTU: &str = "PRETTY_NAME=\"Ubuntu 24.04.3 LTS\"\nVERSION_ID=\"24.04\"\nID=ubuntu\nID_LIKE=debian\n";
const ROCKY: &str = "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"9.4\"\n";
const SLES: &str = "VERSION_ID=\"15.6\"\nID=\"sles\"\nID_LIKE=\"suse\"\n";
