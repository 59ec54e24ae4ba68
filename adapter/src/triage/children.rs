//! Notices that the program is only a launcher. Its debugger does not follow its children.

use super::report::{Outcome, Report};
use crate::capture::{gpu_user_below, is_vendors_helper};
use crate::os::files;
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;
use tokio::task::JoinHandle;

/// Less than it takes to start on a GPU.
const INTERVAL: Duration = Duration::from_millis(100);

pub struct Children {
    /// The name of one that has used a GPU.
    user: Rc<Cell<Option<String>>>,
    task: JoinHandle<()>,
}

impl Children {
    pub fn watch(pid: u32) -> Self {
        let user = Rc::new(Cell::new(None));
        let seen = user.clone();
        let task = tokio::task::spawn_local(async move {
            loop {
                let (child, name) = files::unblock(move || gpu_user_below(pid)).await.unzip();
                seen.set(name);
                tokio::time::sleep(INTERVAL).await;
                // A helper may open the GPU before it takes its name.
                if child.is_some_and(|child| !is_vendors_helper(child)) {
                    return;
                }
            }
        });
        Self { user, task }
    }

    pub fn add_to(self, report: &mut Report) {
        self.task.abort();
        let Some(name) = self.user.take() else { return };
        let advice = format!(
            "The program's child `{name}` used a GPU, and children are not watched. Run the command with \
             `gpusan-dap triage --capture`."
        );
        match report.outcome {
            Outcome::Clean => report.set_verdict(Outcome::Unknown, format!("No verdict. {advice}")),
            Outcome::Fault | Outcome::Error => report.notes.push(advice),
            outcome => report.set_verdict(outcome, format!("{} {advice}", report.summary)),
        }
    }
}
