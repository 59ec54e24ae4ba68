//! How far the testing of a slow condition has come.

use super::Condition;
use crate::model::frame::base_name;
use crate::model::{Filter, StopInfo, Wave};
use crate::search;
use crate::stop::Stop;
use crate::target::{Breakpoint, Motion, Run, Target};
use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;
use std::time::{Duration, Instant};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

/// The least time between two reports, and before the first.
const INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_INTERVAL: Duration = Duration::from_secs(10);
/// Stopping a full GPU is slow. The program runs this many times as long as a look at it has taken.
const RUN_PER_LOOK: u32 = 10;
/// With no hit for this long, the program is busy with something else.
const LULL: Duration = Duration::from_secs(4);

#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    pub title: String,
    pub message: String,
    /// `None` on the host, where the end is not known.
    pub percentage: Option<usize>,
}

/// The hits of one run that a condition has declined.
#[derive(Default)]
pub struct Meter {
    is_watched: Cell<bool>,
    declined: Notify,
    /// Of the last report, or else of the first hit since a lull.
    last_report: Cell<Option<Instant>>,
    /// A dispatch, and its last workgroup that has had a hit. Workgroups start in order, but some lag behind.
    furthest: Cell<Option<(u64, u64)>>,
}

impl Target {
    /// `None` while no condition is slow.
    pub fn progress(&self) -> watch::Receiver<Option<Progress>> {
        self.testing.progress.subscribe()
    }

    pub(in crate::target) fn end_progress(&self) {
        self.testing.progress.send_if_modified(|shown| shown.take().is_some());
    }

    /// Sees to it that the debugger reports a hit now and then, also of a condition that it tests itself.
    pub(in crate::target) fn watch_conditions(self: &Rc<Self>, run: &Rc<Run>) {
        let has_gates = self.breakpoints.borrow().values().any(|bound| bound.gate.is_some());
        if !has_gates || !matches!(run.motion, Motion::Free(_)) || run.meter.is_watched.replace(true) {
            return;
        }
        let (target, same_run) = (self.clone(), run.clone());
        run.spawn(async move {
            let (meter, mut interval) = (&same_run.meter, INTERVAL);
            loop {
                sleep(interval).await;
                target.want_next_hit(None);
                let (asked, mut declined) = (Instant::now(), pin!(meter.declined.notified()));
                target.debugger.catch_up().await;
                // While the debugger has the program stopped, a hit is being judged.
                while timeout(LULL, &mut declined).await.is_err() {
                    if !target.debugger.has_reported_stop() {
                        meter.last_report.take();
                        target.end_progress();
                        break;
                    }
                }
                interval = match target.testing.progress.borrow().is_some() {
                    true => (RUN_PER_LOOK * asked.elapsed()).clamp(INTERVAL, LONGEST_INTERVAL),
                    false => INTERVAL,
                };
            }
        });
    }

    /// Takes note of a hit that has been declined. If `is_slow`, there will be no other for a while.
    pub(in crate::target) async fn note_progress(&self, stop: &Stop, hit: &StopInfo, of: &Breakpoint, is_slow: bool) {
        let Some(run) = self.current_run().filter(|run| run.meter.is_watched()) else { return };
        let (meter, Some(condition)) = (&run.meter, &of.condition) else { return };
        meter.declined.notify_waiters();
        let place = match &hit.wave {
            Some(wave) => meter.place_in_grid(stop, wave).await,
            None => None,
        };
        let last_report = meter.last_report.get().unwrap_or_else(Instant::now);
        let is_due = is_slow || last_report.elapsed() >= INTERVAL;
        meter.last_report.set(Some(if is_due { Instant::now() } else { last_report }));
        if is_due && let Some(progress) = Box::pin(describe(stop, hit, condition, place)).await {
            self.testing.progress.send_replace(Some(progress));
        }
    }
}

impl Meter {
    pub fn is_watched(&self) -> bool {
        self.is_watched.get()
    }

    /// How many workgroups come before the furthest, and how many there are.
    async fn place_in_grid(&self, stop: &Stop, wave: &Wave) -> Option<(u64, u64)> {
        let dispatch = stop.dispatch_of(wave).await.ok()??;
        let before = self.furthest.get().filter(|(id, _)| *id == dispatch.id).map_or(0, |(_, group)| group);
        let furthest = wave.group?.flatten(dispatch.grid).max(before);
        self.furthest.set(Some((dispatch.id, furthest)));
        Some((furthest, dispatch.grid.0.into_iter().fold(1, u64::saturating_mul)))
    }
}

async fn describe(stop: &Stop, hit: &StopInfo, condition: &Condition, place: Option<(u64, u64)>) -> Option<Progress> {
    let words = stop.debugger.words();
    hit.wave.iter().for_each(|wave| stop.pin_wave(wave));
    let (text, values) = match condition {
        Condition::Internal(_) => return None,
        Condition::Expression(text) => (text.clone(), search::values(stop, hit.context(), text).await),
        Condition::Filter(Filter::Item(item)) => (format!("{} {item}", words.item), Vec::new()),
        Condition::Filter(Filter::Group(group)) => (format!("{} {group}", words.group), Vec::new()),
    };
    let groups = place.map(|(done, all)| format!("{} {done} of {all}", words.group));
    let values = values.iter().map(|(name, value)| format!("{name} = {}", value.text));
    let location = stop.stack(hit.thread, hit.lane).await.ok()?.first()?.location.clone();
    let line = location.file.zip(location.line).map(|(file, line)| format!(" at {}:{line}", base_name(&file)));
    Some(Progress {
        title: format!("Testing `{text}`{}", line.unwrap_or_default()),
        message: groups.into_iter().chain(values).collect::<Vec<_>>().join(", "),
        percentage: place.map(|(done, all)| (100 * u128::from(done) / u128::from(all.max(1))).min(100) as usize),
    })
}
