//! Conditions that single out waves.

use super::RocGdb;
use crate::debugger::dialect::gpu::Conditions;
use crate::model::{ThreadKey, Wave};

impl Conditions for RocGdb {
    fn knows_coordinates(&self) -> bool {
        self.has_builtins.get() == Some(true)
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
