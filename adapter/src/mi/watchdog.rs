//! Tells a debugger that hangs from one that is busy.

use crate::os::process::Activity;
use std::time::Duration;

/// Silence from a debugger that does no work either.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);
/// Silence from one that works, at a command that should be quick.
const BUSY_TIMEOUT: Duration = Duration::from_secs(300);
/// Silence from one on another machine, where its work cannot be seen.
const REMOTE_TIMEOUT: Duration = Duration::from_secs(60);
pub(super) const INTERVAL: Duration = Duration::from_secs(1);

/// How long a command may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pace {
    #[default]
    Quick,
    /// As long as the debugger works at it.
    Laborious,
    /// The command may call a function in the program, and is interrupted if that does not return.
    Interruptible,
    /// The command may wait for the program or the network, for any time.
    Waiting,
}

/// One stretch of silence. Time is counted in looks, so that a laptop's sleep is no part of it.
#[derive(Default)]
pub(super) struct Silence {
    length: Duration,
    idle: Duration,
    work: u64,
}

impl Silence {
    /// Called every [`INTERVAL`]. Gives the length of the silence once that means a hang.
    pub(super) fn look(&mut self, pace: Pace, activity: Option<Activity>) -> Option<Duration> {
        self.length += INTERVAL;
        let Some(activity) = activity else {
            return (matches!(pace, Pace::Quick | Pace::Interruptible) && self.length >= REMOTE_TIMEOUT)
                .then_some(self.length);
        };
        let is_excused = activity.work != self.work
            || activity.wants_processor_or_disk
            || (pace == Pace::Waiting && !activity.is_suspended);
        self.work = activity.work;
        self.idle = if is_excused { Duration::ZERO } else { self.idle + INTERVAL };
        (self.idle >= IDLE_TIMEOUT || (pace == Pace::Quick && self.length >= BUSY_TIMEOUT)).then_some(self.length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds_until_hung(pace: Pace, activity: impl Fn(u64) -> Option<Activity>) -> Option<u64> {
        let mut silence = Silence::default();
        (1..10_000).find_map(|second| silence.look(pace, activity(second))).map(|length| length.as_secs())
    }

    #[test]
    fn each_pace_has_its_own_timeout() {
        let idle = |_| Some(Activity::default());
        let busy = |work| Some(Activity { work, ..Activity::default() });
        let suspended = |_| Some(Activity { is_suspended: true, ..Activity::default() });
        let paces = [Pace::Quick, Pace::Laborious, Pace::Waiting];
        assert_eq!(paces.map(|pace| seconds_until_hung(pace, idle)), [Some(10), Some(10), None]);
        assert_eq!(paces.map(|pace| seconds_until_hung(pace, busy)), [Some(300), None, None]);
        assert_eq!(paces.map(|pace| seconds_until_hung(pace, suspended)), [Some(10); 3]);
        assert_eq!(paces.map(|pace| seconds_until_hung(pace, |_| None)), [Some(60), None, None]);
    }
}
