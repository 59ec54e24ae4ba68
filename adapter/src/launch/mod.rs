//! From a launch configuration to a target that is ready to start.

mod binary;
mod config;
mod discover;
mod setting;
mod sources;
mod terminal;

pub use config::Config;
pub use sources::Sources;
pub use terminal::Terminal;

use crate::Result;
use crate::debugger::dialect::Options;
use crate::debugger::{Debugger, Invocation, StopRecord};
use crate::mi::Spawn;
use crate::target::{Notifier, Target};
use std::path::{Path, PathBuf};
use std::rc::Rc;

const DEFAULT_MAX_WAVES: usize = 64;

/// A target that waits for its breakpoints.
pub struct Launched {
    pub target: Rc<Target>,
    pub terminal: Option<Rc<Terminal>>,
    start: Start,
}

enum Start {
    Run { stop_at_entry: bool },
    Dump(StopRecord),
}

impl Launched {
    pub async fn start(&self) -> Result<()> {
        match &self.start {
            Start::Run { stop_at_entry } => self.target.run(*stop_at_entry).await,
            Start::Dump(record) => self.target.show_dump(record.clone()).await,
        }
    }
}

pub async fn launch(config: &Config, notifier: Notifier) -> Result<Launched> {
    let directory = config.directory();
    if !directory.is_dir() {
        fail!("`cwd` {} is not a folder", directory.display());
    }
    let dump = config.core_dump_path.as_ref().map(|path| binary::Dump::read(&directory.join(path))).transpose()?;
    let program = match (&config.program, &dump) {
        // It would only add host symbols, which such a dump has no use for.
        (_, Some(dump)) if dump.is_gpu_only => None,
        (Some(program), _) => Some(find_program(program, &directory)?),
        (None, Some(dump)) => {
            fail!("{} is a host dump: set `program` to the executable that wrote it", dump.path.display())
        }
        (None, None) => fail!("Set `program`, or `coreDumpPath` for a dump"),
    };
    let vendor = dump.as_ref().and_then(|dump| dump.vendor).or_else(|| binary::vendor_of_program(program.as_deref()?));
    let choice = discover::choose(config.debugger_path.as_deref(), vendor, dump.is_some())?;
    let (debugger, events) = Debugger::start(&spawn(config, choice.path)).await?;
    let target = Target::new(debugger, events, config.max_waves.unwrap_or(DEFAULT_MAX_WAVES), notifier);
    choice.warning.into_iter().for_each(|warning| target.say(warning));
    match load(config, &target, program.as_deref(), dump.as_ref()).await {
        Ok((start, terminal)) => Ok(Launched { target, terminal, start }),
        Err(cause) => {
            target.close().await;
            Err(cause)
        }
    }
}

fn find_program(program: &Path, directory: &Path) -> Result<PathBuf> {
    let beside = directory.join(program);
    match (beside.is_file(), program.components().count()) {
        (true, _) => Ok(beside),
        (false, 1) => which::which(program)
            .map_err(|_| error!("`program` {} is neither in {} nor on PATH", program.display(), directory.display())),
        (false, _) => {
            fail!("`program` {} {}", beside.display(), if beside.is_dir() { "is a folder" } else { "does not exist" })
        }
    }
}

fn spawn(config: &Config, debugger: PathBuf) -> Spawn {
    let own = ["-q", "--interpreter=mi3"].map(String::from);
    Spawn {
        program: debugger,
        arguments: own.into_iter().chain(config.debugger_arguments.0.clone()).collect(),
        // gdb starts the program through $SHELL, and only this one's quoting is known.
        environment: vec![("SHELL".into(), "/bin/sh".into())],
        directory: None,
    }
}

async fn load(
    config: &Config,
    target: &Target,
    program: Option<&Path>,
    dump: Option<&binary::Dump>,
) -> Result<(Start, Option<Rc<Terminal>>)> {
    let debugger = &target.debugger;
    if let Some((dump, vendor)) = dump.filter(|dump| dump.is_gpu_only).and_then(|dump| Some((dump, dump.vendor?)))
        && !debugger.name().eq_ignore_ascii_case(vendor.program)
    {
        fail!("{} is a GPU dump for {}, and the debugger is {}", dump.path.display(), vendor.program, debugger.name());
    }
    let options = Options {
        precise_memory: config.precise_memory,
        break_on_launch: config.break_on_launch,
        on_api_error: config.on_api_error.clone(),
    };
    target.configure(&options).await?;
    for command in config.init_commands.iter().chain(&config.setup_commands) {
        match debugger.run_typed(None, &command.text).await {
            Ok(outcome) if !outcome.text.is_empty() => target.say(outcome.text),
            Err(cause) if !command.ignore_failures => fail!("The set-up command `{}` failed: {cause}", command.text),
            Ok(_) | Err(_) => {}
        }
    }
    if let Some(program) = program {
        debugger.load_program(program).await?;
    }
    if let Some(dump) = dump {
        return Ok((Start::Dump(debugger.open_dump(&dump.path, dump.is_gpu_only).await?), None));
    }
    let terminal = Terminal::open()?;
    let users_shell = ("SHELL".to_owned(), std::env::var("SHELL").ok());
    let invocation = Invocation {
        arguments: config.arguments.0.clone(),
        directory: Some(config.directory()),
        environment: [users_shell]
            .into_iter()
            .chain(config.environment.0.clone())
            .chain(config.env.0.clone())
            .collect(),
        terminal: Some(terminal.path.clone()),
    };
    debugger.prepare_run(&invocation).await?;
    Ok((Start::Run { stop_at_entry: config.stop_at_entry }, Some(Rc::new(terminal))))
}
