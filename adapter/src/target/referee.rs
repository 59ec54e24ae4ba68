//! Breakpoints that are the adapter's own, and those who decide what their hits mean.

use super::{Breakpoint, BreakpointId, Condition, Notification, Target};
use crate::Result;
use crate::debugger::BreakpointSpec;
use crate::model::StopInfo;
use crate::stop::Stop;
use async_trait::async_trait;
use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

#[async_trait(?Send)]
pub trait Referee {
    /// What to show in place of a breakpoint's hit. It sees every hit, as gdb names only one breakpoint of an address.
    async fn review(&self, target: &Target, stop: &Stop) -> Result<Option<StopInfo>>;

    fn program_exited(&self, _target: &Target) {}
}

#[derive(Default)]
pub(super) struct Referees {
    all: RefCell<Vec<Rc<dyn Referee>>>,
    last_id: Cell<BreakpointId>,
}

/// The user's ids count up from 1, and these down from -1.
pub(super) fn is_own(id: BreakpointId) -> bool {
    id < 0
}

impl Target {
    pub fn appoint(&self, referee: Rc<dyn Referee>) {
        self.referees.all.borrow_mut().push(referee);
    }

    /// A breakpoint that stops only if a referee says so. The program must not be running.
    pub async fn add_own_breakpoint(
        &self,
        spec: BreakpointSpec,
        source: Option<PathBuf>,
        condition: Option<String>,
    ) -> Result<BreakpointId> {
        let id = self.referees.last_id.get() - 1;
        self.referees.last_id.set(id);
        let condition = condition.map(Condition::Expression);
        let wanted = Breakpoint { id, spec, source, condition, hit_count: None, log: None };
        // Its status may be a failure for now: nvcc gives a device function a host stub, where a GPU's condition is bad.
        self.insert_breakpoint(&wanted).await.map(|_| id)
    }

    /// For output that a referee has taken from the program's terminal.
    pub fn relay_output(&self, text: String) {
        if !text.is_empty() {
            self.notify(Notification::ProgramOutput(text));
        }
    }

    /// Whether the stop is to be shown, given whether its breakpoint accepted it.
    pub(super) async fn consult_referees(&self, stop: &mut Stop, is_accepted: bool) -> Result<bool> {
        let referees = self.referees.all.borrow().clone();
        for referee in referees {
            if let Some(info) = referee.review(self, stop).await? {
                *stop = self.new_stop(info);
                return Ok(true);
            }
        }
        Ok(is_accepted && stop.breakpoint.take_if(|id| is_own(*id)).is_none())
    }

    pub(super) fn dismiss_referees(&self) {
        self.referees.all.take().iter().for_each(|referee| referee.program_exited(self));
    }
}
