//! Follows a program that compiles code while it runs: stops unseen in its compilers and at its libraries' loads, learns
//! each source there, and binds the breakpoints that wait for it.

mod comgr;
mod settings;
mod sources;

use crate::Result;
use crate::debugger::{BreakpointSpec, HostEvent};
use crate::jit::compilers::{self, Compiler};
use crate::jit::{Mode, frameworks, libraries};
use crate::model::StopInfo;
use crate::target::{BreakpointId, Hit, StopHook, Target};
use crate::vendor::Vendor;
use async_trait::async_trait;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

const MAX_NAME_LENGTH: usize = 4096;

/// What the launch says about JIT sources.
pub struct Options {
    pub mode: Mode,
    /// The working directory, if the program's files are this machine's.
    pub directory: Option<PathBuf>,
    /// The variables that the user has set or removed.
    pub users_variables: Vec<String>,
    pub is_python: bool,
}

/// What the program is doing at one of the hook's breakpoints.
#[derive(Clone, Copy)]
enum Activity {
    Create(&'static Compiler),
    Load { started: SystemTime },
    Comgr(comgr::Call),
}

impl Activity {
    fn event(self) -> HostEvent {
        match self {
            Self::Create(compiler) => HostEvent::Call(compiler.create),
            Self::Load { .. } => HostEvent::LibraryLoad,
            Self::Comgr(call) => HostEvent::Call(call.function()),
        }
    }
}

struct JitHook {
    options: Options,
    breakpoints: RefCell<BTreeMap<BreakpointId, Activity>>,
    comgr: comgr::SaveTemps,
    has_told_of_renaming: Cell<bool>,
}

/// Call before the target starts.
pub fn install(target: &Target, options: Options) {
    if options.mode != Mode::Off {
        target.add_stop_hook(JitHook {
            options,
            breakpoints: RefCell::default(),
            comgr: Default::default(),
            has_told_of_renaming: Cell::default(),
        });
    }
}

#[async_trait(?Send)]
impl StopHook for JitHook {
    async fn before_start(&self, target: &Target, starts_program: bool) -> Result<()> {
        let (options, vendor) = (&self.options, target.debugger.vendor());
        let starts_python_on_nvidia = starts_program && options.is_python && vendor == Some(Vendor::Nvidia);
        if starts_python_on_nvidia {
            settings::give_triton_error_barrier(target, options).await?;
        }
        if !options.mode.follows_sources() {
            return Ok(());
        }
        let mut activities: Vec<_> = compilers::KNOWN.into_iter().map(Activity::Create).collect();
        activities.extend(self.options.directory.is_some().then(|| Activity::Load { started: libraries::now() }));
        if starts_program && self.may_change_compiles(target).await {
            if options.is_python {
                settings::bypass_cupys_cache(target, options).await?;
            }
            // Plain gdb may turn out to have an AMD GPU.
            if matches!(vendor, None | Some(Vendor::Amd)) {
                activities.extend(comgr::change_settings(target, options).await?.into_iter().map(Activity::Comgr));
            }
        }
        for activity in activities {
            // A debugger that refuses one of these can still debug everything else.
            if let Ok(id) = target.break_at_host_event(activity.event()).await {
                self.breakpoints.borrow_mut().insert(id, activity);
            }
        }
        // To the other debuggers, kernels are libraries too.
        let sees_loads = self.breakpoints.borrow().values().any(|own| matches!(own, Activity::Load { .. }));
        if starts_python_on_nvidia && sees_loads {
            target.debugger.defer_symbols().await;
        }
        Ok(())
    }

    async fn on_hit(&self, target: &Target, hit: &Hit<'_>) -> Result<Option<StopInfo>> {
        let activity = hit.host_events.iter().find_map(|id| self.breakpoints.borrow().get(id).copied());
        let context = hit.stop.info.context();
        // Only a source that is lost is worth a message. The program runs as well without the rest.
        match activity {
            Some(Activity::Create(compiler)) => {
                if let Err(cause) = self.read_program(target, compiler, context).await {
                    target.say(format!("The source that {} was given cannot be read: {cause}", compiler.create));
                }
            }
            Some(Activity::Load { started }) => {
                let _ = sources::read_libraries(target, &hit.raw.loaded_libraries(), started, context).await;
            }
            Some(Activity::Comgr(call)) => drop(self.comgr.on_call(target, call, context).await),
            None => {}
        }
        if hit.ends_command && (activity.is_some() || hit.is_false) {
            target.say(
                "The command ended early, where code is compiled or loaded. `runtimeSources: false` prevents that.",
            );
        }
        Ok(None)
    }

    fn clean_up(&self) {
        self.comgr.remove_files();
    }
}

impl JitHook {
    /// Whether the user has asked for that, or has a breakpoint that may be in code which is yet to be compiled.
    async fn may_change_compiles(&self, target: &Target) -> bool {
        if self.options.mode == Mode::On {
            return true;
        }
        for (spec, is_pending) in target.breakpoint_specs() {
            let source_map = &target.debugger.jit;
            let may_wait = match spec {
                BreakpointSpec::Line { file, line } if source_map.is_in_literal(&file, line) => true,
                BreakpointSpec::Line { file, .. } if !source_map.compiled_from(&file).is_empty() => true,
                // Triton and Numba name the Python file themselves.
                BreakpointSpec::Line { file, .. } if frameworks::is_python(&file) => false,
                // A kernel that was built with the program is pending too, but its file has host code.
                BreakpointSpec::Line { file, .. } => is_pending && !target.debugger.knows_source(&file).await,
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

fn programs_directory(target: &Target) -> Option<PathBuf> {
    crate::os::process::working_directory(target.pid()?)
}
