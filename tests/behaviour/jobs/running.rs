//! `--pid`, and the stacks of each Python.

use super::{JOB, Site, line, of_each, parsed, state, text, verdict};
use crate::rig::assert_has;
use gpusan_dap_tests::tools;
use serde_json::json;
use std::process::{Child, Command};

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn each_python_shows_its_stack_and_runs_on() {
    for version in tools::PYTHONS {
        let site = Site::new();
        std::fs::write(site.path("nvidia-uvm"), "0").unwrap();
        let mut python = Command::new(tools::python(version));
        python.arg(tools::repo_root().join(JOB)).arg("reduce").envs([("RANK", "5"), ("WORLD_SIZE", "8")]);
        let _python = Killed(python.current_dir(site.path("")).spawn().unwrap());
        let pid = site.pid("5");
        while state(pid) == Some('R') {}
        let (status, report) = verdict(&mut site.triage(&["--json", "--eval", "1 + 2", "--pid", &pid.to_string()]));
        let (caller, answer) = (&report["python"][1], &report["evaluated"][0]["result"]);
        assert_eq!(
            json!([status, report["pid"], report["rank"], caller["function"], caller["line"], answer]),
            json!([0, pid, 5, "reduce", line(JOB, "reduce"), "3"]),
            "{version}"
        );
        assert_has(text(&caller["source"]), "all_reduce");
        assert!(matches!(state(pid), Some('S' | 'R')), "{version} is left running");
    }
}

#[test]
fn a_process_that_is_not_there_is_an_error() {
    let (status, report) = verdict(&mut Site::new().triage(&["--json", "--pid", "4194304"]));
    assert_eq!(json!([status, report["outcome"]]), json!([2, "error"]));
    assert_has(text(&report["summary"]), "There is no process 4194304");
}

#[test]
fn a_captured_rank_that_has_no_python_shows_its_hosts_stack() {
    let site = Site::new();
    let source = "#include <stdio.h>\n#include <unistd.h>\nvoid MPI_Barrier(void) { pause(); }\n\
        int main(int count, char **words) {\n  printf(\"%d\", getpid()), fflush(stdout), rename(words[1], words[2]);\n\
        if (*words[1] == '1') pause();\n  MPI_Barrier();\n}\n";
    std::fs::write(site.path("ranks.c"), source).unwrap();
    let launcher = "for rank in 0 1 2; do PMI_RANK=$rank \"$0\" $rank $rank.pid >$rank & done; wait";
    let mut triage = site.triage(&["--json", "--capture", "--dumps", ".", "--", "sh", "-c", launcher]);
    let triage = site.interrupt(triage.arg(tools::compile(site.path("ranks.c"), &[])), 3);
    let (_, report) = parsed(triage.wait_with_output().unwrap());
    assert_eq!(of_each(&report, "rank"), json!([1, 0, 2]));
    assert_has(text(&report["summary"]), "Rank 1 is at ranks.c:6 in main, while ranks 0, 2 wait in a collective");
    site.assert_nothing_runs(&["0", "1", "2"]);
}
