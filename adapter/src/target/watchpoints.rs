//! Data breakpoints that the hardware refuses, or reports late.

use super::{Notification, Status, Target};
use crate::debugger::BreakpointSpec;
use crate::debugger::dialect::Precision;
use crate::model::StopInfo;

impl Target {
    /// Call when a resume has failed. One that was taken before the program used the GPU can be refused after.
    pub(super) async fn drop_refused_watchpoints(&self) {
        while let Some(any) = self.watchpoint_numbers().pop()
            && let Some(refused) = self.debugger.refused_watchpoint(any).await
            && let Some((wanted, ())) = self.numbered(refused, |_| ())
            && let BreakpointSpec::Data { access, .. } = wanted.spec
        {
            let why = self.debugger.explain_refused_watchpoint(access);
            self.remove_breakpoint(wanted.id);
            self.say(format!("The program could not go on with a data breakpoint, which is now off. {why}."));
            self.notify(Notification::Breakpoint(wanted.id, Status::Failed(why)));
        }
    }

    pub(super) fn has_room_for_watchpoint(&self) -> bool {
        let limit = self.debugger.gpu().ok().and_then(|gpu| gpu.capabilities().max_watchpoints);
        limit.is_none_or(|limit| self.watchpoint_numbers().len() < limit)
    }

    fn watchpoint_numbers(&self) -> Vec<u32> {
        let all = self.breakpoints.borrow();
        let watchpoints = all.values().filter(|bound| matches!(bound.wanted.spec, BreakpointSpec::Data { .. }));
        watchpoints.map(|bound| bound.binding.number).collect()
    }

    /// Says how far a wave's stop at a data breakpoint can be trusted.
    pub(super) async fn qualify_change(&self, info: &mut StopInfo) {
        let (Ok(gpu), Some(_)) = (self.debugger.gpu(), &info.wave) else { return };
        let mut text =
            info.change.take().unwrap_or("was written".into()) + ". The hardware does not say which lane wrote";
        if gpu.precision(&self.debugger).await != Precision::Exact {
            text += &format!(". The line is approximate: the {} ran on before it stopped", self.debugger.words().wave);
            text.extend(
                self.debugger.exact_stop_advice().await.map(|advice| format!(". {}", advice.trim_end_matches('.'))),
            );
        }
        info.change = Some(text);
    }
}
