//! `find`: tests a condition in every lane of the GPU.

mod tally;

pub use tally::{Found, Tally};

use crate::lanes::grid::Condition;
use crate::lanes::{self, ValueRequest};
use crate::model::{Expr, FrameContext, Language, Radix, Value, Variable, Wave};
use crate::stop::Stop;
use crate::{Error, Result};
use futures_util::{StreamExt, stream};
use std::rc::Rc;

/// Enough to keep the debugger busy. It must work off what was sent before it can resume.
const WAVES_AT_ONCE: usize = 4;
/// Other requests get their turn this often, even if the debugger is never waited for.
const WAVES_PER_TURN: usize = 128;
/// Before a snapshot is taken for a first match, this share of its cost is spent on the first waves.
const TRIAL_SHARE: usize = 16;
/// Lane by lane, so many take ten seconds.
const MANY_WAVES: usize = 400;
const TERMS_SHOWN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// Up to the first wave that has a match.
    First,
    All,
}

/// Is told how many waves are done, and of how many.
pub type Progress<'a> = &'a dyn Fn(usize, usize);

/// The debugger has itself evaluated the condition in every lane of [`Tally::found`].
pub async fn run(stop: &Stop, condition: &str, extent: Extent, progress: Progress<'_>) -> Result<Tally> {
    stop.debugger.gpu()?;
    let all = stop.resident_waves().await?;
    let mut waves: Vec<_> = all.iter().collect();
    let parsed = Expr::parse(condition, language(stop, &all).await);
    if let Some(open) = parsed.unclosed() {
        fail!("`{open}` has no `)`");
    }
    if parsed.has_effects() {
        fail!("A search cannot assign, or call a function other than isnan, isinf, isfinite, abs and fabs");
    }
    waves.sort_by_key(|wave| wave.grid_order());
    let mut may_use_bulk = true;
    loop {
        let condition = Condition::new(stop, condition, may_use_bulk);
        match Box::pin(Search { stop, condition: &condition, waves: &waves, extent, progress }.run()).await? {
            Ending::Complete(tally) => return Ok(tally),
            Ending::Stale => {}
            Ending::Denied if may_use_bulk => may_use_bulk = false,
            Ending::Denied => fail!("The debugger gives different answers for one lane"),
        }
    }
}

async fn language(stop: &Stop, waves: &[Wave]) -> Language {
    let is_fortran = |wave: &Wave| wave.location.file.as_deref().and_then(Language::of_file) == Some(Language::Fortran);
    match waves {
        // All may be inside a library, as they are at a barrier.
        [first, ..] if waves.iter().any(is_fortran) || is_fortran(&stop.on_users_line(first).await) => {
            Language::Fortran
        }
        _ => Language::C,
    }
}

enum Ending {
    Complete(Tally),
    /// The debugger denies a match.
    Denied,
    /// A value was set meanwhile.
    Stale,
}

struct Search<'a> {
    stop: &'a Stop,
    condition: &'a Condition<'a>,
    waves: &'a [&'a Wave],
    extent: Extent,
    progress: Progress<'a>,
}

impl Search<'_> {
    async fn run(&self) -> Result<Ending> {
        let snapshots = self.stop.debugger.snapshots();
        // An early match needs no snapshot.
        let tried = snapshots.filter(|snapshots| self.extent == Extent::First && snapshots.current().is_none());
        let tried = tried.map_or(0, |snapshots| snapshots.cost(self.waves.len()) / TRIAL_SHARE);
        let (early, rest) = self.waves.split_at(tried.min(self.waves.len()));
        let mut tally = match self.test(early, Tally::default()).await? {
            Ending::Complete(tally) if tally.matches == 0 => tally,
            ending => return Ok(ending),
        };
        tally.why_slow = self.prepare(rest.len()).await?;
        let ending = self.test(rest, tally).await?;
        snapshots.inspect(|snapshots| snapshots.keep());
        Ok(ending)
    }

    /// Gives the reason why a snapshot that would have paid could not be taken.
    async fn prepare(&self, waves: usize) -> Result<Option<String>> {
        let (words, is_long) = (self.stop.debugger.words(), waves >= MANY_WAVES);
        let why = match self.condition.prepare(waves).await {
            Ok(()) => return Ok(None),
            Err(cause @ (Error::Gone(_) | Error::Cancelled)) => return Err(cause),
            Err(why) => format!("No snapshot of the GPU could be taken, as {why}."),
        };
        if is_long {
            self.stop.advise_once(&format!(
                "{why} The search goes lane by lane, which can take minutes; a step or another search ends it. \
                 Begin the condition with `blockIdx.x == N &&` to read only one {}.",
                words.group
            ));
        }
        Ok(Some(why))
    }

    async fn test(&self, waves: &[&Wave], mut tally: Tally) -> Result<Ending> {
        let condition = self.condition;
        let mut results =
            stream::iter(waves).map(|&wave| async move { (wave, condition.test(wave).await) }).buffered(WAVES_AT_ONCE);
        while let Some((wave, result)) = results.next().await {
            let is_denied = match &result {
                Ok(lanes) => tally.has_room() && !condition.is_confirmed(wave, lanes).await?,
                Err(_) => false,
            };
            match result {
                _ if condition.is_stale() => return Ok(Ending::Stale),
                _ if is_denied => return Ok(Ending::Denied),
                Ok(lanes) => tally.add(wave, lanes),
                Err(cause @ (Error::Gone(_) | Error::Cancelled)) => return Err(cause),
                Err(cause) => tally.add_unread(wave, cause.to_string()),
            }
            if self.extent == Extent::First && tally.matches > 0 {
                break;
            }
            (self.progress)(tally.waves, self.waves.len());
            if tally.waves.is_multiple_of(WAVES_PER_TURN) {
                tokio::task::yield_now().await;
            }
        }
        Ok(Ending::Complete(tally))
    }
}

/// The first few variables and members that a condition reads, with their values in a lane that has matched.
pub async fn values(stop: &Stop, context: FrameContext, condition: &str) -> Vec<(String, Value)> {
    let condition = Expr::parse(condition, context.language);
    let names: Vec<_> = condition.terms().into_iter().take(TERMS_SHOWN).collect();
    let request = |term: &&Expr| {
        ValueRequest::of(
            stop,
            &Variable::new(String::new(), Rc::default(), None, Some((*term).clone())),
            Radix::Natural,
        )
    };
    let readings = lanes::read(stop, context, &names.iter().map(request).collect::<Vec<_>>()).await.unwrap_or_default();
    let named =
        names.iter().zip(readings).filter_map(|(term, reading)| Some((term.print(context.language), reading?.ok()?)));
    // An enumerator's value is its name.
    named.filter(|(name, value)| *name != value.text).collect()
}
