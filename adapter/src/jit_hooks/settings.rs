//! The variables through which a program's run-time compilers are made debuggable.

use super::Options;
use crate::Result;
use crate::debugger::Invocation;
use crate::jit::frameworks::{CUPY_WITHOUT_CACHE, TRITON_ASSEMBLER_OPTIONS};
use crate::target::Target;
use crate::vendor::nvidia::ERROR_BARRIER_OPTION;

type Setting<'a> = (&'a str, &'a str);

/// Gives the program those of the variables that the user has left alone, says so, and returns them.
pub async fn give<'a>(
    target: &Target,
    options: &Options,
    wanted: impl IntoIterator<Item = Setting<'a>>,
    say: impl FnOnce(String) -> String,
) -> Result<Vec<Setting<'a>>> {
    let mut settings = Vec::new();
    for setting @ (name, _) in wanted {
        let is_users =
            options.users_variables.iter().any(|own| own == name) || target.debugger.has_variable(name).await?;
        settings.extend((!is_users).then_some(setting));
    }
    if !settings.is_empty() {
        let environment = settings.iter().map(|(name, value)| (name.to_string(), Some(value.to_string()))).collect();
        target.debugger.prepare_run(&Invocation { environment, ..Invocation::default() }).await?;
        let list: Vec<_> = settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
        target.say(say(list.join(" ")));
    }
    Ok(settings)
}

pub fn for_compiler(compiler: &str, list: &str) -> String {
    format!(
        "In case it compiles kernels with {compiler}, the program gets {list}. `runtimeSources: false` prevents that."
    )
}

pub async fn bypass_cupys_cache(target: &Target, options: &Options) -> Result<()> {
    give(target, options, [CUPY_WITHOUT_CACHE], |list| for_compiler("CuPy", &list)).await.map(drop)
}

/// Without it, a warp whose last store is bad ends before its fault arrives.
pub async fn give_triton_error_barrier(target: &Target, options: &Options) -> Result<()> {
    let option = format!("-{ERROR_BARRIER_OPTION}");
    let say = |list| format!("So that no fault of a Triton kernel is missed, the program gets {list}.");
    give(target, options, [(TRITON_ASSEMBLER_OPTIONS, &*option)], say).await.map(drop)
}
