//! The numbers by which the editor names threads, frames and rows. None is ever given twice.

use crate::Result;
use crate::engine::{SelectedFrame, TargetId};
use crate::model::ThreadKey;
use crate::stop::{FrameRef, Stop};
use crate::view::Node;
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Handles {
    thread_ids: RefCell<HashMap<(TargetId, ThreadKey), i64>>,
    threads: RefCell<Vec<(TargetId, ThreadKey)>>,
    last: Cell<i64>,
    lines: RefCell<HashMap<i64, (String, u32)>>,
    stops: RefCell<HashMap<TargetId, StopHandles>>,
}

/// Threads outlive a stop; frames and rows do not.
#[derive(Default)]
struct StopHandles {
    over: CancellationToken,
    frame_ids: HashMap<FrameRef, i64>,
    frames: HashMap<i64, FrameRef>,
    python_frames: HashSet<i64>,
    nodes: HashMap<i64, Rc<dyn Node>>,
}

impl Handles {
    pub fn thread_id(&self, target: TargetId, thread: ThreadKey) -> i64 {
        *self.thread_ids.borrow_mut().entry((target, thread)).or_insert_with(|| {
            let mut threads = self.threads.borrow_mut();
            threads.push((target, thread));
            threads.len() as i64
        })
    }

    pub fn thread(&self, id: i64) -> Result<(TargetId, ThreadKey)> {
        let found = usize::try_from(id).ok().and_then(|id| self.threads.borrow().get(id.checked_sub(1)?).copied());
        found.ok_or_else(|| error!("There is no thread {id}"))
    }

    pub fn frame_id(&self, target: TargetId, stop: &Stop, frame: FrameRef) -> i64 {
        self.add(target, stop, |handles| {
            let id = *handles.frame_ids.entry(frame).or_insert_with(|| self.next_id());
            handles.frames.insert(id, frame);
            id
        })
    }

    /// For commands, it stands for the interpreter's `frame`.
    pub fn python_frame_id(&self, target: TargetId, stop: &Stop, frame: FrameRef) -> i64 {
        let id = self.next_id();
        self.add(target, stop, |handles| (handles.frames.insert(id, frame), handles.python_frames.insert(id)));
        id
    }

    pub fn is_python_frame(&self, id: i64) -> bool {
        self.find(|handles| handles.python_frames.contains(&id).then_some(())).is_some()
    }

    pub fn frame(&self, id: i64) -> Result<SelectedFrame> {
        let found = self.find(|handles| handles.frames.get(&id).copied());
        let (target, frame) = found.ok_or_else(|| error!("Frame {id} is not from this stop"))?;
        Ok(SelectedFrame { target, frame })
    }

    pub fn node_id(&self, target: TargetId, stop: &Stop, node: Rc<dyn Node>) -> i64 {
        let id = self.next_id();
        self.add(target, stop, |handles| handles.nodes.insert(id, node));
        id
    }

    pub fn node(&self, id: i64) -> Result<(TargetId, Rc<dyn Node>)> {
        self.find(|handles| handles.nodes.get(&id).cloned())
            .ok_or_else(|| error!("Variable {id} is not from this stop"))
    }

    /// Ends the frames and rows of a stop that goes on, when the user is shown another moment.
    pub fn forget(&self, target: TargetId) {
        self.stops.borrow_mut().remove(&target);
    }

    pub fn line_id(&self, file: String, line: u32) -> i64 {
        let id = self.next_id();
        self.lines.borrow_mut().insert(id, (file, line));
        id
    }

    pub fn line(&self, id: i64) -> Result<(String, u32)> {
        self.lines.borrow().get(&id).cloned().ok_or_else(|| error!("There is no goto target {id}"))
    }

    fn next_id(&self) -> i64 {
        self.last.set(self.last.get() + 1);
        self.last.get()
    }

    /// A target has only one stop that is not over, so that tells whose handles are kept.
    fn add<T>(&self, target: TargetId, stop: &Stop, add: impl FnOnce(&mut StopHandles) -> T) -> T {
        let fresh = || StopHandles { over: stop.over.clone(), ..StopHandles::default() };
        if stop.over.is_cancelled() {
            return add(&mut fresh());
        }
        let mut stops = self.stops.borrow_mut();
        let handles = stops.entry(target).or_insert_with(fresh);
        if handles.over.is_cancelled() {
            *handles = fresh();
        }
        add(handles)
    }

    fn find<T>(&self, get: impl Fn(&StopHandles) -> Option<T>) -> Option<(TargetId, T)> {
        let stops = self.stops.borrow();
        let mut current = stops.iter().filter(|(_, handles)| !handles.over.is_cancelled());
        current.find_map(|(target, handles)| Some((*target, get(handles)?)))
    }
}
