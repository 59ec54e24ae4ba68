//! Gives a debugger its settings, and then the program, the process or the dump.

use super::debug_information::MissingLines;
use super::program::Program;
use super::setting::{LastCommand, SetupCommand};
use super::setup::Setup;
use super::{Config, Start};
use crate::binary::Dump;
use crate::debugger::Invocation;
use crate::debugger::dialect::{DumpedFault, Options};
use crate::key::Key;
use crate::model::counted;
use crate::os::files;
use crate::target::Target;
use crate::vendor::Vendor;
use crate::{Error, Result};
use std::collections::BTreeMap;

pub(super) async fn load(config: &Config, target: &Target, setup: Setup) -> Result<Start> {
    let debugger = &target.debugger;
    let options = Options {
        precise_memory: config.precise_memory,
        break_on_launch: config.break_on_launch,
        on_api_error: config.on_api_error.clone(),
    };
    let awaited = debugger.awaited_vendor();
    let has_awaited_kernels = awaited.is_some() && vendor_of(setup.program.clone()).await? == awaited;
    if has_awaited_kernels || config.break_on_launch {
        debugger.expect_gpu();
    }
    if let Some(warning) = setup.fallback_warning.as_ref().filter(|_| !has_awaited_kernels) {
        target.say(warning.clone());
    }
    target.configure(&options).await?;
    open_jit_source_map(config, target);
    debugger.find_libraries_in(config.sysroot.as_deref(), config.library_path.as_deref()).await?;
    // Before the user's commands, which may name another.
    if let Some(program) = setup.program.as_ref().filter(|_| config.use_extended_remote) {
        debugger.name_program_on_server(&program.path).await?;
    }
    run_commands(target, &config.init_commands).await?;
    run_commands(target, &config.setup_commands).await?;
    if let Some(commands) = &config.custom_launch_commands {
        debugger.prepare_run(&Invocation { arguments: Vec::new(), ..setup.invocation }).await?;
        run_commands(target, commands).await?;
    } else if let Some(path) = config.dump() {
        let dump = match setup.dump {
            Some(dump) => {
                debugger.local_dump.get_or_init(|| dump.path_for_debugger());
                dump
            }
            None => Dump::from_header(path, &debugger.read_remote_file(path, Dump::HEADER_SIZE).await?)?,
        };
        return open_dump(target, dump, setup.program.as_ref().map(|program| &*program.path)).await;
    } else {
        load_live(config, target, setup).await?;
    }
    if config.server.is_none() && (config.custom_launch_commands.is_some() || has_setup(config)) {
        debugger.look_for_server().await?;
    }
    let usual = if debugger.has_process().await? { LastCommand::Continue } else { LastCommand::Run };
    let (last, stop_at_entry) = (config.last_command.unwrap_or(usual), config.stop_at_entry);
    // A process that was attached to is past its entry, so the nearest thing is to stay where it is.
    let stays_stopped = config.stop_at_connect || (stop_at_entry && config.process_id().is_some());
    Ok(match last {
        LastCommand::Run => Start::Run { stop_at_entry },
        LastCommand::Continue => Start::TakeOver { stays_stopped, stop_at_entry },
        LastCommand::None => Start::TakeOver { stays_stopped: true, stop_at_entry },
    })
}

async fn vendor_of(program: Option<Program>) -> Result<Option<Vendor>> {
    files::unblock(move || Ok(program.and_then(|program| program.vendor()))).await
}

fn open_jit_source_map(config: &Config, target: &Target) {
    if config.runtime_sources.follows_sources() {
        let sources = target.debugger.sources.clone();
        target.debugger.jit.open(vec![config.directory()], move |file| sources.mapped(file));
    }
}

fn has_setup(config: &Config) -> bool {
    !config.init_commands.is_empty() || !config.setup_commands.is_empty()
}

async fn run_commands(target: &Target, commands: &[SetupCommand]) -> Result<()> {
    for command in commands {
        match target.debugger.run_typed(None, &command.text).await {
            Ok(outcome) if !outcome.text.is_empty() => target.say(outcome.text),
            Err(Error::Refused(cause)) if !command.ignore_failures => {
                fail!("The set-up command `{}` failed: {cause}", command.text)
            }
            Ok(_) | Err(Error::Refused(_)) => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}

async fn open_dump(target: &Target, dump: Dump, program: Option<&std::path::Path>) -> Result<Start> {
    let (debugger, shown) = (&target.debugger, dump.path.display());
    if let Some(vendor) = dump.vendor.filter(|vendor| debugger.vendor() != Some(*vendor)) {
        let mismatch =
            format!("{shown} is a GPU dump for {}, and the debugger is {}", vendor.facts().debugger, debugger.name());
        if dump.is_gpu_only {
            fail!("{mismatch}");
        }
        target.say(format!("{mismatch}, so only its host threads are shown."));
    }
    if !dump.is_gpu_only {
        let missing = || error!("{shown} is a host dump: {} the executable that wrote it", Key::Program.remedy());
        debugger.load_program(program.ok_or_else(missing)?).await?;
    }
    if let Some(advice) = &dump.other_part {
        target.say(advice.clone());
    }
    let (record, faults) = debugger.open_dump(&dump).await?;
    if !faults.is_empty() {
        target.say(count_faults(&faults, debugger.words().wave));
    }
    Ok(Start::Dump { record, _dump: dump })
}

fn count_faults(faults: &[DumpedFault], wave: &str) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    faults.iter().for_each(|fault| *counts.entry(&fault.signal).or_default() += 1);
    let each: Vec<_> = counts.iter().map(|(signal, count)| format!("{count} with {signal}")).collect();
    format!("{} faulted: {}.", counted(faults.len(), wave), each.join(", "))
}

async fn load_live(config: &Config, target: &Target, Setup { program, invocation, handover, .. }: Setup) -> Result<()> {
    let debugger = &target.debugger;
    if let Some(program) = &program {
        debugger.load_program(&program.path).await?;
        if config.is_local() && !program.is_python() {
            target.add_stop_hook(MissingLines(program.path.clone()));
        }
    }
    if let Some(address) = &config.server {
        let connected = debugger.connect(address, config.use_extended_remote).await;
        connected.map_err(|cause| error!("Cannot connect to `miDebuggerServerAddress` {address}: {cause}"))?;
        run_commands(target, &config.post_connect_commands).await?;
    }
    if let Some(pid) = config.process_id() {
        return debugger.attach(pid).await;
    }
    if config.server.is_some() {
        if debugger.has_process().await? {
            return Ok(());
        }
        if program.is_none() {
            fail!("The server has no process: set `program` or `processId`");
        }
    }
    let invocation = Invocation { program: program.map(|program| program.path), ..invocation };
    match handover {
        Some(handover) => debugger.prepare_run(&handover.wrap(invocation)).await,
        None => debugger.prepare_run(&invocation).await,
    }
}
