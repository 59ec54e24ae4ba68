//! "Run Without Debugging".

use super::front::Outlet;
use super::{Event, Process};
use crate::Result;
use crate::launch::{Config, Undebugged, Window};
use std::rc::Rc;
use tokio::task::{JoinHandle, spawn_local};
use tokio_util::sync::CancellationToken;

/// Runs `planned`, which may put a sanitizer's tool before the user's program. The task ends when the program has.
pub async fn start(
    outlet: Rc<Outlet>,
    users: &Config,
    planned: &Config,
    window: Option<Window>,
    abandon: CancellationToken,
) -> Result<JoinHandle<()>> {
    let program = Undebugged::start(planned, window, |text| outlet.say(&text)).await?;
    outlet.emit(Event::Started(Process { pid: program.pid(), ..Process::new(users, None) }));
    Ok(spawn_local(async move {
        let terminal = program.terminal.clone();
        tokio::select! {
            biased;
            () = follow(&outlet, program, &abandon) => {}
            never = outlet.relay_output(terminal.as_deref()) => never,
        }
    }))
}

async fn follow(outlet: &Outlet, mut program: Undebugged, abandon: &CancellationToken) {
    let (terminal, ended) = (program.terminal.clone(), abandon.run_until_cancelled(program.wait()).await);
    program.end().await;
    let Some(code) = ended else { return };
    if let Some(terminal) = terminal {
        terminal.settle().await;
        outlet.output(&terminal.read_rest());
    }
    outlet.emit(Event::Ended(code));
}
