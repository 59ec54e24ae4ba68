//! The numbers by which the editor names threads, frames and rows. None is ever given twice.

use crate::Result;
use crate::model::ThreadKey;
use crate::stop::FrameRef;
use crate::view::Node;
use std::collections::HashMap;
use std::rc::Rc;

pub type TargetIndex = usize;

#[derive(Default)]
pub struct Handles {
    thread_ids: HashMap<(TargetIndex, ThreadKey), i64>,
    threads: Vec<(TargetIndex, ThreadKey)>,
    last: i64,
    lines: HashMap<i64, (String, u32)>,
    frame_ids: HashMap<(TargetIndex, FrameRef), i64>,
    frames: HashMap<i64, (TargetIndex, FrameRef)>,
    nodes: HashMap<i64, (TargetIndex, Rc<dyn Node>)>,
}

impl Handles {
    pub fn thread_id(&mut self, target: TargetIndex, thread: ThreadKey) -> i64 {
        *self.thread_ids.entry((target, thread)).or_insert_with(|| {
            self.threads.push((target, thread));
            self.threads.len() as i64
        })
    }

    pub fn thread(&self, id: i64) -> Result<(TargetIndex, ThreadKey)> {
        let found = usize::try_from(id).ok().and_then(|id| self.threads.get(id.checked_sub(1)?));
        found.copied().ok_or_else(|| error!("There is no thread {id}"))
    }

    pub fn frame_id(&mut self, target: TargetIndex, call: FrameRef) -> i64 {
        *self.frame_ids.entry((target, call)).or_insert_with(|| {
            self.last += 1;
            self.frames.insert(self.last, (target, call));
            self.last
        })
    }

    pub fn frame(&self, id: i64) -> Result<(TargetIndex, FrameRef)> {
        self.frames.get(&id).copied().ok_or_else(|| error!("Frame {id} is not from this stop"))
    }

    pub fn node_id(&mut self, target: TargetIndex, node: Rc<dyn Node>) -> i64 {
        self.last += 1;
        self.nodes.insert(self.last, (target, node));
        self.last
    }

    pub fn node(&self, id: i64) -> Result<(TargetIndex, Rc<dyn Node>)> {
        self.nodes.get(&id).cloned().ok_or_else(|| error!("Variable {id} is not from this stop"))
    }

    pub fn line_id(&mut self, file: String, line: u32) -> i64 {
        self.last += 1;
        self.lines.insert(self.last, (file, line));
        self.last
    }

    pub fn line(&self, id: i64) -> Result<(String, u32)> {
        self.lines.get(&id).cloned().ok_or_else(|| error!("There is no goto target {id}"))
    }

    /// Threads outlive a stop; frames and rows do not.
    pub fn forget_stop(&mut self, target: TargetIndex) {
        self.frame_ids.retain(|(owner, _), _| *owner != target);
        self.frames.retain(|_, (owner, _)| *owner != target);
        self.nodes.retain(|_, (owner, _)| *owner != target);
    }
}
