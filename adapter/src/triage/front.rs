//! Triage as the engine's front: the program keeps this process's own streams, and events wait in a queue.

use crate::Result;
use crate::engine::{Event, Front, Streams};
use crate::launch::handover::Handover;
use crate::launch::{Config, Terminal};
use async_trait::async_trait;
use std::io::{Write, stderr, stdout};
use std::os::fd::AsFd;
use tokio::sync::mpsc::UnboundedSender;

pub struct Batch {
    pub events: UnboundedSender<Event>,
    /// Standard output is kept for JSON, so the program's goes to standard error.
    pub reserves_stdout: bool,
}

#[async_trait(?Send)]
impl Front for Batch {
    fn on_event(&self, event: Event) {
        match event {
            Event::ProgramOutput(text) => drop(stderr().write_all(text.as_bytes())),
            other => drop(self.events.send(other)),
        }
    }

    async fn streams(&self, config: &Config, is_instrumented: bool) -> Result<Streams> {
        // A handover's descriptors are never closed, and there may be thousands of dumps.
        if !config.starts_program() {
            return Ok(Streams::Captured);
        }
        // A sanitizer's report explains its stop, so it passes through the engine.
        let (tapped, errors) = is_instrumented.then(Terminal::pipe).transpose()?.unzip();
        let errors: Box<dyn AsFd> = errors.map_or(Box::new(stderr()), |errors| Box::new(errors));
        let handover = match self.reserves_stdout {
            true => Handover::new(stderr(), errors)?,
            false => Handover::new(stdout(), errors)?,
        };
        Ok(Streams::Inherited { handover, tapped })
    }
}
