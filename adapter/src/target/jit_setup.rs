//! Before the program runs: the hooks that reveal run-time sources, and the compiler's settings.

use super::Target;
use crate::Result;
use crate::debugger::{BreakpointSpec, Invocation};
use crate::jit::compilers::{self, Compiler};
use crate::jit::{Mode, comgr, libraries};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

/// What the launch says about run-time sources.
pub struct JitOptions {
    pub mode: Mode,
    /// The working directory, if the program's files are this machine's.
    pub directory: Option<PathBuf>,
    /// The variables that the user has set or removed.
    pub users_variables: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Hook {
    Create(&'static Compiler),
    Load {
        started: SystemTime,
    },
    /// Only this tells comgr's folders for this program from those for others.
    MakeFolder,
    Compile,
}

impl Hook {
    pub fn function(self) -> Option<&'static str> {
        match self {
            Self::Create(compiler) => Some(compiler.create),
            Self::Load { .. } => None,
            Self::MakeFolder => Some("mkdir"),
            Self::Compile => Some(comgr::COMPILE),
        }
    }
}

#[derive(Default)]
pub(super) struct Jit {
    options: Option<JitOptions>,
    pub hooks: BTreeMap<u32, Hook>,
    pub temp_files: comgr::TempFiles,
    pub pid: Option<u32>,
    /// The user's last command for the debugger only lets the program run, so a hook can take it up again.
    pub typed_runs_freely: bool,
    pub has_told_of_renaming: bool,
}

impl Target {
    pub fn follow_jit_sources(&self, options: JitOptions) {
        self.jit.borrow_mut().options = Some(options);
    }

    /// Comes after the user's first breakpoints. `starts_program`: its environment can still be changed.
    pub(super) async fn watch_compilers(&self, starts_program: bool) -> Result<()> {
        let Some((directory, users)) = (self.jit.borrow().options.as_ref())
            .map(|options| (options.directory.clone(), options.users_variables.clone()))
        else {
            return Ok(());
        };
        let mut hooks: Vec<_> = compilers::KNOWN.into_iter().map(Hook::Create).collect();
        hooks.extend(directory.is_some().then(|| Hook::Load { started: libraries::now() }));
        if starts_program && self.may_change_compiles().await {
            // On another machine, nothing could be cleared away.
            let can_save = directory.is_some_and(|directory| comgr::is_writable(&directory));
            let saves = self.change_settings(can_save, &users).await?;
            hooks.extend([Hook::MakeFolder, Hook::Compile].into_iter().filter(|_| saves));
        }
        for hook in hooks {
            let number = match hook.function() {
                Some(name) => self.debugger.hook_function(name).await,
                None => self.debugger.hook_library_loads().await,
            };
            // A debugger that refuses a hook can still debug everything else.
            self.jit.borrow_mut().hooks.extend(number.map(|number| (number, hook)));
        }
        Ok(())
    }

    /// Returns whether save-temps is among them.
    async fn change_settings(&self, can_save: bool, users: &[String]) -> Result<bool> {
        let mut settings = Vec::new();
        for setting @ (name, _) in comgr::SETTINGS {
            let is_users = users.iter().any(|own| own == name) || self.debugger.has_variable(name).await?;
            settings.extend((!is_users && (can_save || setting != comgr::SAVE_TEMPS)).then_some(setting));
        }
        if !settings.is_empty() {
            let environment =
                settings.iter().map(|(name, value)| (name.to_string(), Some(value.to_string()))).collect();
            self.debugger.prepare_run(&Invocation { environment, ..Invocation::default() }).await?;
            let list: Vec<_> = settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
            self.say(format!(
                "In case it compiles kernels with HIPRTC, the program gets {}. `runtimeSources: false` prevents that.",
                list.join(" ")
            ));
        }
        Ok(settings.contains(&comgr::SAVE_TEMPS))
    }

    /// Whether the user has asked for that, or has a breakpoint that may be in code which is yet to be compiled.
    pub(super) async fn may_change_compiles(&self) -> bool {
        if self.jit.borrow().options.as_ref().is_some_and(|options| options.mode == Mode::On) {
            return true;
        }
        for (spec, is_pending) in self.breakpoint_specs() {
            let source_map = &self.debugger.jit;
            let may_wait = match spec {
                BreakpointSpec::Line { file, line } if source_map.is_in_literal(&file, line) => true,
                BreakpointSpec::Line { file, .. } if !source_map.compiled_from(&file).is_empty() => true,
                // A kernel that was built with the program is pending too, but its file has host code.
                BreakpointSpec::Line { file, .. } => is_pending && !self.debugger.knows_source(&file).await,
                BreakpointSpec::Function(_) => is_pending,
                _ => false,
            };
            if may_wait {
                return true;
            }
        }
        false
    }
}
