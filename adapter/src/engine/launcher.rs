//! Makes the targets of a configuration, and has their notifications relayed.

use super::job::Job;
use super::ranks::Ranks;
use super::relay::Relay;
use super::{Event, MessageKind, Parts, Process, Streams};
use crate::launch::{self, Config, Launched, Window, mpi};
use crate::target::Notification;
use crate::{Result, jit_hooks};
use futures_util::FutureExt;
use futures_util::future::join_all;
use std::rc::Rc;
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio_util::sync::CancellationToken;

/// `abandon` ends a launch that is under way, and its debugger.
pub async fn launch_target(
    parts: &Parts,
    config: &Config,
    streams: Streams,
    abandon: &CancellationToken,
) -> Result<()> {
    let (notifier, mut notifications) = mpsc::unbounded_channel();
    let (sources, sender) = (parts.targets.sources(), notifier.clone());
    let mut launch = match streams {
        Streams::Inherited { handover, tapped } => {
            async move { launch::launch_inheriting(config, sources, &handover, tapped, sender, abandon).await }
                .boxed_local()
        }
        other => launch::launch(config, sources, other.into_window(), sender, abandon).boxed_local(),
    };
    // Messages tell why a launch is slow or fails, so they do not wait for it.
    let mut held = Vec::new();
    let launched = loop {
        tokio::select! {
            biased;
            Some(notification) = notifications.recv() => match notification {
                Notification::Message(text) => parts.outlet.emit(Event::Message(MessageKind::Ordinary, text)),
                other => held.push(other),
            },
            launched = &mut launch => break launched?,
        }
    };
    for notification in held {
        let _ = notifier.send(notification);
    }
    connect(parts, config, launched, notifications, None);
    Ok(())
}

/// Starts an MPI job, with a target for each debugged rank.
pub async fn launch_job(
    parts: &Parts,
    config: &Config,
    window: Option<Window>,
    abandon: &CancellationToken,
) -> Result<Rc<Job>> {
    let listeners = (|text: &str| parts.outlet.say(text), |text: &str| parts.outlet.output(text));
    let (process, waiting) = mpi::start(config, window, listeners, abandon).await?;
    let launch = async |rank: &mpi::Waiting| {
        let (notifier, notifications) = mpsc::unbounded_channel();
        Ok((Box::pin(rank.launch(config, parts.targets.sources(), notifier, abandon)).await?, notifications))
    };
    let results: Vec<Result<_>> = join_all(waiting.iter().map(launch)).await;
    if let Some(cause) = results.iter().find_map(|result| result.as_ref().err()) {
        parts.outlet.output(&process.read_rest());
        tokio::join!(process.end(), join_all(results.iter().flatten().map(|(launched, _)| launched.close(None))));
        return Err(cause.clone());
    }
    let job = Rc::new(Job::new(parts.clone(), process, Ranks::new(parts.clone()), abandon.child_token()));
    for (launched, notifications) in results.into_iter().flatten() {
        connect(parts, config, launched, notifications, Some(job.clone()));
    }
    Ok(job)
}

fn connect(
    parts: &Parts,
    config: &Config,
    launched: Launched,
    notifications: UnboundedReceiver<Notification>,
    job: Option<Rc<Job>>,
) {
    let (process, launched) = (Process::new(config, launched.rank.as_ref()), Rc::new(launched));
    let options = jit_hooks::Options {
        mode: config.runtime_sources,
        directory: process.is_local.then(|| config.directory()),
        users_variables: launched.variable_names.clone(),
        is_python: launched.is_python,
    };
    jit_hooks::install(&launched.target, options);
    let (id, process) = (parts.targets.add(launched.clone()), Some(process).filter(|_| !launched.is_dump()));
    let relay = Relay { parts: parts.clone(), id, launched, process, job, driver: Default::default() };
    tokio::task::spawn_local(relay.run(notifications));
}
