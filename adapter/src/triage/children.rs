//! Notices that the program is only a launcher. Its debugger does not follow its children.

use super::report::{Outcome, Report};
use crate::capture::gpu_user_below;
use std::time::Duration;
use tokio::task::JoinHandle;

/// Less than it takes to start on a GPU.
const INTERVAL: Duration = Duration::from_millis(100);

pub struct Children(JoinHandle<String>);

impl Children {
    pub fn watch(pid: u32) -> Self {
        Self(tokio::task::spawn_local(async move {
            loop {
                match crate::os::files::unblock(move || gpu_user_below(pid)).await {
                    Some(name) => return name,
                    None => tokio::time::sleep(INTERVAL).await,
                }
            }
        }))
    }

    pub async fn add_to(self, report: &mut Report) {
        self.0.abort();
        let Ok(name) = self.0.await else { return };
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
