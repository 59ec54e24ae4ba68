//! Steps and starts in a host program, beside bare MI and the peers. All but lldb-dap use the same gdb.

use crate::Subject;
use crate::adapter::{Adapter, own_command};
use crate::floor::Floor;
use crate::report::{self, Target, interleaved};
use gpusan_dap_tests::tools;
use serde_json::json;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

const LOCALS: usize = 22;
/// Twice round the subject's loop.
const STEPS_PER_TURN: usize = 10;

#[derive(Clone)]
enum Contender {
    Own,
    Floor,
    Gdb,
    Lldb(PathBuf),
    Cdt(PathBuf),
}

enum Session {
    Adapter(Adapter),
    Floor(Floor),
}

impl Contender {
    fn name(&self) -> &'static str {
        match self {
            Self::Own => "gpusan-dap",
            Self::Floor => "floor",
            Self::Gdb => "gdb's DAP",
            Self::Lldb(_) => "lldb-dap",
            Self::Cdt(_) => "cdt-gdb-adapter",
        }
    }

    /// Returns when the first locals have been read.
    fn start(&self, subject: &Subject) -> Session {
        let (gdb, node) = (tools::gdb_18(), installed("node/bin/node").unwrap_or("node".into()));
        let command = |program: &PathBuf, arguments: &[&str]| {
            let mut command = Command::new(program);
            command.args(arguments);
            command
        };
        let (command, configuration) = match self {
            Self::Floor => return Session::Floor(Floor::at_breakpoint(&gdb, subject)),
            Self::Own => (own_command(), json!({"miDebuggerPath": gdb})),
            Self::Gdb => (command(&gdb, &["-q", "-nx", "-i", "dap"]), json!({})),
            Self::Lldb(program) => (command(program, &[]), json!({})),
            Self::Cdt(script) => (command(&node, &[script.to_str().unwrap()]), json!({"gdb": gdb})),
        };
        let mut adapter = Adapter::launch(command, configuration, Some(subject));
        assert!(adapter.redraw() >= LOCALS);
        Session::Adapter(adapter)
    }
}

fn installed(path: &str) -> Option<PathBuf> {
    Some(tools::tools_dir()?.join(path)).filter(|path| path.is_file())
}

fn contenders() -> Vec<Contender> {
    let named = |variable| std::env::var_os(variable).map(PathBuf::from);
    let lldb = named("GPUSAN_LLDB_DAP").or(installed("lldb/bin/lldb-dap")).map(Contender::Lldb);
    let cdt = named("GPUSAN_CDT").or(installed("cdt/node_modules/cdt-gdb-adapter/dist/debugAdapter.js"));
    for (is_there, name) in [(lldb.is_some(), "lldb-dap"), (cdt.is_some(), "cdt-gdb-adapter")] {
        if !is_there {
            report::skipped(name, "run `scripts/tools.sh bench`");
        }
    }
    [Contender::Own, Contender::Floor, Contender::Gdb].into_iter().chain(lldb).chain(cdt.map(Contender::Cdt)).collect()
}

fn subject(threads: usize) -> Subject {
    Subject::new("tests/programs/stepper.c", |source| tools::compile(source, &["-pthread"]), &[threads])
}

fn compare(work: &str, contenders: &[Contender], medians: &[Duration], over_floor: f64, beats_peers: bool) {
    for (contender, &median) in contenders.iter().zip(medians).skip(1) {
        let target = match contender {
            Contender::Floor => Target::AtMost(over_floor),
            _ if beats_peers => Target::Below(1.0),
            _ => Target::None,
        };
        report::times(work, medians[0], contender.name(), median, target);
    }
}

fn step(contenders: &[Contender], threads: usize, rounds: usize) -> (Vec<Duration>, Vec<Session>) {
    let subject = subject(threads);
    let mut sessions: Vec<_> = contenders.iter().map(|contender| contender.start(&subject)).collect();
    for session in &mut sessions {
        if let Session::Adapter(adapter) = session {
            adapter.set_breakpoints(&subject, json!([]));
        }
    }
    let one = |session: &mut Session| match session {
        Session::Adapter(adapter) => adapter.step(LOCALS),
        Session::Floor(floor) => floor.step(),
    };
    (interleaved(&mut sessions, rounds, |session| (0..STEPS_PER_TURN).map(|_| one(session)).collect()), sessions)
}

pub fn one_thread() {
    let contenders = contenders();
    let (medians, mut sessions) = step(&contenders, 1, 100);
    compare("step, 1 host thread", &contenders, &medians, 1.5, true);
    if let Session::Adapter(own) = &mut sessions[0] {
        let redraws = report::median((0..1000).map(|_| own.time(|own| _ = own.redraw())).collect());
        report::times("a step's four reads, with no MI command", redraws, "a step's floor", medians[1], Target::None);
    }
}

pub fn many_threads() {
    let contenders = contenders();
    let (medians, sessions) = step(&contenders, 500, 10);
    compare("step, 500 host threads", &contenders, &medians, 1.1, false);
    let peaks = contenders.iter().zip(sessions).filter_map(|(contender, session)| match (contender, session) {
        (Contender::Own | Contender::Cdt(_), Session::Adapter(adapter)) => Some(adapter.peak_memory()),
        _ => None,
    });
    let peaks: Vec<_> = peaks.collect();
    report::memory("peak memory, 500 host threads", peaks[0], "budget", 20.0, Target::AtMost(1.0));
    if let Some(&cdt) = peaks.get(1) {
        report::memory("peak memory, 500 host threads", peaks[0], "cdt-gdb-adapter", cdt, Target::None);
    }
}

pub fn start() {
    let (mut contenders, subject) = (contenders(), subject(1));
    let start = |contender: &mut Contender| {
        let (began, _session) = (Instant::now(), contender.start(&subject));
        vec![began.elapsed()]
    };
    let medians = interleaved(&mut contenders, 11, start);
    compare("start to first locals", &contenders, &medians, 1.15, false);
}
