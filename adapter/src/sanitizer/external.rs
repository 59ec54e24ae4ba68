//! The vendors' tools that check a program from outside: compute-sanitizer and mssanitizer.

use crate::Result;
use crate::binary::Instrumentation;
use crate::jit::frameworks::PYTORCH_WITHOUT_POOL;
use crate::launch::{Config, Program, Undebugged};
use crate::vendor::{
    self, Vendor,
    ascend::{self, SANITIZER as ASCEND},
    nvidia::SANITIZER as NVIDIA,
};
use gpusan_reports::{Parser, Report};
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

const HELP_TIMEOUT: Duration = Duration::from_secs(5);

pub struct External {
    /// `compute-sanitizer --tool=memcheck`.
    pub title: String,
    /// There is no debugger for its findings.
    pub is_for_browsing: bool,
    /// Runs the tool on the user's program.
    pub config: Config,
}

impl External {
    /// `program` is absent if it is on another machine.
    pub async fn new(config: &Config, check: &str, program: Option<(&Program, &Instrumentation)>) -> Result<Self> {
        let (tool, mut command) = match program {
            Some((program, built)) => {
                let path = program.path.to_string_lossy().into_owned();
                (find_tool(config, built)?, [vec![path], program.first_arguments.clone()].concat())
            }
            None => {
                let path =
                    config.program.as_ref().ok_or_else(|| error!("`\"sanitizer\": \"{check}\"` needs `program`"))?;
                (NVIDIA.into(), vec![Program::remote(path).path.to_string_lossy().into_owned()])
            }
        };
        let is_ascends = tool.ends_with(ASCEND);
        let mut options = vec![format!("--tool={check}")];
        let title = format!("{} {}", if is_ascends { ASCEND } else { NVIDIA }, options[0]);
        if program.is_some() && !is_ascends && strips_paths(&tool).await {
            options.push("--strip-paths=no".into());
        }
        command.splice(..0, options);
        let mut config = Config { program: Some(tool), shows_output: None, ..config.clone() };
        config.arguments.0.splice(..0, command);
        Ok(Self { title, is_for_browsing: is_ascends, config })
    }

    /// Returns the report and the exit code. Dropping the future ends the tool and the program.
    pub async fn run(&self, say: impl Fn(String), show: impl AsyncFn(&str)) -> Result<(Report, Option<i32>)> {
        // The tool's report is in the output. The user's files get the output of the run that is debugged.
        let mut config = Config { stdout_file: None, stderr_file: None, ..self.config.clone() };
        // Nobody can type into this run.
        config.stdin_file.get_or_insert("/dev/null".into());
        let mut process = Undebugged::start(&config, None, say).await?;
        let terminal = process.terminal.clone().ok_or_else(|| error!("The output of {} cannot be read", self.title))?;
        let parser = RefCell::new(Parser::new());
        let relay = async {
            while let Some(text) = terminal.read().await {
                parser.borrow_mut().feed(text.as_bytes());
                show(&text).await;
            }
            std::future::pending().await
        };
        let code = tokio::select! {
            code = process.wait() => code,
            never = relay => never,
        };
        terminal.settle().await;
        let rest = terminal.read_rest();
        parser.borrow_mut().feed(rest.as_bytes());
        show(&rest).await;
        let (mut report, (name, value)) = (parser.take().finish(), PYTORCH_WITHOUT_POOL);
        if config.invocation().await?.variable(name).as_deref() == Some(value) {
            report.advice.retain(|advice| !advice.contains(name));
        }
        Ok((report, code))
    }
}

fn find_tool(config: &Config, program: &Instrumentation) -> Result<PathBuf> {
    if program.uses(Vendor::Amd) || program.uses(Vendor::Intel) {
        fail!("This GPU has no external sanitizer. Build with -fsanitize=address, and leave `sanitizer` at `auto`.");
    }
    let beside = |debugger: &Path| which::which(debugger.with_file_name(NVIDIA)).ok();
    let nvidia = || {
        let named = config.debugger_path.as_deref().and_then(|debugger| beside(&which::which(debugger).ok()?));
        named
            .or_else(|| which::which(NVIDIA).ok())
            .or_else(|| vendor::DEBUGGERS.into_iter().rev().find_map(|vendor| beside(&vendor::find_debugger(vendor)?)))
    };
    let ascend = || {
        let mut roots = ascend::ROOT_VARIABLES.into_iter().filter_map(std::env::var_os).map(PathBuf::from);
        let installed = |root: PathBuf| which::which(root.join(ascend::SANITIZER_PART).join("bin").join(ASCEND)).ok();
        which::which(ASCEND).ok().or_else(|| roots.find_map(installed))
    };
    match program.uses_ascend {
        true => ascend().ok_or_else(|| error!("{ASCEND} was not found on PATH or under ASCEND_HOME_PATH.")),
        false => nvidia().or_else(ascend).ok_or_else(|| {
            error!(
                "{NVIDIA} was not found on PATH or beside cuda-gdb, and nor was {ASCEND}. Install the vendor's toolkit."
            )
        }),
    }
}

/// New releases leave out folders unless told otherwise, and old ones refuse the option.
async fn strips_paths(tool: &Path) -> bool {
    let help = tokio::process::Command::new(tool).arg("--help").stdin(Stdio::null()).kill_on_drop(true).output();
    let help = tokio::time::timeout(HELP_TIMEOUT, help).await;
    matches!(help, Ok(Ok(help)) if String::from_utf8_lossy(&help.stdout).contains("--strip-paths"))
}
