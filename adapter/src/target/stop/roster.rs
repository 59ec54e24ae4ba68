//! Which threads and waves are listed. The list is carried from stop to stop, so that a step need not count all waves.

use super::Stop;
use crate::Result;
use crate::model::census::{self, Naming};
use crate::model::{Cause, HostThread, Location, ThreadKey, Wave, WaveKey};
use crate::target::Notification;
use futures_util::future::join_all;
use std::collections::BTreeSet;
use std::rc::Rc;

/// A step looks at this many new threads at most. More than that are a burst of waves.
const NEW_THREADS_PER_STEP: usize = 64;
/// How many waves in code with no source are unwound to find a line.
const MAX_UNWOUND: usize = 256;

#[derive(Default)]
pub struct Roster {
    max_waves: usize,
    hosts: Vec<HostThread>,
    unseen_threads: BTreeSet<u32>,
    waves: Vec<Wave>,
    /// At the last census.
    total: Option<usize>,
    naming: Naming,
    pub(super) advice_given: BTreeSet<&'static str>,
}

impl Roster {
    pub fn new(max_waves: usize) -> Self {
        Self { max_waves, ..Self::default() }
    }

    pub fn hosts(&self) -> Vec<HostThread> {
        self.hosts.clone()
    }

    pub fn thread_created(&mut self, number: u32) {
        self.unseen_threads.insert(number);
    }

    pub fn thread_exited(&mut self, number: u32) {
        self.unseen_threads.remove(&number);
        self.hosts.retain(|host| host.number != number);
    }
}

impl Stop {
    /// The wave's coordinates, and what tells it from others that have the same.
    pub fn name(&self, wave: &Wave) -> String {
        self.roster.borrow().naming.name(wave, self.debugger.words())
    }

    pub async fn wave(&self, key: WaveKey) -> Result<Wave> {
        let named = self.halt.wave.iter().chain(self.summoned.borrow().iter()).find(|wave| wave.key == key).cloned();
        if let Some(wave) = named {
            return Ok(wave);
        }
        self.update_list().await?;
        let listed = self.roster.borrow().waves.iter().find(|wave| wave.key == key).cloned();
        match listed {
            Some(wave) => Ok(wave),
            None => self
                .census()
                .await?
                .iter()
                .find(|wave| wave.key == key)
                .cloned()
                .ok_or_else(|| error!("That {} has ended", self.debugger.words().wave)),
        }
    }

    /// The threads to show, in order, with their names.
    pub async fn threads(&self) -> Result<Vec<(ThreadKey, String)>> {
        self.update_list().await?;
        let (mut waves, hosts) = (self.roster.borrow().waves.clone(), self.roster.borrow().hosts());
        for wave in self.summoned.borrow().iter() {
            if !waves.iter().any(|listed| listed.key == wave.key) {
                waves.insert(usize::from(self.halt.wave.is_some()).min(waves.len()), wave.clone());
            }
        }
        let waves =
            waves.iter().map(|wave| (ThreadKey::Wave(wave.key), format!("{} {}", self.name(wave), wave.location)));
        Ok(waves.chain(hosts.into_iter().map(|host| (ThreadKey::Host(host.number), host.name))).collect())
    }

    /// Every resident wave.
    pub async fn census(&self) -> Result<Rc<[Wave]>> {
        let read = async {
            let (hosts, mut waves) = self.debugger.threads().await?;
            self.find_lines(&mut waves).await;
            let mut roster = self.roster.borrow_mut();
            (roster.hosts, roster.naming) = (hosts, Naming::for_waves(&waves));
            roster.unseen_threads.clear();
            Ok(waves.into())
        };
        self.census.get((), read).await
    }

    async fn update_list(&self) -> Result<()> {
        self.listed
            .get((), async { if self.needs_census() { self.list_afresh().await } else { self.refresh_list().await } })
            .await
    }

    fn needs_census(&self) -> bool {
        let roster = self.roster.borrow();
        let Some(total) = roster.total else { return true };
        match (&self.halt.cause, &self.halt.wave) {
            (Cause::Step | Cause::Goto, _) => {
                roster.unseen_threads.len() > NEW_THREADS_PER_STEP && self.debugger.gpu().is_err()
            }
            // Thousands of waves can report one breakpoint in turn.
            (Cause::Breakpoint { .. }, Some(wave)) => {
                total <= roster.max_waves || roster.waves.iter().all(|listed| listed.dispatch != wave.dispatch)
            }
            _ => true,
        }
    }

    async fn list_afresh(&self) -> Result<()> {
        let waves = self.census().await?;
        let stopped =
            waves.iter().find(|wave| ThreadKey::Wave(wave.key) == self.halt.thread).or(self.halt.wave.as_ref());
        let mut roster = self.roster.borrow_mut();
        roster.waves = census::choose(&waves, stopped, roster.max_waves);
        if roster.total.replace(waves.len()) != Some(waves.len()) && waves.len() > roster.waves.len() {
            let (all, listed, word) = (waves.len(), roster.waves.len(), self.debugger.words().wave);
            let message = format!(
                "{all} {word}s are resident and {listed} are listed (`maxWaves`). `{word}s` shows where they all are; `{word} (X,Y,Z)/N` goes to any.\n"
            );
            let _ = self.notifier.send(Notification::Message(message));
        }
        Ok(())
    }

    async fn refresh_list(&self) -> Result<()> {
        let unseen: Vec<_> = self.roster.borrow().unseen_threads.iter().copied().collect();
        let new_hosts =
            if unseen.len() <= NEW_THREADS_PER_STEP { self.debugger.host_threads(&unseen).await } else { Vec::new() };
        let wanted = {
            let roster = self.roster.borrow();
            let others = roster.waves.iter().filter(|wave| ThreadKey::Wave(wave.key) != self.halt.thread);
            self.halt.wave.iter().chain(others).take(roster.max_waves.max(1)).cloned().collect::<Vec<_>>()
        };
        let mut waves =
            if wanted.is_empty() { wanted } else { self.debugger.gpu()?.refresh(&self.debugger, &wanted).await? };
        self.find_lines(&mut waves).await;
        let mut roster = self.roster.borrow_mut();
        roster.unseen_threads.clear();
        roster.hosts.retain(|host| !new_hosts.iter().any(|new| new.number == host.number));
        roster.hosts.extend(new_hosts);
        roster.naming = roster.naming.or(Naming::for_waves(&waves));
        roster.waves = waves;
        Ok(())
    }

    /// Puts the wave that faulted on the line that did, and waves inside intrinsics on the line that called them.
    async fn find_lines(&self, waves: &mut [Wave]) {
        let is_faulted =
            |wave: &Wave| ThreadKey::Wave(wave.key) == self.halt.thread && matches!(self.halt.cause, Cause::Fault(_));
        let line_of = async |wave: &Wave| -> Result<Option<Location>> {
            let frames = match is_faulted(wave) {
                true => self.stack(self.halt.thread, wave.known_lane).await?.to_vec(),
                false => self.debugger.frames(wave.place(), 0..4).await?,
            };
            Ok(frames.into_iter().map(|frame| frame.location).find(Location::has_source))
        };
        let mut unplaced: Vec<_> =
            waves.iter_mut().filter(|wave| is_faulted(wave) || !wave.location.has_source()).collect();
        unplaced.sort_by_key(|wave| !is_faulted(wave));
        unplaced.truncate(if unplaced.len() > MAX_UNWOUND { 1 } else { MAX_UNWOUND });
        let lines = join_all(unplaced.iter().map(|wave| line_of(wave))).await;
        for (wave, line) in unplaced.into_iter().zip(lines) {
            if let Ok(Some(location)) = line {
                wave.location = location;
            }
        }
    }
}
