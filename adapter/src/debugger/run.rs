//! Running, resuming and stepping the program.

use super::dialect::Precision;
use super::{BreakpointSpec, Debugger};
use crate::Result;
use crate::key::Key;
use crate::mi::{Command, Pace};
use crate::model::{FrameContext, Wave};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Over,
    Into,
    Out,
    InstructionOver,
    InstructionInto,
}

/// When gdb resumes only the selected thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locking {
    Always,
    InSteps,
}

/// Whether a command that the user typed does nothing but let the program run.
pub fn only_continues(line: &str) -> bool {
    ["c", "cont", "continue", "fg", "r", "run", "-exec-continue", "-exec-run"].contains(&line.trim())
}

impl Debugger {
    pub async fn run(&self) -> Result<()> {
        self.mi.send(Command::new("-exec-run").at_pace(Pace::Laborious).showing_warnings()).await.map(drop)
    }

    /// `focus` is where the next stop will be, other things being equal.
    pub async fn resume(&self, focus: Option<FrameContext>) -> Result<()> {
        self.forget_objects();
        let focus = focus.map(|context| self.dialect.whole_wave(context));
        self.change(focus, Command::new("-exec-continue").showing_warnings()).await.map(drop)
    }

    /// Goes on after one of several processes has exited, which leaves gdb on a dead thread.
    /// Returns false if only GPUs are left.
    pub async fn resume_survivors(&self) -> Result<bool> {
        // The listing fails if a host process is in the middle of exiting, and that one is still to be waited for.
        if self.dialect.has_device_processes()
            && let Ok(listing) = self.mi.send(self.dialect.thread_listing()).await
            && self.hosts_among(&listing.fields).next().is_none()
        {
            return Ok(false);
        }
        let survivor = self.thread_numbers().await?.into_iter().min().ok_or_else(|| error!("no thread is left"))?;
        // It may have exited too, unreported as yet, and then it has no frame to select.
        self.mi.send(Command::new("-exec-continue").context("--thread", survivor).showing_warnings()).await?;
        Ok(true)
    }

    pub async fn step(&self, context: FrameContext, step: Step) -> Result<()> {
        self.forget_objects();
        let command = Command::new(match step {
            Step::Over => "-exec-next",
            Step::Into => "-exec-step",
            Step::Out => "-exec-finish",
            Step::InstructionOver => "-exec-next-instruction",
            Step::InstructionInto => "-exec-step-instruction",
        });
        if let Some(gpu) = self.dialect.gpu().filter(|_| context.thread.wave().is_some())
            && let Some(preparation) = gpu.before_step(context)
        {
            self.mi.post(preparation);
        }
        self.change(self.dialect.whole_wave(context), command.showing_warnings()).await.map(drop)
    }

    /// Runs a host thread to a line, or out of its frame. gdb reads no commands meanwhile.
    pub async fn advance_host(&self, context: FrameContext, file: &str, line: u32) -> Result<()> {
        self.forget_objects();
        let mut goal = format!("-source \"{file}\" -line {line}");
        // A location has no way to escape a quote.
        if !self.jit.to_debugger(file, line).is_empty() || file.contains(['"', '\\', '\n']) {
            // `advance` takes one place. Of several compiles of the line, the nearest is the one that is running.
            let pc = self.frames(context, context.level..context.level + 1).await?.first().map_or(0, |frame| frame.pc);
            let (binding, _) =
                self.insert_breakpoint(&BreakpointSpec::Line { file: file.to_owned(), line }, None).await?;
            self.delete_breakpoint(binding.number);
            let nearest = binding.sites.iter().map(|site| site.address).min_by_key(|address| address.abs_diff(pc));
            goal = format!("*{:#x}", nearest.ok_or_else(|| error!("Line {line} has no code"))?);
        }
        self.change(context, Command::console(&format!("advance {goal}"))).await.map(drop)
    }

    /// Moves one wave on, while the others are held.
    pub async fn resume_alone(&self, wave: &Wave) -> Result<()> {
        self.change(self.dialect.whole_wave(wave.context()), self.gpu()?.solo().resume).await.map(drop)
    }

    /// A sentence on how to stop at the very access, for a stop that has come late.
    pub async fn exact_stop_advice(&self) -> Option<String> {
        match self.dialect.gpu()?.precision(self).await {
            Precision::Refused => Some(format!("{} is set, but not every GPU here supports it.", Key::PreciseMemory)),
            Precision::Exact | Precision::Late => self.vendor()?.exact_fault_advice(),
        }
    }

    /// Whether the others can be held while one wave moves.
    pub fn can_hold_waves(&self) -> bool {
        self.dialect.gpu().is_some_and(|gpu| gpu.solo().hold.is_some())
    }

    pub fn hold_waves(&self) {
        if let Some(command) = self.dialect.gpu().and_then(|gpu| gpu.solo().hold) {
            self.mi.post(command);
        }
    }

    pub fn release_waves(&self) {
        if let Some(command) = self.dialect.gpu().and_then(|gpu| gpu.solo().release) {
            self.mi.post(command);
        }
    }

    /// What the user has set. Ask only while the adapter holds no waves.
    pub async fn locking(&self) -> Option<Locking> {
        let shown = self.mi.send(Command::new("-gdb-show scheduler-locking")).await.ok()?.fields;
        match shown.str("value")? {
            "on" => Some(Locking::Always),
            "step" => Some(Locking::InSteps),
            _ => None,
        }
    }

    pub fn restore_locking(&self, locking: Option<Locking>) {
        match locking {
            Some(Locking::Always) => self.hold_waves(),
            Some(Locking::InSteps) => self.mi.post(Command::new("-gdb-set scheduler-locking step")),
            None => self.release_waves(),
        }
    }

    pub fn step_whole_waves(&self, is_on: bool) {
        if let Some(command) = self.dialect.gpu().and_then(|gpu| gpu.wave_stepping(is_on)) {
            self.mi.post(command);
        }
    }

    pub fn follow_lanes(&self, is_on: bool) {
        if let Some(command) = self.dialect.gpu().and_then(|gpu| gpu.lane_following(is_on)) {
            self.mi.post(command);
        }
    }
}
