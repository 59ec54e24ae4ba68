//! What a debugger for GPUs can do, by topic.

mod conditions;
mod machine_code;
mod memory;
mod run_control;
mod waves;

pub use conditions::*;
pub use machine_code::*;
pub use memory::*;
pub use run_control::*;
pub use waves::*;

use crate::model::Vocabulary;

pub trait Gpu: Waves + Memory + Values + Conditions + RunControl {
    fn capabilities(&self) -> &'static Capabilities;

    fn machine_code(&self) -> Option<&dyn MachineCode> {
        None
    }
}

pub struct Capabilities {
    pub words: Vocabulary,
    /// What the user is told once, at the first stop in a wave.
    pub caveat: Option<&'static str>,
    /// Why no variable can be read in a wave, if none can.
    pub refuses_variables: Option<&'static str>,
    /// A step passes over code in which the lane is inactive.
    pub step_follows_lane: bool,
    /// One stop stands for all the waves that have reached a breakpoint.
    pub reports_hits_together: bool,
    pub watches_global_memory: bool,
    /// It takes more watchpoints than this with no complaint, and never reports their hits.
    pub max_watchpoints: Option<usize>,
    pub knows_instruction_bytes: bool,
    /// Compilers are known to give variables in local memory wrong addresses.
    pub misplaces_local_variables: bool,
    /// For `breakOnLaunch`, where the debugger has no setting for it: a host function that the runtime calls for each
    /// kernel, after loading it and before launching it.
    pub kernel_hook: Option<&'static str>,
}

impl Capabilities {
    pub(super) const USUAL: Self = Self {
        words: Vocabulary::NEUTRAL,
        caveat: None,
        refuses_variables: None,
        step_follows_lane: true,
        reports_hits_together: false,
        watches_global_memory: true,
        max_watchpoints: None,
        knows_instruction_bytes: true,
        misplaces_local_variables: false,
        kernel_hook: None,
    };
}
