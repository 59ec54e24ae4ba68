use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, Frame, Row, rocm, tools};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

/// Runs each test on the rigs that can reach a fault.
macro_rules! at_faults {
    ($($test:ident),+ $(,)?) => {
        at_faults!(without_rocgdb: $($test),+);
        on_rocgdb!($($test),+);
    };
    (without_rocgdb: $($test:ident),+ $(,)?) => {
        mod dump { $(#[test] fn $test() { super::$test(crate::rig::Rig::Dump) })+ }
        while_running!(without_rocgdb: $($test),+);
    };
}

/// Runs each test on the rigs that can run a kernel.
macro_rules! while_running {
    ($($test:ident),+ $(,)?) => {
        while_running!(without_rocgdb: $($test),+);
        on_rocgdb!($($test),+);
    };
    (without_rocgdb: $($test:ident),+ $(,)?) => {
        mod stand_in { $(#[test] fn $test() { super::$test(crate::rig::Rig::StandIn(&[])) })+ }
        mod gpu { $(#[test] #[ignore = "needs an NVIDIA GPU: make test-gpu"] fn $test() { super::$test(crate::rig::Rig::Gpu) })+ }
    };
}

/// Also runs each test on ROCgdb itself.
macro_rules! on_rocgdb {
    ($($test:ident),+ $(,)?) => {
        mod rocgdb { $(#[test] #[ignore = "needs an AMD GPU: make test-gpu"] fn $test() { super::$test(crate::rig::Rig::RocGdb) })+ }
    };
}

/// Also runs each test on the stand-in for gdb-oneapi. One that reads inactive lanes, or a lane's registers, cannot.
macro_rules! on_intel {
    ($($test:ident),+ $(,)?) => {
        mod oneapi_stand_in { $(#[test] fn $test() { super::$test(crate::rig::Rig::Intel(&["SIMD_WIDTH=32"])) })+ }
    };
}

/// Runs each test on the rigs of the first macro, and on the stand-in for gdb-oneapi.
macro_rules! and_on_intel {
    ($rigs:ident: $($test:ident),+ $(,)?) => {
        $rigs!($($test),+);
        on_intel!($($test),+);
    };
}

/// Runs each test of host code with each gdb.
macro_rules! on_every_gdb {
    ($($test:ident),+ $(,)?) => {
        mod system_gdb { $(#[test] fn $test() { super::$test(gpusan_dap_tests::tools::gdb()) })+ }
        mod gdb_18 { $(#[test] fn $test() { super::$test(gpusan_dap_tests::tools::gdb_18()) })+ }
        mod cuda_gdb { $(#[test] fn $test() { super::$test(gpusan_dap_tests::tools::cuda_gdb()) })+ }
        mod without_python { $(#[test] fn $test() { super::$test(gpusan_dap_tests::tools::gdb_without_python()) })+ }
    };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rig {
    Dump,
    /// With the options that its README lists, such as `WAVE_SIZE=32`.
    StandIn(&'static [&'static str]),
    /// The stand-in for gdb-oneapi, likewise.
    Intel(&'static [&'static str]),
    /// cuda-gdb on a live GPU.
    Gpu,
    /// ROCgdb on a live GPU.
    RocGdb,
}

pub fn kernel_source(name: &str) -> PathBuf {
    tools::repo_root().join(format!("tests/kernels/{name}.cu"))
}

impl Rig {
    pub fn is_amd(self) -> bool {
        matches!(self, Self::StandIn(_) | Self::RocGdb)
    }

    pub fn is_nvidia(self) -> bool {
        matches!(self, Self::Dump | Self::Gpu)
    }

    pub fn is_intel(self) -> bool {
        matches!(self, Self::Intel(_))
    }

    pub fn is_stand_in(self) -> bool {
        matches!(self, Self::StandIn(_) | Self::Intel(_))
    }

    /// With more than one wave in a workgroup of 64, where the rig has the choice.
    pub fn narrowed(self) -> Self {
        if let Self::StandIn(_) = self { Self::StandIn(&["WAVE_SIZE=32"]) } else { self }
    }

    pub fn width(self) -> i64 {
        match self {
            Self::Intel(options) => {
                options.iter().find_map(|option| option.strip_prefix("SIMD_WIDTH=")?.parse().ok()).unwrap_or(16)
            }
            Self::StandIn(options) if !options.contains(&"WAVE_SIZE=32") => 64,
            Self::RocGdb => rocm::wave_size(),
            _ => 32,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::StandIn(_) | Self::RocGdb => "wave",
            Self::Intel(_) => "sub-group",
            Self::Dump | Self::Gpu => "warp",
        }
    }

    pub fn local_memory(self) -> &'static str {
        match self {
            Self::StandIn(_) | Self::RocGdb => "Local Memory",
            Self::Intel(_) => "Shared Local Memory",
            Self::Dump | Self::Gpu => "Shared Memory",
        }
    }

    /// Expressions for the X of the workgroup, and of the work-item in it.
    pub fn coordinates(self) -> [&'static str; 2] {
        if self.is_intel() {
            ["$_thread_workgroup[0]", "$_workitem_local_id[0]"]
        } else {
            ["blockIdx.x", "threadIdx.x"]
        }
    }

    /// The wave of a work-item in a 1-D launch of workgroups of 64.
    pub fn wave_of(self, item: i64) -> String {
        format!("{} ({},0,0)/{}", self.word(), item / 64, item % 64 / self.width())
    }

    pub fn lane_of(self, item: i64) -> i64 {
        item % self.width()
    }

    /// The stand-ins have no real machine code, so they only suspect a lane, from the source.
    pub fn assert_blames(self, verdict: &str, lane: i64, evidence: &str) {
        if self.is_stand_in() {
            return assert_has(verdict, &format!("Suspect: lane {lane}, where {evidence}"));
        }
        assert_has(verdict, &format!(" lane {lane}, "));
        assert_has(verdict, &format!("In lane {lane}, {evidence}"));
        assert!(!verdict.contains("not proven"), "{verdict}");
    }

    /// Launches a kernel, or opens the dump of its fault. `command` is the kernel's name and its argument.
    pub fn launch_in(self, kind: Kind, command: &str, more: Value) -> Editor {
        let (name, argument) = command.split_once(' ').unwrap_or((command, ""));
        let source = kernel_source(name);
        let mut configuration = match (self, name) {
            (Self::Dump, "halt") => json!({"coreDumpPath": tools::core("halt-8")}),
            (Self::Dump, _) => json!({"coreDumpPath": tools::core(if argument.is_empty() { name } else { argument })}),
            (Self::StandIn(_) | Self::Intel(_), _) => {
                let program = rocgdb_stand_in::build_kernel(&source, &tools::artifacts_dir());
                let debugger = if self.is_intel() { tools::oneapi_stand_in() } else { tools::stand_in() };
                json!({"program": program, "args": argument, "miDebuggerPath": debugger})
            }
            (Self::Gpu, _) => json!({"program": build_for_gpu(name), "args": argument}),
            (Self::RocGdb, _) => {
                let program = rocm::build(&source, &rocm::target());
                json!({"program": program, "args": argument, "miDebuggerPath": tools::rocgdb()})
            }
        };
        configuration["cwd"] = json!(source.parent());
        configuration.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let options = if let Self::StandIn(options) | Self::Intel(options) = self { options } else { &[] };
        let prefix = if self.is_intel() { "GDB_ONEAPI" } else { "ROCGDB" };
        let client = Client::start_with(|adapter| {
            adapter.envs(
                options
                    .iter()
                    .map(|option| option.split_once('=').unwrap())
                    .map(|(name, value)| (format!("{prefix}_STAND_IN_{name}"), value)),
            );
        });
        let mut editor = Editor::new(kind, client);
        editor.launch(configuration);
        editor
    }

    pub fn launch(self, command: &str) -> Editor {
        self.launch_in(Kind::VsCode, command, json!({}))
    }

    /// Also returns the `stopped` event.
    pub fn fault_with(self, command: &str, more: Value) -> (Editor, Value) {
        let mut editor = self.launch_in(Kind::VsCode, command, more);
        editor.go();
        let stop = editor.stopped();
        assert_eq!(stop["reason"], "exception", "{stop}");
        (editor, stop)
    }

    pub fn fault(self, command: &str) -> Editor {
        self.fault_with(command, json!({})).0
    }

    /// Runs `tile.cu` to a line in one work-item.
    pub fn tile_at(self, line: i64, item: i64) -> Editor {
        let mut editor = self.launch("tile");
        editor.break_if(kernel_source("tile"), line, &format!("item {item}"));
        editor.go();
        assert_eq!(editor.stopped()["reason"], "breakpoint");
        editor
    }
}

/// A file in `tests/programs`.
pub fn host_source(name: &str) -> PathBuf {
    tools::repo_root().join("tests/programs").join(name)
}

pub fn launch_on_host(name: &str, gdb: &Path, more: Value) -> Editor {
    let mut configuration = json!({"program": tools::compile(host_source(name), &[]), "miDebuggerPath": gdb});
    configuration.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let mut editor = Editor::vscode();
    editor.launch(configuration);
    editor
}

pub fn build_for_gpu(name: &str) -> PathBuf {
    static BUILT: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let (mut built, program) = (BUILT.lock().unwrap(), tools::artifacts_dir().join(format!("{name}.gpu")));
    if !built.iter().any(|built| built == name) {
        std::fs::create_dir_all(tools::artifacts_dir()).unwrap();
        let status = Command::new("nvcc")
            .args(["-g", "-G", "-arch=native", "-o"])
            .arg(&program)
            .arg(kernel_source(name))
            .status();
        assert!(status.expect("nvcc is on PATH").success());
        built.push(name.to_owned());
    }
    program
}

/// The focused lane's value, without the summary or remark after it.
pub fn own(row: &Row) -> &str {
    row.value.split(" (").next().unwrap()
}

pub fn owns(rows: &[Row]) -> Vec<&str> {
    rows.iter().map(own).collect()
}

pub fn numbers(range: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    range.into_iter().map(|number| number.to_string()).collect()
}

pub fn kernel_frame(editor: &mut Editor) -> Frame {
    editor.stack().pop().unwrap()
}

pub fn value(editor: &mut Editor, expression: &str) -> String {
    let top = editor.top();
    own(&editor.watch(&top, expression)).to_owned()
}

pub fn focused_thread_name(editor: &mut Editor) -> String {
    let id = editor.thread;
    editor.threads().into_iter().find(|thread| thread.id == id).expect("the focused thread is listed").name
}

pub fn set(editor: &mut Editor, parent: &Row, name: &str, value: &str) -> String {
    let body =
        editor.request("setVariable", json!({"variablesReference": parent.reference, "name": name, "value": value}));
    body["value"].as_str().unwrap().to_owned()
}

/// The bytes, and how many more could not be read.
pub fn read_memory(editor: &mut Editor, reference: &str, offset: i64, count: usize) -> (Vec<u8>, u64) {
    use base64::Engine;
    let body = editor.request("readMemory", json!({"memoryReference": reference, "offset": offset, "count": count}));
    (
        base64::prelude::BASE64_STANDARD.decode(body["data"].as_str().unwrap()).unwrap(),
        body["unreadableBytes"].as_u64().unwrap_or(0),
    )
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{:?} lacks {part:?}", text.as_ref());
}

/// Runs a program in `tests/programs` to a line.
pub fn host_at(name: &str, line: i64, gdb: &Path, more: Value) -> Editor {
    let mut editor = launch_on_host(name, gdb, more);
    editor.break_at(host_source(name), &[line]);
    editor.go();
    assert_eq!(editor.stopped()["reason"], "breakpoint");
    editor
}

/// An expression's value in the top frame, for a DAP context such as `hover`.
pub fn evaluate_for(editor: &mut Editor, context: &str, expression: &str) -> Result<String, String> {
    let arguments = json!({"expression": expression, "frameId": editor.top().id, "context": context});
    editor.try_request("evaluate", arguments).map(|body| body["result"].as_str().unwrap().to_owned())
}

/// Adds each row to the watches as an editor would, down to a depth, and compares. Returns how many there were.
pub fn assert_evaluate_names_hold(editor: &mut Editor, rows: &[Row], depth: usize) -> usize {
    let (top, mut count) = (editor.top(), 0);
    for row in rows {
        if let Some(name) = row.raw["evaluateName"].as_str() {
            assert_eq!(editor.watch(&top, name).value, row.value, "{name}");
            count += 1;
        }
        if row.reference != 0 && depth > 0 && row.raw["indexedVariables"].as_u64().is_none_or(|length| length < 20) {
            let children = editor.children(row);
            count += assert_evaluate_names_hold(editor, &children, depth - 1);
        }
    }
    count
}
