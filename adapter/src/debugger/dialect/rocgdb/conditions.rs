//! Conditions that single out waves.

use super::{RocGdb, screen};
use crate::debugger::Debugger;
use crate::debugger::dialect::gpu::{Conditions, Screen, Waves};
use crate::model::{Expr, ThreadKey, Wave};
use async_trait::async_trait;

impl RocGdb {
    pub(super) async fn probe_builtins(&self, debugger: &Debugger, wave: &Wave) -> bool {
        let has_them = debugger.read_number(wave.context(), "threadIdx.x + blockIdx.x + blockDim.x").await.is_ok();
        self.has_builtins.set(Some(has_them || self.knows_coordinates()));
        has_them
    }

    /// A screen that is wrong would hide hits, so both kinds must first tell a known lane from others.
    async fn probe_screens(&self, debugger: &Debugger, wave: &Wave) -> Option<bool> {
        let (lanes, dispatch) = tokio::try_join!(self.lanes(debugger, wave), self.dispatch(debugger, wave)).ok()?;
        let (group, own) = (wave.group?, lanes.iter().find(|lane| lane.index == wave.known_lane)?.local_id?);
        let equal =
            |offset| Screen::Equal { group: group.0.map(Some), local_id: own.0.map(|axis| Some(axis + offset)) };
        let x = dispatch?.global_id(group, own).0[0];
        let cases = [(equal(0), 1), (equal(1), 0), (Screen::GlobalX(x), 1), (Screen::GlobalX(1 << 42), 0)];
        for (case, answer) in cases {
            if debugger.read_number(wave.context(), Expr::c(&screen::condition(case)?)).await != Ok(answer) {
                return Some(false);
            }
        }
        Some(true)
    }
}

#[async_trait(?Send)]
impl Conditions for RocGdb {
    fn knows_coordinates(&self) -> bool {
        self.has_builtins.get() == Some(true)
    }

    /// The built-ins belong to the HIP language, so a kernel of OpenMP or OpenCL lacks them in every release.
    fn coordinates_depend_on_frame(&self) -> bool {
        true
    }

    async fn try_coordinates(&self, debugger: &Debugger, wave: &Wave) -> bool {
        let has_builtins = self.probe_builtins(debugger, wave).await;
        if !has_builtins && self.can_screen.get().is_none() {
            self.can_screen.set(self.probe_screens(debugger, wave).await);
        }
        has_builtins
    }

    fn screen(&self, screen: Screen) -> Option<String> {
        screen::condition(screen).filter(|_| self.can_screen.get() == Some(true))
    }

    fn wave_condition(&self, waves: &[Wave]) -> Option<String> {
        let terms = waves.iter().map(|wave| Some(format!("$_gthread == {}", ThreadKey::Wave(wave.key).number()?)));
        Some(terms.collect::<Option<Vec<_>>>()?.join(" || "))
    }

    fn step_guard(&self, wave: &Wave) -> Option<String> {
        let own = self.wave_condition(std::slice::from_ref(wave))?;
        // Host threads keep their breakpoints. They have no wave id, but nor has a wave with unknown coordinates.
        Some(if wave.group.is_some() { format!("{own} || $_isvoid($_wave_id)") } else { own })
    }
}
