//! A host thread's stack with Python's frames in the place of the interpreter's.

use crate::launch::Launched;
use crate::model::{Frame, ThreadKey};
use crate::python;
use crate::stop::{FrameRef, Stop};
use std::ops::Range;

const MAX_FRAMES: usize = 1000;

pub struct MixedStack {
    /// A frame of Python's has the reference and the pc of the interpreter's innermost.
    pub frames: Vec<(FrameRef, Frame)>,
    /// Which of them are Python's.
    pub python: Range<usize>,
}

fn is_interpreters(frame: &Frame) -> bool {
    frame.location.function_name().starts_with("_PyEval_EvalFrameDefault")
}

/// `None` unless the thread runs Python, and that can be read.
pub async fn stack(launched: &Launched, stop: &Stop, thread: ThreadKey) -> Option<MixedStack> {
    let ThreadKey::Host(number) = thread else { return None };
    let pid = launched.local_pid()?;
    if !stop.stack(thread, 0).await.ok()?.iter().any(is_interpreters) {
        return None;
    }
    let id = stop.debugger.system_thread_id(number).await?;
    let threads = python::threads(pid).await.inspect_err(|why| stop.advise_once(&why.to_string())).ok()?;
    let is_own = |own: &python::Thread| own.system_id.map_or(own.is_main && id == pid, |own| own == u64::from(id));
    let own = threads.into_iter().find(is_own).filter(|own| !own.frames.is_empty())?;
    let (mut frames, _) = stop.calls(thread, 0..MAX_FRAMES).await.ok()?;
    let first = frames.iter().position(|(_, frame)| is_interpreters(frame))?;
    let last = frames.iter().rposition(|(_, frame)| is_interpreters(frame))?;
    let (call, interpreter) = frames[first].clone();
    let shown = |frame: &python::Frame| (call, Frame { location: frame.location(), ..interpreter.clone() });
    frames.splice(first..=last, own.frames.iter().map(shown));
    Some(MixedStack { frames, python: first..first + own.frames.len() })
}
