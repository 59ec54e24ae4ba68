//! A debugging session with no protocol: the launch, the breakpoints, the targets, and which stop the user sees.
//!
//! A [`Front`] drives the engine and hears its [`Event`]s. Whoever changes something holds the engine's turn. Events
//! about stops wait for the turn too, so a front can answer a step before it tells of the stop that follows.

mod breakpoints;
mod console;
mod evaluate;
mod execution;
mod external_check;
mod front;
mod inspect;
mod job;
mod launcher;
mod lifecycle;
mod log_browser;
mod no_debug;
mod python_frames;
mod ranks;
mod recording;
mod relay;
mod stops;
pub mod supervisor;
mod targets;
mod until;

pub use breakpoints::{BreakpointKind, BreakpointSet, BreakpointState, BreakpointTable, Place, UserBreakpoint};
pub use console::{Change, ConsoleOutcome};
pub use evaluate::{Purpose, ValueStyle};
pub use front::{Check, Event, Front, MessageKind, Process, Streams};
pub use inspect::StackPage;
pub use lifecycle::Lifecycle;
pub use log_browser::{Direction, LogBrowser, LogPosition};
pub use relay::about;
pub use stops::{Cause, StopReport};
pub use targets::{AtFrame, SelectedFrame, SourceFile, TargetId, Targets};
pub use until::Walking;

use front::Outlet;
use std::cell::RefCell;
use std::rc::Rc;
use stops::Reporter;
use tokio::sync::MutexGuard;
use tokio_util::sync::CancellationToken;

pub struct Engine {
    pub lifecycle: Rc<Lifecycle>,
    pub targets: Rc<Targets>,
    pub breakpoints: Rc<BreakpointTable>,
    outlet: Rc<Outlet>,
    reporter: Rc<Reporter>,
    /// Cancelling this ends the search that is under way.
    search: RefCell<CancellationToken>,
    /// Each is cancelled to end a walk, and when that has ended.
    walks: RefCell<Vec<CancellationToken>>,
    recordings: RefCell<recording::Recordings>,
}

/// The parts of the engine that its background tasks work with.
#[derive(Clone)]
struct Parts {
    outlet: Rc<Outlet>,
    targets: Rc<Targets>,
    breakpoints: Rc<BreakpointTable>,
    reporter: Rc<Reporter>,
}

impl Engine {
    pub fn new(front: Rc<dyn Front>) -> Self {
        let (outlet, targets) = (Rc::new(Outlet::new(front)), Rc::new(Targets::default()));
        let breakpoints = Rc::new(BreakpointTable::new(outlet.clone(), targets.clone()));
        let reporter = Rc::new(Reporter::new(outlet.clone(), targets.clone(), breakpoints.clone()));
        let parts = Parts {
            outlet: outlet.clone(),
            targets: targets.clone(),
            breakpoints: breakpoints.clone(),
            reporter: reporter.clone(),
        };
        let lifecycle = Rc::new(Lifecycle::new(parts));
        let (search, walks, recordings) = Default::default();
        Self { lifecycle, targets, breakpoints, outlet, reporter, search, walks, recordings }
    }

    /// Waits for the right to change something. It is given in the order asked.
    pub async fn turn(&self) -> MutexGuard<'_, ()> {
        self.outlet.turn().await
    }
}
