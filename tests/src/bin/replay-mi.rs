//! Plays the debugger's part in a recording of `doctor --self-test`, which `GPUSAN_RECORDING` names.
//!
//! An answer is looked up by the command and the debugger's state, not by position, so a recording still serves when
//! the adapter asks in another order. A question that was never recorded gets an error, never a made-up value.

use regex::{Captures, Regex};
use std::collections::{HashMap, HashSet, VecDeque};
use std::io::{BufRead, Write};
use std::sync::LazyLock;

/// The self-test's temporary folder in a recording. The adapter, and so this program, runs in the real one.
const FOLDER: &str = "/self-test";
/// Commands that have no answer but success, and whose arguments can differ from run to run or release to release.
const SETTINGS: [&str; 9] = [
    "-break-condition",
    "-interpreter-exec console \"skip ",
    "-gdb-set",
    "-enable-pretty-printing",
    "-inferior-tty-set",
    "-var-delete",
    "-interpreter-exec console \"set ",
    "-interpreter-exec console \"unset ",
    "-stack-select-frame",
];

/// The adapter numbers its variable objects as it goes, so the numbers differ once it asks in another order.
static OBJECT_IN_COMMAND: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"^(-var-.*? "?)(v\d+)\b"#).unwrap());
static OBJECT_IN_ANSWER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"name="(v\d+)\b"#).unwrap());

/// The recorded name of each of the adapter's variable objects.
#[derive(Default)]
struct Objects(HashMap<String, String>);

impl Objects {
    /// A command as it is looked up. A new object has no name there.
    fn as_recorded(&self, command: &str) -> String {
        let rename = |found: &Captures| match command.starts_with("-var-create") {
            true => found[1].to_owned(),
            false => format!("{}{}", &found[1], self.0.get(&found[2]).map_or(&found[2], String::as_str)),
        };
        OBJECT_IN_COMMAND.replace(command, rename).into_owned()
    }

    fn as_asked(&mut self, command: &str, line: &str) -> String {
        let Some((asked, recorded)) = OBJECT_IN_COMMAND.captures(command).zip(OBJECT_IN_ANSWER.captures(line)) else {
            return line.into();
        };
        self.0.insert(asked[2].into(), recorded[1].into());
        OBJECT_IN_ANSWER.replace_all(line, format!("name=\"{}", &asked[2])).into_owned()
    }
}

/// What an answer depends on besides the command.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    resumes: usize,
    is_running: bool,
    thread: String,
    frame: String,
}

impl State {
    /// The state in which `command` is looked up.
    fn enter(&mut self, command: &str) -> Self {
        if command.starts_with("-cuda-focus-switch lane") {
            let warp = self.thread.split(",lane=").next().unwrap_or_default();
            (self.thread, self.frame) = (format!("{warp} {command}"), String::new());
        } else if command.starts_with("-cuda-focus-switch") || command.starts_with("-thread-select") {
            (self.thread, self.frame) = (command.into(), String::new());
        } else if command.starts_with("-stack-select-frame") {
            self.frame = command.into();
        }
        self.clone()
    }

    fn leave(&mut self, answer: &[String]) {
        // There are several ways to ask for one lane.
        if let Some(focus) = answer.iter().find_map(|line| line.strip_prefix("^done,CudaFocus=")?.split('}').next()) {
            self.thread = focus.into();
        }
        if answer.iter().any(|line| line.starts_with("^running")) {
            *self = Self { resumes: self.resumes + 1, is_running: true, ..Self::default() };
        }
        self.is_running &= !answer.iter().any(|line| line.starts_with("*stopped"));
    }
}

/// Each command's answers, in order. A result record has no token.
#[derive(Default)]
struct Session(HashMap<String, Vec<(State, Vec<String>)>>);

impl Session {
    fn parse(text: &str) -> Self {
        let (mut session, mut state) = (Self::default(), State::default());
        for Exchange { command, answer, was_running } in exchanges(text) {
            let key = State { is_running: was_running, ..state.enter(&command) };
            state.leave(&answer);
            session.0.entry(Objects::default().as_recorded(&command)).or_default().push((key, answer));
        }
        session
    }

    /// Whether an answer ends at a breakpoint that the recording's adapter had, and this one has not asked for.
    fn stops_for_nobody(&self, answer: &[String], asked: &HashSet<String>) -> bool {
        let stop = answer.iter().find(|line| line.starts_with("*stopped"));
        let Some(number) = stop.and_then(|stop| stop.split("bkptno=").nth(1)?.split(',').next()) else { return false };
        let inserted = format!("^done,bkpt={{number={number},");
        let mut unasked =
            self.0.iter().filter(|(command, _)| command.starts_with("-break-insert") && !asked.contains(*command));
        unasked.any(|(_, answers)| answers.iter().flat_map(|(_, lines)| lines).any(|line| line.starts_with(&inserted)))
    }

    /// The last answer for a state serves again, as a stopped program does not change.
    fn answer(&mut self, state: &State, command: &str) -> Option<Vec<String>> {
        let answers = self.0.get_mut(command)?;
        let positions =
            |fits: &dyn Fn(&State) -> bool| (0..answers.len()).filter(|at| fits(&answers[*at].0)).collect::<Vec<_>>();
        let mut found = positions(&|recorded| recorded == state);
        if found.is_empty() && ["-break-", "-exec-", "-thread-info"].iter().any(|start| command.starts_with(start)) {
            found = positions(&|recorded| recorded.resumes == state.resumes);
        }
        match found[..] {
            [] => None,
            [only] => Some(answers[only].1.clone()),
            [first, ..] => Some(answers.remove(first).1),
        }
    }
}

struct Exchange {
    command: String,
    answer: Vec<String>,
    /// The program ran when the command was answered. Here it stops at once, unless it has to be interrupted.
    was_running: bool,
}

/// gdb works in order, so a line belongs to the oldest open command, or to the last that resumed or interrupted.
fn exchanges(text: &str) -> Vec<Exchange> {
    let (mut all, mut open) = (Vec::<Exchange>::new(), VecDeque::new());
    let (mut running, mut last) = (None, None);
    for line in text.lines() {
        if let Some((token, command)) = line.strip_prefix("-> ").map(split_token) {
            open.push_back((token, all.len()));
            all.push(Exchange { command: command.into(), answer: Vec::new(), was_running: false });
        } else if let Some((line, (token, record))) = line.strip_prefix("<- ").map(|line| (line, split_token(line))) {
            if let Some(at) = open.iter().position(|(sent, _)| *sent == token && record.starts_with('^')) {
                last = open.drain(..=at).next_back().map(|(_, index)| index);
                let exchange = &mut all[last.expect("one was found")];
                exchange.was_running = running.is_some();
                exchange.answer.push(record.into());
                let interrupts = exchange.was_running && exchange.command.starts_with("-exec-interrupt");
                running = if record.starts_with("^running") || interrupts { last } else { running };
            } else if let Some(index) = running.or(open.front().map(|(_, index)| *index)).or(last) {
                all[index].answer.push(if record.starts_with('^') { record } else { line }.into());
                running = running.filter(|_| !record.starts_with("*stopped"));
            }
        }
    }
    all
}

fn split_token(line: &str) -> (&str, &str) {
    line.split_at(line.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(line.len()))
}

fn main() -> std::io::Result<()> {
    let path = std::env::var_os("GPUSAN_RECORDING").expect("GPUSAN_RECORDING names a recording");
    let text = std::fs::read_to_string(path)?.replace(FOLDER, &std::env::current_dir()?.to_string_lossy());
    let mut sessions: Vec<_> = text.split("\nsession ").skip(1).map(Session::parse).collect();
    let (mut current, mut state, mut out) = (0, State::default(), std::io::stdout().lock());
    let (mut objects, mut asked) = (Objects::default(), HashSet::new());
    for line in std::io::stdin().lock().lines() {
        let line = line?;
        let (token, command) = split_token(&line);
        if command == "-gdb-exit" {
            return writeln!(out, "{token}^exit");
        }
        // All sessions begin alike, and the program tells which this is.
        if command.starts_with("-file-exec-and-symbols") {
            current = sessions.iter().position(|session| session.0.contains_key(command)).unwrap_or(current);
        }
        asked.insert(command.to_owned());
        let mut answer =
            sessions[current].answer(&state.enter(command), &objects.as_recorded(command)).unwrap_or_else(|| {
                let is_setting = SETTINGS.iter().any(|start| command.starts_with(start));
                let refusal = format!("^error,msg={}", mi_parser::quote(format!("Not in the recording: {command}")));
                vec![if is_setting { "^done".into() } else { refusal }]
            });
        state.leave(&answer);
        while sessions[current].stops_for_nobody(&answer, &asked)
            && let Some(rest) = sessions[current].answer(&state, "-exec-continue")
        {
            state.leave(&rest);
            answer.retain(|line| !line.starts_with("*stopped"));
            answer.extend(rest.into_iter().filter(|line| !line.starts_with('^')));
        }
        for line in answer.iter().map(|line| objects.as_asked(command, line)) {
            writeln!(out, "{}{line}", if line.starts_with('^') { token } else { "" })?;
        }
    }
    Ok(())
}
