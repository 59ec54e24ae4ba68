//! "Run Without Debugging".

use super::Session;
use crate::Result;
use crate::launch::{Config, Undebugged, Window};
use serde_json::{Value, json};
use std::rc::Rc;
use tokio::task::{JoinHandle, spawn_local};

impl Session {
    /// The task ends when the program has.
    pub(super) async fn run_undebugged(
        self: &Rc<Self>,
        config: &Config,
        window: Option<Window>,
    ) -> Result<JoinHandle<()>> {
        let mut program = Undebugged::start(config, window, |text| self.say(&text)).await?;
        self.announce_process(program.pid(), None);
        let (session, abandon) = (self.clone(), self.life.abandon());
        Ok(spawn_local(async move {
            let terminal = program.terminal.clone();
            let output = terminal.clone().map(|terminal| spawn_local(session.clone().relay_output(terminal)));
            let ended = abandon.run_until_cancelled(program.wait()).await;
            program.end().await;
            if let Some(code) = ended {
                if let Some(terminal) = terminal {
                    terminal.settle().await;
                    Some(terminal.read_rest())
                        .filter(|text| !text.is_empty())
                        .inspect(|text| session.peer.output("stdout", text));
                }
                code.iter().for_each(|code| session.peer.event("exited", json!({"exitCode": code})));
                session.peer.event("terminated", Value::Null);
            }
            output.iter().for_each(JoinHandle::abort);
        }))
    }
}
