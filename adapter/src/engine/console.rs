//! Console lines: gives each to its target or to the ranks, and says what it has changed.

use super::ranks::console::RankConsole;
use super::{Engine, SelectedFrame, StopReport, TargetId};
use crate::console::{self, Console, Effect, Reply, ranks};
use crate::search::Progress;
use crate::stop::FrameRef;
use crate::{Error, Result};
use tokio_util::sync::CancellationToken;

pub struct ConsoleOutcome {
    /// The target that has replied.
    pub target: TargetId,
    pub reply: Reply,
    pub change: Change,
}

/// What a front must show anew after a console line.
pub enum Change {
    None,
    Values,
    Focus(Box<StopReport>),
    Resumed,
}

impl Engine {
    /// Runs a console line. It needs the turn, unless [`console::is_search`] holds for it.
    pub async fn console(
        &self,
        line: &str,
        selected: Option<SelectedFrame>,
        progress: Progress<'_>,
    ) -> Result<ConsoleOutcome> {
        let (target, frame) = self.target_and_frame(selected);
        let is_variable = async || match (ranks::bare_word(line), self.console_of(target, frame)) {
            (Some(word), Ok(console)) => console.is_variable(word).await,
            _ => false,
        };
        let (target, reply, effect) = match self.lifecycle.job().zip(ranks::parse(line)) {
            Some((job, command)) if !is_variable().await => {
                Box::pin(RankConsole { engine: self, job: &job, selected, progress }.run(line, command)).await?
            }
            _ => self
                .run_in_target(target, frame, line, progress)
                .await
                .map(|(reply, effect)| (target, reply, effect))?,
        };
        let change = match effect {
            Effect::None => Change::None,
            Effect::ValuesChanged => Change::Values,
            Effect::FocusMoved => {
                Change::Focus(Box::new(self.reporter.show(target, &self.targets.stop(target)?).await))
            }
            Effect::Resumed => {
                self.targets.show(None);
                Change::Resumed
            }
        };
        Ok(ConsoleOutcome { target, reply, change })
    }

    /// The words that could replace the last one of `line`, and where that begins, in characters.
    pub async fn complete(&self, line: &str, selected: Option<SelectedFrame>) -> Result<(usize, Vec<String>)> {
        let (target, frame) = self.target_and_frame(selected);
        Ok(self.console_of(target, frame)?.complete(line).await)
    }

    pub(super) async fn run_in_target(
        &self,
        target: TargetId,
        frame: Option<FrameRef>,
        line: &str,
        progress: Progress<'_>,
    ) -> Result<(Reply, Effect)> {
        let console = self.console_of(target, frame)?;
        let run = Box::pin(console.run(line, progress));
        if !console::is_search(line) {
            return run.await;
        }
        // A search ends when the program resumes, or, for editors that cannot cancel, when the next one begins.
        let (stop, replaced) = (console.target.stop()?, CancellationToken::new());
        self.search.replace(replaced.clone()).cancel();
        replaced.run_until_cancelled(stop.while_current(run)).await.unwrap_or(Err(Error::Cancelled))
    }

    fn target_and_frame(&self, selected: Option<SelectedFrame>) -> (TargetId, Option<FrameRef>) {
        selected.map_or_else(|| (self.targets.current(), None), |selected| (selected.target, Some(selected.frame)))
    }

    fn console_of(&self, target: TargetId, selected: Option<FrameRef>) -> Result<Console<'_>> {
        Ok(Console {
            target: self.targets.get(target)?,
            sources: self.targets.sources(),
            breakpoints: &*self.breakpoints,
            selected,
            rank: self.targets.rank(target),
        })
    }
}
