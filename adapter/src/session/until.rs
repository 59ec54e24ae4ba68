//! The console's `until`, whose reply waits for the end of the walk.

use super::progress::Task;
use super::protocol::{EvaluateArguments, Evaluated};
use super::{Answer, Session};
use crate::engine::Walking;
use crate::{Error, Result};

impl Session {
    /// Gives up the turn once the wave is on its way, so that Pause works.
    pub(super) async fn until(
        &self,
        goal: &str,
        arguments: &EvaluateArguments,
        task: &Task<'_>,
        give_up_turn: &dyn Fn(),
    ) -> Result<Answer> {
        let reply = async {
            let selected = arguments.frame_id.map(|id| self.client.handles.frame(id)).transpose()?;
            self.refuse_python_frame(arguments.frame_id)?;
            let walking = self.engine.until(goal, selected).await?;
            let (continued, editor) = (self.client.withdraw_stop(), self.client.editor());
            // Helix freezes until it has the reply, and dape gives up on it.
            if editor.is_helix || editor.is_dape {
                return Ok((format!("Stepping until {goal}. Pause ends it.").into(), Vec::from_iter(continued)));
            }
            continued.into_iter().for_each(|event| self.client.send(event));
            give_up_turn();
            Ok((follow(walking, task).await?, Vec::new()))
        };
        self.answer_evaluation(arguments, reply.await)
    }
}

async fn follow(Walking { mut progress, mut outcome, cancel }: Walking, task: &Task<'_>) -> Result<Evaluated> {
    let _ends_with_request = cancel.drop_guard();
    loop {
        tokio::select! {
            biased;
            outcome = &mut outcome => return Ok(outcome.map_err(|_| Error::Cancelled)?.lines().join("\n").into()),
            Ok(()) = progress.changed() => task.report(progress.borrow_and_update().clone()),
        }
    }
}
