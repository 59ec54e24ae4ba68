//! Tells a debugger that hangs from one that is busy.

use super::process::GroupId;
use std::time::Duration;

/// Silence from a debugger that does no work either.
const IDLE_LIMIT: Duration = Duration::from_secs(10);
/// Silence from one that works, at a command that should be quick.
const BUSY_LIMIT: Duration = Duration::from_secs(300);
/// Silence from one on another machine, where its work cannot be seen.
const FAR_LIMIT: Duration = Duration::from_secs(60);
pub(super) const INTERVAL: Duration = Duration::from_secs(1);

/// How long a command may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pace {
    #[default]
    Quick,
    /// As long as the debugger works at it.
    Laborious,
    /// It may call a function in the program, and is interrupted if that does not return.
    Interruptible,
    /// It may wait for the program or the network, for any time.
    Waiting,
}

/// What the processes of a session are doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Activity {
    /// Grows with processor time and with input.
    work: u64,
    wants_processor_or_disk: bool,
    is_suspended: bool,
}

impl Activity {
    /// The whole session counts, since the debugger may be behind a script, or wait for a disassembler.
    pub(super) fn of(session: GroupId) -> Self {
        let (mut total, session) = (Self::default(), session.0.to_string());
        for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            let read = |name| std::fs::read_to_string(process.path().join(name)).unwrap_or_default();
            let stat = read("stat");
            let fields: Vec<_> = stat.rsplit(')').next().unwrap_or("").split_whitespace().collect();
            if fields.get(3) == Some(&session.as_str()) {
                let io = read("io");
                let counters = fields.iter().copied().skip(11).take(4).chain(io.split_whitespace().nth(1));
                total.work += counters.flat_map(str::parse::<u64>).sum::<u64>();
                total.wants_processor_or_disk |= matches!(fields[0], "R" | "D");
                total.is_suspended |= fields[0] == "T";
            }
        }
        total
    }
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
            return (matches!(pace, Pace::Quick | Pace::Interruptible) && self.length >= FAR_LIMIT)
                .then_some(self.length);
        };
        let is_excused = activity.work != self.work
            || activity.wants_processor_or_disk
            || (pace == Pace::Waiting && !activity.is_suspended);
        self.work = activity.work;
        self.idle = if is_excused { Duration::ZERO } else { self.idle + INTERVAL };
        (self.idle >= IDLE_LIMIT || (pace == Pace::Quick && self.length >= BUSY_LIMIT)).then_some(self.length)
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
    fn each_pace_has_its_own_patience() {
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
