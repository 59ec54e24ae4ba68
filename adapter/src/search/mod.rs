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
    let all = stop.all_waves().await?;
    let mut waves: Vec<_> = all.iter().collect();
    let is_fortran =
        |wave: &&Wave| wave.location.file.as_deref().and_then(Language::of_file) == Some(Language::Fortran);
    let parsed = Expr::parse(condition, if waves.iter().any(is_fortran) { Language::Fortran } else { Language::C });
    if let Some(open) = parsed.unclosed() {
        fail!("`{open}` has no `)`");
    }
    if parsed.has_effects() {
        fail!("A search cannot assign, or call a function other than isnan, isinf, isfinite, abs and fabs");
    }
    waves.sort_by_key(|wave| wave.grid_order());
    for may_use_bulk in [true, false] {
        let condition = Condition::new(stop, condition, may_use_bulk);
        if let Some(tally) = Box::pin(search(&condition, &waves, extent, progress)).await? {
            return Ok(tally);
        }
    }
    fail!("The debugger gives different answers for one lane")
}

/// `None` if the debugger denies a match.
async fn search(
    condition: &Condition<'_>,
    waves: &[&Wave],
    extent: Extent,
    progress: Progress<'_>,
) -> Result<Option<Tally>> {
    let mut tally = Tally::default();
    let mut results =
        stream::iter(waves).map(|&wave| async move { (wave, condition.test(wave).await) }).buffered(WAVES_AT_ONCE);
    while let Some((wave, result)) = results.next().await {
        match result {
            Ok(lanes) if tally.has_room() && !condition.is_confirmed(wave, &lanes).await? => return Ok(None),
            Ok(lanes) => tally.add(wave, lanes),
            Err(cause @ (Error::Gone(_) | Error::Cancelled)) => return Err(cause),
            Err(cause) => tally.add_unread(wave, cause.to_string()),
        }
        if extent == Extent::First && tally.matches > 0 {
            break;
        }
        progress(tally.waves, waves.len());
        if tally.waves % WAVES_PER_TURN == 0 {
            tokio::task::yield_now().await;
        }
    }
    Ok(Some(tally))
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
