//! The programs under debuggers, of which an MPI job has one for each debugged rank, and which of them is shown.

use crate::Result;
use crate::launch::Launched;
use crate::model::frame::base_name;
use crate::sources::Sources;
use crate::stop::{FrameRef, Stop};
use crate::target::Target;
use std::cell::{Cell, RefCell};
use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;
use tokio::sync::Notify;

/// Names a target. After a restart it names the same rank's new one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TargetId(usize);

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A frame that the user has chosen.
#[derive(Clone, Copy)]
pub struct SelectedFrame {
    pub target: TargetId,
    pub frame: FrameRef,
}

/// A frame, with the stop that it is read at.
pub struct AtFrame {
    pub target: TargetId,
    pub stop: Rc<Stop>,
    pub frame: FrameRef,
}

/// A file of the debugger's, as it is on this machine.
pub struct SourceFile {
    pub name: String,
    pub path: PathBuf,
    pub exists: bool,
}

#[derive(Default)]
pub struct Targets {
    launched: RefCell<Vec<Rc<Launched>>>,
    sources: RefCell<Rc<Sources>>,
    /// The target whose stop the user sees. With none, the user takes the program for running.
    shown: Cell<Option<TargetId>>,
    changed: Notify,
}

impl Targets {
    pub fn get(&self, id: TargetId) -> Result<Rc<Target>> {
        Ok(self.launched(id).ok_or_else(|| error!("Nothing has been launched"))?.target.clone())
    }

    pub fn stop(&self, id: TargetId) -> Result<Rc<Stop>> {
        self.get(id)?.stop()
    }

    pub fn all(&self) -> Vec<(TargetId, Rc<Target>)> {
        (0..).map(TargetId).zip(self.launched.borrow().iter().map(|launched| launched.target.clone())).collect()
    }

    /// The targets that have not ended.
    pub fn live(&self) -> Vec<(TargetId, Rc<Target>)> {
        self.all().into_iter().filter(|(_, target)| !target.has_ended()).collect()
    }

    /// The target that a request means when it names none.
    pub fn current(&self) -> TargetId {
        self.shown().or_else(|| Some(self.live().first()?.0)).unwrap_or_default()
    }

    pub fn shown(&self) -> Option<TargetId> {
        self.shown.get()
    }

    pub fn rank(&self, id: TargetId) -> Option<u32> {
        Some(self.launched(id)?.rank.as_ref()?.number)
    }

    /// The selected frame, or else the top one of the focus.
    pub async fn at_frame(&self, selected: Option<SelectedFrame>) -> Result<AtFrame> {
        let target = selected.map_or_else(|| self.current(), |selected| selected.target);
        let stop = self.stop(target)?;
        let frame = match selected {
            Some(selected) => selected.frame,
            None => stop.top_call(stop.focus()).await?,
        };
        Ok(AtFrame { target, stop, frame })
    }

    pub fn sources(&self) -> Rc<Sources> {
        self.sources.borrow().clone()
    }

    /// `None` for a relative path, as system libraries have: an editor would open an empty file of that name.
    pub fn source_file(&self, file: &str) -> Option<SourceFile> {
        let resolved = Some(self.sources().for_editor(file)).filter(|resolved| resolved.path.is_absolute())?;
        Some(SourceFile { name: base_name(file).into(), path: resolved.path, exists: resolved.exists })
    }

    pub(super) fn set_sources(&self, sources: Sources) {
        self.sources.replace(Rc::new(sources));
    }

    pub(super) fn add(&self, launched: Rc<Launched>) -> TargetId {
        let mut all = self.launched.borrow_mut();
        all.push(launched);
        TargetId(all.len() - 1)
    }

    pub(super) fn clear(&self) {
        self.launched.take();
    }

    pub(super) fn launched(&self, id: TargetId) -> Option<Rc<Launched>> {
        self.launched.borrow().get(id.0).cloned()
    }

    pub(super) fn all_launched(&self) -> Vec<Rc<Launched>> {
        self.launched.borrow().clone()
    }

    pub(super) fn stopped(&self) -> Vec<(TargetId, Rc<Stop>)> {
        self.all().into_iter().filter_map(|(id, target)| Some((id, target.stop().ok()?))).collect()
    }

    pub(super) fn is_any_running(&self) -> bool {
        self.launched.borrow().iter().any(|launched| launched.target.is_running())
    }

    /// Returns the target that was shown before.
    pub(super) fn show(&self, id: Option<TargetId>) -> Option<TargetId> {
        self.note_change();
        self.shown.replace(id)
    }

    /// Call when a target has stopped, resumed or ended.
    pub(super) fn note_change(&self) {
        self.changed.notify_one();
    }

    /// Waits for a change since the last wait. Only one task may wait.
    pub(super) async fn changed(&self) {
        self.changed.notified().await;
    }
}
