//! Each lane's stack, and the same call in another lane.

use super::Stop;
use crate::Result;
use crate::model::frame::{same_call, show_fault};
use crate::model::{Frame, FrameContext, Lane, LaneState, StopReason, ThreadKey};
use crate::vendor::source::built_in_depth;
use std::ops::Range;
use std::rc::Rc;

/// A host thread's deeper frames are read only when asked for.
const HOST_FRAMES_KEPT: u32 = 64;
/// Calls are matched from the kernel down, so a lane's stack is read whole.
const LANE_FRAMES_KEPT: u32 = 100_000;

/// A frame as the user sees it: an index into one lane's stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameRef {
    pub thread: ThreadKey,
    pub lane: u32,
    pub index: usize,
}

#[derive(Clone)]
pub struct Stack {
    frames: Rc<[Frame]>,
    /// The function that is really running, though its frame may not be shown.
    innermost: Option<String>,
    /// Inlining aside, the innermost function was called by another.
    has_callers: bool,
}

fn known_depth(thread: ThreadKey, stack: &[Frame]) -> Option<usize> {
    let depth = stack.last()?.level.unwrap_or(0) + 1;
    (thread.wave().is_some() || depth < HOST_FRAMES_KEPT).then_some(depth as usize)
}

impl Stop {
    /// Never empty.
    pub async fn stack(&self, thread: ThreadKey, lane: u32) -> Result<Rc<[Frame]>> {
        Ok(self.whole_stack(thread, lane).await?.frames)
    }

    /// The function that a lane is running, if `context` is one of its callers.
    pub async fn innermost_callee(&self, context: FrameContext) -> Result<Option<String>> {
        match context.thread.wave().filter(|_| context.level > 0) {
            Some(_) => Ok(self.whole_stack(context.thread, context.lane).await?.innermost),
            None => Ok(None),
        }
    }

    async fn whole_stack(&self, thread: ThreadKey, lane: u32) -> Result<Stack> {
        if let Some(fault) = self.info.orphan().filter(|_| thread == self.info.thread) {
            let site = fault.site.clone().unwrap_or(Frame { level: None, pc: 0, location: Default::default() });
            let frames = Box::pin(self.with_inlined_calls(vec![site], None)).await;
            return Ok(Stack { frames: frames.into(), innermost: None, has_callers: false });
        }
        let ThreadKey::Wave(key) = thread else {
            // A sanitizer's own frames would hide the user's.
            let is_at_finding =
                thread == self.info.thread && matches!(&self.info.reason, StopReason::Fault(fault) if fault.is_finding);
            let read = self.read_stack(FrameContext::innermost(thread, 0), HOST_FRAMES_KEPT, is_at_finding);
            return self.stacks.get((thread, 0), read).await;
        };
        let lanes = self.lanes(key).await?;
        let own = lanes.iter().find(|own| own.index == lane).ok_or_else(|| error!("Lane {lane} has exited"))?;
        // A lane that faulted may wait elsewhere by now, while others run.
        let has_faulted =
            |lane: &Lane| self.info.access_of(thread).is_some_and(|own| own.bad_lane(lane.index).is_some());
        let is_at_stop = thread == self.info.thread
            && (own.state != LaneState::Divergent || lanes.iter().any(|lane| lane.pc == own.pc && has_faulted(lane)));
        let of_lane = |lane| {
            self.stacks.get(
                (thread, lane),
                self.read_stack(FrameContext::innermost(thread, lane), LANE_FRAMES_KEPT, is_at_stop),
            )
        };
        // Lanes with no pc of their own share the wave's stack, and so do lanes at one pc in the kernel itself.
        let is_alike = |other: &&Lane| own.pc.is_none() || (other.pc, other.state) == (own.pc, own.state);
        let stopped = lanes.iter().filter(|other| own.pc.is_some() && other.index == self.info.lane);
        let first = of_lane(stopped.chain(lanes.iter()).find(is_alike).unwrap_or(own).index).await?;
        if own.pc.is_none() || !first.has_callers { Ok(first) } else { of_lane(lane).await }
    }

    async fn read_stack(&self, context: FrameContext, depth: u32, is_at_stop: bool) -> Result<Stack> {
        let frames = self.debugger.frames(context, 0..depth).await?;
        let innermost = frames.first().ok_or_else(|| error!("The debugger gives no stack"))?.location.function.clone();
        let has_callers = frames.iter().any(|frame| frame.pc != frames[0].pc);
        let fault = match &self.info.reason {
            StopReason::Fault(fault) if is_at_stop => Some(fault),
            _ => None,
        };
        let frames = match (context.thread.wave(), fault) {
            (Some(_), _) => Box::pin(self.with_inlined_calls(frames, fault)).await,
            (None, Some(fault)) => show_fault(frames, fault),
            (None, None) => frames,
        };
        let hidden = if self.is_found_there(context.thread, &frames) { built_in_depth(&frames) } else { 0 };
        // What only the line table knows hides none of its caller's variables.
        let hidden = if frames[hidden].level == frames[0].level { 0 } else { hidden };
        Ok(Stack { frames: frames[hidden..].into(), innermost, has_callers })
    }

    /// A part of the focused lane's stack, and the whole stack's depth if that is known.
    pub async fn calls(
        &self,
        thread: ThreadKey,
        wanted: Range<usize>,
    ) -> Result<(Vec<(FrameRef, Frame)>, Option<usize>)> {
        let lane = self.focused_lane(thread).await?;
        let stack = self.stack(thread, lane).await?;
        let hidden = stack[0].level.unwrap_or(0) as usize;
        let is_whole = known_depth(thread, &stack).is_some();
        let frames = if is_whole || wanted.end <= stack.len() {
            stack.iter().take(wanted.end).skip(wanted.start).cloned().collect()
        } else {
            let level = |index: usize| index.saturating_add(hidden).min(i32::MAX as usize) as u32;
            // A start beyond the last frame is an error to gdb.
            self.debugger
                .frames(FrameContext::innermost(thread, 0), level(wanted.start)..level(wanted.end))
                .await
                .unwrap_or_default()
        };
        let calls = (wanted.start..).map(|index| FrameRef { thread, lane, index });
        Ok((calls.zip(frames).collect(), is_whole.then_some(stack.len())))
    }

    /// How many frames the debugger counts in a lane.
    pub async fn depth(&self, context: FrameContext) -> Result<usize> {
        match known_depth(context.thread, &self.stack(context.thread, context.lane).await?) {
            Some(depth) => Ok(depth),
            None => self.debugger.depth(context).await,
        }
    }

    pub async fn top_call(&self, thread: ThreadKey) -> Result<FrameRef> {
        Ok(FrameRef { thread, lane: self.focused_lane(thread).await?, index: 0 })
    }

    /// The same call in another lane, if that lane is in it.
    pub async fn in_lane(&self, call: FrameRef, lane: u32) -> Result<Option<FrameRef>> {
        if lane == call.lane {
            return Ok(Some(call));
        }
        let (ours, theirs) = (self.stack(call.thread, call.lane).await?, self.stack(call.thread, lane).await?);
        Ok(same_call(&ours, call.index, &theirs).map(|index| FrameRef { lane, index, ..call }))
    }

    /// The same call in the lane that has the focus now.
    pub async fn in_focus(&self, call: FrameRef) -> Result<FrameRef> {
        let lane = self.focused_lane(call.thread).await?;
        match self.in_lane(call, lane).await? {
            Some(call) => Ok(call),
            None => fail!("Lane {lane} is not in this call of {}", self.frame(call).await?.location.function_name()),
        }
    }

    pub async fn frame(&self, call: FrameRef) -> Result<Frame> {
        match self.stack(call.thread, call.lane).await?.get(call.index) {
            Some(frame) => Ok(frame.clone()),
            None => self
                .calls(call.thread, call.index..call.index + 1)
                .await?
                .0
                .pop()
                .map(|(_, frame)| frame)
                .ok_or_else(|| error!("That frame is gone")),
        }
    }

    pub async fn context(&self, call: FrameRef) -> Result<FrameContext> {
        let frame = self.frame(call).await?;
        let gone = || {
            if self.info.orphan().is_some() {
                return error!("The {} had ended, so its variables are gone.", self.debugger.words().wave);
            }
            error!(
                "{} has returned since the fault, so its variables are gone. Its caller's are in the next frame.",
                frame.location.function_name()
            )
        };
        self.context_of(call, &frame).await.ok_or_else(gone)
    }

    pub(super) async fn context_of(&self, call: FrameRef, frame: &Frame) -> Option<FrameContext> {
        let context = FrameContext { level: frame.level?, ..FrameContext::innermost(call.thread, call.lane) };
        Some(self.debugger.context_at(context, &frame.location).await)
    }

    /// For what needs a lane but no variables, such as memory and the user's commands.
    pub async fn context_or_caller(&self, call: FrameRef) -> Result<FrameContext> {
        Ok(self
            .context_of(call, &self.frame(call).await?)
            .await
            .unwrap_or(FrameContext::innermost(call.thread, call.lane)))
    }

    pub async fn step_context(&self, thread: ThreadKey) -> Result<FrameContext> {
        Ok(FrameContext::innermost(thread, self.focused_lane(thread).await?))
    }
}
