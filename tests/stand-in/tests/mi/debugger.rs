//! A small MI client. It prints the conversation, which a failed test then shows.

use mi_parser::{Fields, Record, ResultClass, parse_line, quote};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

pub const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Debugger {
    pub process: Child,
    lines: Receiver<Vec<u8>>,
    source: PathBuf,
    /// Asynchronous records that no test has asked for yet.
    events: Vec<(String, Fields)>,
    /// Console and log text, and the program's output.
    pub text: String,
}

impl Debugger {
    /// `options` are the stand-in's variables without their prefix, such as `WAVE_SIZE=32`.
    pub fn open(kernel: &str, options: &[&str]) -> Self {
        let source =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../kernels/{kernel}.cu")).canonicalize().unwrap();
        let program = rocgdb_stand_in::build_kernel(&source, &Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in"));
        let variables = options.iter().map(|option| option.split_once('=').unwrap());
        let mut process = Command::new(env!("CARGO_BIN_EXE_rocgdb-stand-in"))
            .args(["-q", "-nx", "--interpreter=mi3"])
            .envs(variables.map(|(name, value)| (format!("ROCGDB_STAND_IN_{name}"), value)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, (sender, lines)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || output.split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut debugger = Self { process, lines, source, events: Vec::new(), text: String::new() };
        debugger.ok("-gdb-set mi-async on");
        debugger.ok(&format!("-file-exec-and-symbols {}", quote(program.to_str().unwrap())));
        debugger
    }

    /// Runs to the first stop.
    pub fn run(&mut self, arguments: &str) -> Fields {
        self.ok(&format!("-exec-arguments {arguments}"));
        self.go("-exec-run")
    }

    pub fn break_at(&mut self, line: u32, options: &str) -> Fields {
        let source = quote(self.source.to_str().unwrap());
        self.ok(&format!("-break-insert -f {options} --source {source} --line {line}")).fields("bkpt").unwrap().clone()
    }

    pub fn go(&mut self, command: &str) -> Fields {
        self.ok(command);
        self.event("stopped")
    }

    pub fn ok(&mut self, command: &str) -> Fields {
        self.ask(command).unwrap_or_else(|error| panic!("{command}: {error}"))
    }

    pub fn error(&mut self, command: &str) -> String {
        self.ask(command).expect_err(command)
    }

    pub fn value(&mut self, options: &str, expression: &str) -> String {
        self.ok(&format!("-data-evaluate-expression {options} {}", quote(expression))).str("value").unwrap().into()
    }

    pub fn console(&mut self, options: &str, line: &str) -> String {
        self.text.clear();
        self.ok(&format!("-interpreter-exec {options} console {}", quote(line)));
        self.text.clone()
    }

    /// Each frame as `function:line`.
    pub fn stack(&mut self, options: &str) -> Vec<String> {
        self.ok(&format!("-stack-list-frames {options}")).rows("stack").map(place).collect()
    }

    /// A letter for each lane.
    pub fn lane_states(&mut self, options: &str) -> String {
        self.ok(&format!("-lane-info {options}")).rows("lanes").map(|lane| lane.str("state").unwrap()).collect()
    }

    /// Takes the next event of this class, waiting for it if need be.
    pub fn event(&mut self, class: &str) -> Fields {
        let deadline = Instant::now() + TIMEOUT;
        loop {
            match self.events.iter().position(|(known, _)| known == class) {
                Some(index) => return self.events.remove(index).1,
                None => drop(self.read(deadline)),
            }
        }
    }

    /// Takes the events of this class that have arrived.
    pub fn events(&mut self, class: &str) -> Vec<Fields> {
        self.events.extract_if(.., |(known, _)| known == class).map(|(_, fields)| fields).collect()
    }

    fn ask(&mut self, command: &str) -> Result<Fields, String> {
        println!("7{command}");
        writeln!(self.process.stdin.as_ref().unwrap(), "7{command}").unwrap();
        let deadline = Instant::now() + TIMEOUT;
        loop {
            match self.read(deadline) {
                Some((ResultClass::Error, fields)) => return Err(fields.str("msg").unwrap().into()),
                Some((_, fields)) => return Ok(fields),
                None => {}
            }
        }
    }

    fn read(&mut self, deadline: Instant) -> Option<(ResultClass, Fields)> {
        let left = deadline.checked_duration_since(Instant::now()).expect("the stand-in says other things");
        let line = self.lines.recv_timeout(left).expect("the stand-in is silent");
        println!("{:.600}", String::from_utf8_lossy(&line));
        match parse_line(&line) {
            Ok(Record::Result { token, class, fields }) => {
                assert_eq!(token, Some(7));
                return Some((class, fields));
            }
            Ok(Record::Async { class, fields, .. }) => self.events.push((class, fields)),
            Ok(Record::Stream { text, .. }) => self.text.push_str(text.as_str()),
            Ok(Record::Prompt) => {}
            Err(_) => self.text.push_str(&String::from_utf8_lossy(&line)),
        }
        None
    }
}

impl Drop for Debugger {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.process.wait();
    }
}

pub fn place(frame: &Fields) -> String {
    format!("{}:{}", frame.str("func").unwrap(), frame.str("line").unwrap_or_default())
}

pub fn stopped_at(stop: &Fields) -> String {
    place(stop.fields("frame").unwrap())
}

/// The options that name a lane of the wave that stopped.
pub fn lane(stop: &Fields, lane: u32) -> String {
    format!("--thread {} --lane {lane}", stop.str("thread-id").unwrap())
}
