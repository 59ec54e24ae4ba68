//! A session that is either live on a GPU, or replayed from what cuda-gdb and NVML said in such a one.

use super::kernels;
use crate::sanitizers::write_script;
use gpusan_dap_tests::editor::Kind;
use gpusan_dap_tests::{Client, Editor, tools};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use tempfile::TempDir;

/// `replay-mi` puts its working directory in the place of this.
const FOLDER: &str = "/self-test";
/// Stands for the id of a process that was attached to, which must exist in a replay too.
const ATTACHED: &str = "${PID}";

/// A source, relative to `tests/kernels/optimised`, and nvcc's options.
pub struct Build(pub &'static str, pub &'static [&'static str]);

impl Build {
    pub fn program(&self) -> PathBuf {
        static BUILT: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
        let name = format!("{}{}", Path::new(self.0).file_stem().unwrap().display(), self.1.concat());
        let (mut built, program) = (BUILT.lock().unwrap(), tools::artifacts_dir().join(format!("{name}.gpu")));
        if !built.contains(&program) {
            fs::create_dir_all(tools::artifacts_dir()).unwrap();
            let mut nvcc = Command::new("nvcc");
            nvcc.args(self.1).args(["-arch=native", "-o"]).arg(&program).arg(kernels().join(self.0));
            assert!(nvcc.status().expect("nvcc is on PATH").success());
            built.push(program.clone());
        }
        program
    }
}

pub struct Scene {
    recording: PathBuf,
    folder: TempDir,
    pub is_live: bool,
    pub attached: Option<u32>,
}

impl Scene {
    pub fn new(name: &str, is_live: bool) -> Self {
        let recording = tools::repo_root().join(format!("tests/recordings/nvidia/{name}.mi"));
        Self { recording, folder: tempfile::tempdir().unwrap(), is_live, attached: None }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// In a replay it is never run, and any file will do.
    pub fn program(&self, build: &Build) -> PathBuf {
        fs::copy(if self.is_live { build.program() } else { "/bin/true".into() }, self.path("program")).unwrap();
        self.path("program")
    }

    /// An editor, and a configuration that has these keys.
    pub fn editor(&self, mut keys: Value) -> (Editor, Value) {
        let client = Client::start_with(|adapter| {
            adapter.current_dir(self.folder.path());
            if !self.is_live {
                self.replay_to(adapter);
            }
        });
        keys["logFile"] = json!(self.path("log"));
        keys["sourceFileMap"] = json!({FOLDER: kernels()});
        if !self.is_live {
            keys["miDebuggerPath"] = json!(tools::adapter().with_file_name("replay-mi"));
        }
        (Editor::new(Kind::VsCode, client), keys)
    }

    fn replay_to(&self, adapter: &mut Command) {
        let text = fs::read_to_string(&self.recording).unwrap();
        fs::write(self.path("recording"), text.replace(ATTACHED, &self.attached.unwrap_or(0).to_string())).unwrap();
        write_script(&self.path("bin/python3"), "cat >/dev/null; sed -n 's/^nvml //p' \"$GPUSAN_RECORDING\"");
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        adapter.env("GPUSAN_RECORDING", self.path("recording")).env("PATH", path);
    }

    /// With `GPUSAN_RECORD` set, a live session becomes the recording. Call when it has passed.
    pub fn keep(&self) {
        if !self.is_live || std::env::var_os("GPUSAN_RECORD").is_none() {
            return;
        }
        let (log, line) = (fs::read_to_string(self.path("log")).unwrap(), r"(?m)^\S+ +(?:mi: |(nvml):)(.*)$");
        let mut text = String::from("# cuda-gdb and NVML on a live GPU\nsession live\n");
        for found in regex::Regex::new(line).unwrap().captures_iter(&log) {
            text.extend([found.get(1).map_or("", |tag| tag.as_str()), found[2].trim_end(), "\n"]);
        }
        for folder in [self.folder.path().to_owned(), kernels(), tools::repo_root()] {
            text = text.replace(folder.to_str().unwrap(), FOLDER);
        }
        if let Some(pid) = self.attached {
            let own = regex::Regex::new(&format!(r#"(attach "?|pid="|process |LWP ){pid}\b"#)).unwrap();
            text = own.replace_all(&text, |found: &regex::Captures| format!("{}{ATTACHED}", &found[1])).into();
        }
        fs::create_dir_all(self.recording.parent().unwrap()).unwrap();
        fs::write(&self.recording, text).unwrap();
    }
}
