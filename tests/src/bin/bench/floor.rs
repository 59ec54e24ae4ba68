//! A debugger driven over bare MI, with the fewest commands and no parsing.

use crate::Subject;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

pub struct Floor {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Floor {
    pub fn start(debugger: &Path) -> Self {
        let mut command = Command::new(debugger);
        command.args(["-q", "-nx", "--interpreter=mi3"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(Stdio::null()).spawn().expect("the debugger starts");
        let mut floor = Self { output: BufReader::new(process.stdout.take().unwrap()), process };
        floor.ask(&["-gdb-set debuginfod enabled off", "-gdb-set print frame-arguments none"]);
        floor
    }

    /// Runs to the subject's breakpoint, and reads the stack and the locals there.
    pub fn at_breakpoint(debugger: &Path, subject: &Subject) -> Self {
        let mut floor = Self::stopped(debugger, subject);
        floor.read();
        floor
    }

    pub fn stopped(debugger: &Path, subject: &Subject) -> Self {
        let mut floor = Self::start(debugger);
        floor.ask(&[
            &format!("-file-exec-and-symbols {:?}", subject.program),
            &format!("-exec-arguments {}", subject.arguments.join(" ")),
            &format!("-break-insert -t -f \"{}:{}\"", subject.source.display(), subject.line),
        ]);
        let stop = floor.run("-exec-run");
        assert!(stop.contains("breakpoint-hit"), "{stop}");
        floor
    }

    fn line_starting(&mut self, start: &str) -> String {
        loop {
            let mut line = Vec::new();
            assert!(self.output.read_until(b'\n', &mut line).unwrap() > 0, "the debugger has ended");
            if line.starts_with(start.as_bytes()) {
                return String::from_utf8_lossy(&line).into_owned();
            }
        }
    }

    /// Sends the commands at once, and returns their replies.
    pub fn ask(&mut self, commands: &[impl AsRef<str>]) -> Vec<String> {
        let lines: String = commands.iter().flat_map(|command| [command.as_ref(), "\n"]).collect();
        self.process.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
        commands.iter().map(|_| self.line_starting("^")).collect()
    }

    /// Returns the record of the stop.
    pub fn run(&mut self, command: &str) -> String {
        self.ask(&[command]);
        self.line_starting("*stopped")
    }

    fn read(&mut self) {
        let replies = self.ask(&["-stack-list-frames", "-stack-list-variables --simple-values"]);
        assert!(replies[1].contains("variables=[{"), "{replies:?}");
    }

    pub fn step(&mut self) -> Duration {
        let start = Instant::now();
        self.run("-exec-next");
        self.read();
        start.elapsed()
    }
}

impl Drop for Floor {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = std::io::copy(&mut self.output, &mut std::io::sink());
        let _ = self.process.wait();
    }
}
