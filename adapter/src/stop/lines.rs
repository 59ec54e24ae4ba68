//! The line of the user's that each wave is on. Barriers, atomics and coordinates are calls into the vendor's headers.

use super::{FrameRef, Memo, Stop};
use crate::Result;
use crate::model::{Frame, Location, StopReason, ThreadKey, Wave, users_frame};
use futures_util::{StreamExt, stream};

/// Most waves are within the first of these depths of the user's code.
const DEPTHS: [u32; 2] = [6, 100];
/// Enough to keep the debugger busy. It must work off what was sent before it can resume.
const UNWOUND_AT_ONCE: usize = 64;

/// Waves that have the same line, if they are in no call. A function with no lines is one place.
#[derive(PartialEq, Eq, Hash)]
enum Site {
    Instruction(u64),
    Function(String),
}

#[derive(Clone)]
struct Unwound {
    line: Option<Location>,
    /// No return address led to it, so it holds for every wave at the same site.
    is_shared: bool,
}

impl Site {
    fn of(wave: &Wave) -> Option<Self> {
        let without_lines = wave.location.function.clone().filter(|_| !wave.location.has_source());
        without_lines.map(Self::Function).or(wave.pc.map(Self::Instruction))
    }
}

/// The user's innermost frame, or else a library's.
fn shown_frame(stack: &[Frame]) -> Option<&Frame> {
    users_frame::innermost(stack).or(stack.iter().find(|frame| frame.location.has_source()))
}

impl Stop {
    /// Whether a wave's line is known only from its stack.
    pub(super) fn needs_unwinding(&self, wave: &Wave) -> bool {
        self.has_faulted(wave) || !wave.location.is_outside_libraries()
    }

    fn has_faulted(&self, wave: &Wave) -> bool {
        ThreadKey::Wave(wave.key) == self.info.thread && matches!(self.info.reason, StopReason::Fault(_))
    }

    /// Puts the wave that faulted on the line that did, and waves inside a library on the line that called it.
    ///
    /// Each wave that is in a call is unwound: all of a kernel's barriers can have one pc and one stack pointer.
    pub(super) async fn find_lines(&self, waves: &mut [Wave]) {
        let first_at_site = Memo::default();
        let line_of = async |wave: &Wave| -> Result<Option<Location>> {
            if self.has_faulted(wave) {
                let stack = self.stack(self.info.thread, wave.known_lane).await?;
                return Ok(shown_frame(&stack).map(|frame| frame.location.clone()));
            }
            if let Some(site) = Site::of(wave) {
                let unwind = async { Ok((wave.key, self.unwind(wave).await?)) };
                let (whose, first) = first_at_site.get((wave.gpu, wave.dispatch, site), unwind).await?;
                if first.is_shared || whose == wave.key {
                    return Ok(first.line);
                }
            }
            Ok(self.unwind(wave).await?.line)
        };
        let place = async |wave: &mut Wave| {
            if let Ok(Some(line)) = line_of(wave).await {
                wave.location = line;
            }
        };
        let unplaced = waves.iter_mut().filter(|wave| self.needs_unwinding(wave));
        stream::iter(unplaced).for_each_concurrent(UNWOUND_AT_ONCE, |wave| place(wave)).await;
    }

    async fn unwind(&self, wave: &Wave) -> Result<Unwound> {
        let mut stack = Vec::new();
        for depth in DEPTHS {
            let frames = self.debugger.frames(wave.context(), 0..depth).await?;
            let is_whole = frames.len() < depth as usize;
            stack = self.with_inlined_calls(frames, None).await;
            if is_whole || users_frame::innermost(&stack).is_some() {
                break;
            }
        }
        let outermost = users_frame::innermost(&stack).or(stack.last());
        let is_shared = match wave.location.has_source() {
            true => outermost.is_some_and(|frame| frame.pc == stack[0].pc),
            false => stack.len() == 1,
        };
        Ok(Unwound { line: shown_frame(&stack).map(|frame| frame.location.clone()), is_shared })
    }

    /// Whether a wave with this stack is there by chance, and not since the user has stepped or broken there.
    pub(super) fn is_found_there(&self, thread: ThreadKey, stack: &[Frame]) -> bool {
        let is_at_stop = thread == self.info.thread
            || self.info.wave.as_ref().is_some_and(|stopped| stopped.pc == stack.first().map(|frame| frame.pc));
        thread.wave().is_some() && (!is_at_stop || matches!(self.info.reason, StopReason::Fault(_) | StopReason::Pause))
    }

    /// How many of a lane's innermost frames are a library's that an editor should pass over, to open the user's.
    pub async fn library_depth(&self, call: FrameRef) -> Result<usize> {
        let stack = self.stack(call.thread, call.lane).await?;
        let own = users_frame::innermost(&stack).filter(|_| self.is_found_there(call.thread, &stack));
        Ok(stack.iter().position(|frame| Some(frame) == own).unwrap_or(0))
    }
}
