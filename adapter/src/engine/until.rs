//! `until`, which goes on after the request that began it has given up the turn.

use super::{Engine, SelectedFrame};
use crate::Result;
use crate::until::{Outcome, Walk};
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

/// A walk that is under way. If this is dropped, the walk goes on, and its outcome comes as a message.
pub struct Walking {
    pub progress: watch::Receiver<String>,
    pub outcome: oneshot::Receiver<Outcome>,
    pub cancel: CancellationToken,
}

impl Engine {
    /// Needs the turn. The stop at the walk's end comes as an event.
    pub async fn until(&self, goal: &str, selected: Option<SelectedFrame>) -> Result<Walking> {
        let at = self.targets.at_frame(selected).await?;
        let (target, recording) = (self.targets.get(at.target)?, self.recording(at.target)?);
        let call = match at.stop.in_focus(at.frame).await {
            Ok(call) => call,
            Err(_) => at.stop.top_call(at.frame.thread).await?,
        };
        let mut walk = Box::pin(Walk::new(target.clone(), recording, call, goal)).await?;
        let ((report, progress), (tell, outcome)) = (watch::channel(String::new()), oneshot::channel());
        let (outlet, cancel) = (self.outlet.clone(), CancellationToken::new());
        target.begin_walk();
        self.targets.show(None);
        self.walks.borrow_mut().push(cancel.clone());
        let cancelled = cancel.clone();
        tokio::task::spawn_local(async move {
            let ending = Box::pin(walk.run(|| outlet.turn(), |text| drop(report.send(text)), &cancelled)).await;
            let _turn = outlet.turn().await;
            cancelled.cancel();
            if let Err(outcome) = tell.send(Box::pin(walk.finish(ending)).await) {
                let lines: Vec<_> = outcome.lines().iter().map(|line| line.trim().to_owned()).collect();
                // After the stop, which would write over an editor's status line.
                target.say(lines.join(" | "));
            }
        });
        Ok(Walking { progress, outcome, cancel })
    }

    /// Returns whether there was one to cancel.
    pub(super) fn cancel_walks(&self) -> bool {
        let walks: Vec<_> = self.walks.take().into_iter().filter(|walk| !walk.is_cancelled()).collect();
        walks.iter().for_each(CancellationToken::cancel);
        !walks.is_empty()
    }
}
