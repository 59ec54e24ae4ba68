//! While the program runs: learns each run-time source at a hook, and binds the breakpoints that wait for it.

use super::jit_setup::Hook;
use super::{Motion, Target};
use crate::Result;
use crate::debugger::{BreakpointSpec, FALSE_HIT, HostCall, RawStop};
use crate::jit::compilers::{Compiler, Given};
use crate::jit::libraries::{Library, Source};
use crate::jit::{Identity, MAX_TEXT_SIZE, comgr};
use crate::model::{FrameContext, StopInfo, StopReason};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const MAX_NAME_LENGTH: usize = 4096;
const MAX_HEADERS: usize = 1024;
const MAX_OPTIONS: usize = 1024;
/// How far up the stack the user's own code is looked for.
const CALLERS: u32 = 32;
const NAME_ARGUMENT: usize = 2;
const FREE_RUNS: [&str; 8] = ["c", "cont", "continue", "fg", "r", "run", "-exec-continue", "-exec-run"];

impl Target {
    /// `line` is a command for the debugger, or empty for one of the adapter's own.
    pub(super) fn note_typed(&self, line: &str) {
        self.jit.borrow_mut().typed_runs_freely = FREE_RUNS.contains(&line.trim());
    }

    /// Does a hook's work, if this is a hit of one. Returns whether the hit is of no interest otherwise.
    pub(super) async fn serve_hook(&self, info: &mut StopInfo, record: &RawStop) -> bool {
        let StopReason::Breakpoint { number: Some(number) } = info.reason else { return false };
        // Of a hook and a user's breakpoint on the same function, gdb names only the older.
        let hooks = self.jit.borrow().hooks.clone();
        let is_here = |hook: &&Hook| hook.function().is_some_and(|name| record.is_in_function(name));
        let Some(&hook) = hooks.get(&number).or(hooks.values().find(is_here)) else { return number == FALSE_HIT };
        let context = info.context();
        let served = match hook {
            Hook::Create(compiler) => self.read_program(compiler, context).await,
            Hook::Load { started } => self.read_libraries(&record.loaded_libraries(), started, context).await,
            Hook::MakeFolder => self.note_folder(context).await,
            Hook::Compile => self.note_options(context).await,
        };
        if let (Err(cause), Hook::Create(compiler)) = (served, hook) {
            self.say(format!("The source that {} was given cannot be read: {cause}", compiler.create));
        }
        if !hooks.contains_key(&number) {
            return false;
        }
        let users = self.breakpoint_hit_at(record.address(), context).await;
        info.reason = StopReason::Breakpoint { number: users.or(Some(number)) };
        users.is_none()
    }

    /// gdb abandons a command at any breakpoint, and only some can be taken up again.
    pub(super) fn after_hook(&self, motion: Motion) -> Motion {
        match motion {
            Motion::Typed if self.jit.borrow().typed_runs_freely => Motion::Free(None),
            Motion::Typed => {
                self.say(
                    "The command ended early, where code is compiled or loaded. `runtimeSources: false` prevents that.",
                );
                motion
            }
            _ => motion,
        }
    }

    pub(super) fn enable_hooks(&self, is_enabled: bool) {
        self.jit.borrow().hooks.keys().for_each(|number| self.debugger.enable_breakpoint(*number, is_enabled));
    }

    async fn read_program(&self, compiler: &'static Compiler, context: FrameContext) -> Result<()> {
        let call = self.debugger.call_at(context).await?;
        let [_, text, name, count, header_texts, header_names] = call.arguments;
        let read = async |text, name, is_header| -> Result<_> {
            let name = String::from_utf8_lossy(&call.string(name, MAX_NAME_LENGTH).await?).into_owned();
            Ok((Given { compiler, name, is_header }, call.string(text, MAX_TEXT_SIZE).await.ok()))
        };
        let (given, text) = read(text, name, false).await?;
        let given = self.make_distinct(given, text.as_deref().unwrap_or_default(), &call).await;
        self.add_given(given, text).await;
        let texts = call.pointers(header_texts, count, MAX_HEADERS).await.unwrap_or_default();
        for (text, name) in
            texts.into_iter().zip(call.pointers(header_names, count, MAX_HEADERS).await.unwrap_or_default())
        {
            if let Ok((given, text)) = read(text, name, true).await {
                self.add_given(given, text).await;
            }
        }
        self.bind_new_sources(context).await
    }

    async fn is_programs_own(&self, given: &Given) -> bool {
        match self.debugger.jit.is_shared(given) {
            Some(known) => known,
            None => self.debugger.knows_source(&given.ending().to_string_lossy()).await,
        }
    }

    async fn add_given(&self, given: Given, text: Option<Vec<u8>>) {
        let is_shared = self.is_programs_own(&given).await;
        self.debugger.jit.add(Identity::Given { given, is_shared }, text.as_deref());
    }

    /// Debug information knows a text only by its name, so a second text of that name is given another.
    async fn make_distinct(&self, given: Given, text: &[u8], call: &HostCall<'_>) -> Given {
        let source_map = &self.debugger.jit;
        let is_clear =
            given.is_predictable() && !source_map.is_taken(&given, text) && !self.is_programs_own(&given).await;
        if is_clear || !self.may_change_compiles().await {
            return given;
        }
        let Some(free) = (2..).map(|number| given.numbered(number)).find(|other| !source_map.is_taken(other, text))
        else {
            return given;
        };
        if call.replace_string(NAME_ARGUMENT, &free.name).await.is_err() {
            return given;
        }
        if !std::mem::replace(&mut self.jit.borrow_mut().has_told_of_renaming, true) {
            self.say(format!("A source whose name is not its alone is compiled as {:?}, to tell it apart.", free.name));
        }
        free
    }

    async fn read_libraries(&self, paths: &[String], started: SystemTime, context: FrameContext) -> Result<()> {
        let source_map = &self.debugger.jit;
        let mut awaited: Vec<_> = (self.breakpoint_specs().into_iter())
            .filter_map(|(spec, is_pending)| match spec {
                BreakpointSpec::Line { file, .. } if is_pending => source_map.local(&file),
                _ => None,
            })
            .collect();
        awaited.dedup();
        let directory = self.programs_directory().unwrap_or_default();
        let open = |path: &String| Library::open(&directory.join(path), started);
        let libraries = paths.iter().filter_map(|path| Some((path, open(path)?)));
        let libraries: Vec<_> = libraries.filter(|(_, library)| library.is_new() || !awaited.is_empty()).collect();
        if libraries.is_empty() {
            return Ok(());
        }
        let (modules, sources) = (self.debugger.modules().await?, self.debugger.sources_by_module().await?);
        let real = |path: &str| directory.join(path).canonicalize().ok();
        for (path, library) in libraries {
            let module = modules.iter().rfind(|module| module.path == *path);
            let Some(addresses) = module.and_then(|module| module.addresses.clone()) else { continue };
            source_map.forget(&addresses);
            let files = sources.iter().filter(|(module, _)| real(module) == real(path)).flat_map(|(_, files)| files);
            for file in files {
                let identity = Identity::InLibrary { path: file.clone(), addresses: addresses.clone() };
                match library.source(Path::new(file), &awaited) {
                    Source::Text(text) => source_map.add(identity, Some(text.as_bytes())),
                    Source::Lost
                        if !source_map.was_given(file)
                            && source_map.local(file).is_none_or(|own| own == Path::new(file)) =>
                    {
                        source_map.add(identity, None)
                    }
                    Source::Lost | Source::Ordinary => {}
                }
            }
        }
        self.bind_new_sources(context).await
    }

    async fn bind_new_sources(&self, context: FrameContext) -> Result<()> {
        for binding in self.debugger.rebind().await {
            self.rebound(binding).await;
        }
        let callers = self.debugger.frames(context, 0..CALLERS).await?;
        self.debugger.jit.note_callers(callers.iter().filter_map(|frame| frame.location.file.as_deref()));
        Ok(())
    }

    /// The program may have changed directory, so each compile has save-temps switched on or off anew.
    async fn note_folder(&self, context: FrameContext) -> Result<()> {
        let call = self.debugger.call_at(context).await?;
        let folder = PathBuf::from(OsString::from_vec(call.string(call.arguments[0], MAX_NAME_LENGTH).await?));
        let Some(directory) = self.programs_directory().filter(|_| comgr::is_folder(&folder)) else { return Ok(()) };
        let is_safe = self.jit.borrow_mut().temp_files.expect(directory.join(folder), directory);
        let Some(address) = self.jit.borrow().pid.and_then(comgr::save_temps_address) else { return Ok(()) };
        let prefix = format!("{}=", comgr::SAVE_TEMPS.0);
        if call.bytes(address, prefix.len()).await? == prefix.as_bytes() {
            call.write(address + prefix.len() as u64, if is_safe { b"1" } else { b"0" }).await?;
        }
        Ok(())
    }

    async fn note_options(&self, context: FrameContext) -> Result<()> {
        let call = self.debugger.call_at(context).await?;
        let [_, count, options, ..] = call.arguments;
        for option in call.pointers(options, count, MAX_OPTIONS).await? {
            if String::from_utf8_lossy(&call.string(option, MAX_NAME_LENGTH).await?).contains(comgr::SAVE_TEMPS_OPTION)
            {
                self.jit.borrow_mut().temp_files.program_wants_strays = true;
            }
        }
        Ok(())
    }

    fn programs_directory(&self) -> Option<PathBuf> {
        std::fs::read_link(format!("/proc/{}/cwd", self.jit.borrow().pid?)).ok()
    }
}
