//! The values that were drawn at this stop and at the one before.

use crate::model::WaveKey;
use crate::stop::Stop;
use std::collections::HashMap;
use std::rc::{Rc, Weak};

/// One value in one call of one wave.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub wave: WaveKey,
    /// Empty for a register.
    pub call: String,
    pub name: String,
}

/// By lane.
pub type Values = HashMap<u32, String>;

#[derive(Default)]
pub struct History {
    stop: Weak<Stop>,
    now: HashMap<Key, Values>,
    before: HashMap<Key, Values>,
}

impl History {
    /// Must hear of stops at which no value is drawn too, or older values would pass for the last stop's.
    pub fn arrive_at(&mut self, stop: &Rc<Stop>) {
        if self.stop.as_ptr() != Rc::as_ptr(stop) {
            *self = Self { stop: Rc::downgrade(stop), before: std::mem::take(&mut self.now), now: HashMap::new() };
        }
    }

    /// Notes the present values, and gives those of the last stop.
    pub fn exchange(&mut self, key: Key, values: Values) -> Values {
        let before = self.before.get(&key).cloned().unwrap_or_default();
        self.now.insert(key, values);
        before
    }
}
