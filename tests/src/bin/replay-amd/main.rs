//! Plays upstream gdb's part in a recording of `tests/recordings/amd`, which `GPUSAN_RECORDING` names.
//!
//! A script made those recordings, so the adapter asks other questions than they hold. Its README says which answers
//! are cut out of recorded ones. Every other question gets an error.

mod recording;
mod request;
mod stop;

use recording::Recording;
use request::Request;
use std::io::{BufRead, Write};
use std::path::PathBuf;

/// These have the same answer for any program on that debugger and GPU, and only `basics.mi` asks them.
const OF_ANY_PROGRAM: [&str; 5] = [
    "-info-gdb-mi-command lane-info",
    "-list-features",
    "-gdb-show amdgpu precise-memory",
    "-interpreter-exec console show amdgpu precise-memory",
    "-data-evaluate-expression sizeof($exec)",
];

/// Commands that have no answer but success. The script gave the program on gdb's command line.
const SETTINGS: [&str; 12] = [
    "-gdb-set",
    "-enable-pretty-printing",
    "-inferior-tty-set",
    "-file-exec-and-symbols",
    "-exec-arguments",
    "-environment-cd",
    "-break-condition",
    "-break-delete",
    "-var-delete",
    "-interpreter-exec console set ",
    "-interpreter-exec console unset ",
    "-interpreter-exec console skip ",
];

struct Replay {
    own: Recording,
    basics: Recording,
    /// The index of the stop that the program is at.
    at: usize,
    /// What a test has worked out from the kernel's source, for a recording that never reads `$exec`.
    assumed_exec: Option<String>,
}

impl Replay {
    fn answer(&mut self, request: &Request) -> Option<Vec<String>> {
        let (stop, text) = (&self.own.stops[self.at], request.text());
        if let Some(run) = stop.run.as_ref().filter(|run| run.request.resumes_like(request)) {
            self.at += 1;
            return Some(run.lines.clone());
        }
        let of_any_program = || {
            let asked = self.basics.stops.iter().flat_map(|stop| &stop.exchanges);
            asked.filter(|_| OF_ANY_PROGRAM.contains(&&*text)).find(|exchange| exchange.request.text() == text)
        };
        let assumed = || {
            let mask = self.assumed_exec.as_ref().filter(|_| text == "-data-evaluate-expression $exec")?;
            Some(vec![format!("^done,value=\"{mask}\"")])
        };
        let no_process = || {
            let groups = r#"^done,groups=[{id="i1",type="process"}]"#;
            (self.at == 0 && text == "-list-thread-groups").then(|| vec![groups.into()])
        };
        stop.answer(request)
            .or_else(no_process)
            .or_else(|| Some(of_any_program()?.lines.clone()))
            .or_else(assumed)
            .or_else(|| SETTINGS.iter().any(|start| text.starts_with(start)).then(|| vec!["^done".into()]))
    }
}

fn main() -> std::io::Result<()> {
    let path = PathBuf::from(std::env::var_os("GPUSAN_RECORDING").expect("GPUSAN_RECORDING names a recording"));
    let mut replay = Replay {
        own: Recording::read(&path)?,
        basics: Recording::read(&path.with_file_name("basics.mi"))?,
        at: 0,
        assumed_exec: std::env::var("GPUSAN_ASSUMED_EXEC").ok(),
    };
    let mut out = std::io::stdout().lock();
    for line in std::io::stdin().lock().lines() {
        let line = line?;
        let (token, command) = line.split_at(line.find('-').unwrap_or(0));
        if command == "-gdb-exit" {
            return writeln!(out, "{token}^exit");
        }
        let refusal = || vec![format!("^error,msg={}", mi_parser::quote(format!("Not in the recording: {command}")))];
        for line in replay.answer(&Request::parse(command)).unwrap_or_else(refusal) {
            writeln!(out, "{}{line}", if line.starts_with('^') { token } else { "" })?;
        }
    }
    Ok(())
}
