//! Which threads and waves are listed. The list is carried from stop to stop, so that a step need not count all waves.

use super::{Notice, Stop};
use crate::Result;
use crate::model::wave_list::{self, Naming};
use crate::model::{HostThread, Location, StopReason, ThreadKey, ThreadName, Wave, WaveKey, WaveName};
use futures_util::future::join_all;
use std::collections::BTreeSet;
use std::rc::Rc;

/// A step looks at this many new threads at most. More than that are a burst of waves.
const NEW_THREADS_PER_STEP: usize = 64;
/// How many waves in code with no source are unwound to find a line.
const MAX_UNWOUND: usize = 256;

#[derive(Default)]
pub struct ThreadList {
    max_waves: usize,
    hosts: Vec<HostThread>,
    unseen_threads: BTreeSet<u32>,
    waves: Vec<Wave>,
    /// At the last census.
    total: Option<usize>,
    naming: Naming,
    pub(super) advice_given: BTreeSet<String>,
}

impl ThreadList {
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
    pub fn name(&self, wave: &Wave) -> WaveName {
        self.thread_list.borrow().naming.name(wave, self.debugger.words())
    }

    pub async fn wave(&self, key: WaveKey) -> Result<Wave> {
        let named = self.info.wave.iter().chain(self.pinned.borrow().iter()).find(|wave| wave.key == key).cloned();
        if let Some(wave) = named {
            return Ok(wave);
        }
        self.update_list().await?;
        let listed = self.thread_list.borrow().waves.iter().find(|wave| wave.key == key).cloned();
        match listed {
            Some(wave) => Ok(wave),
            None => self
                .all_waves()
                .await?
                .iter()
                .find(|wave| wave.key == key)
                .cloned()
                .ok_or_else(|| error!("That {} has ended", self.debugger.words().wave)),
        }
    }

    /// The threads to show, in order, with their names.
    pub async fn threads(&self) -> Result<Vec<(ThreadKey, ThreadName)>> {
        self.update_list().await?;
        let (mut waves, hosts) = (self.thread_list.borrow().waves.clone(), self.thread_list.borrow().hosts());
        for wave in self.pinned.borrow().iter() {
            if !waves.iter().any(|listed| listed.key == wave.key) {
                waves.insert(usize::from(self.info.wave.is_some()).min(waves.len()), wave.clone());
            }
        }
        let waves = waves
            .iter()
            .map(|wave| (ThreadKey::Wave(wave.key), ThreadName::Wave(self.name(wave), wave.location.clone())));
        Ok(waves
            .chain(hosts.into_iter().map(|host| (ThreadKey::Host(host.number), ThreadName::Host(host.name))))
            .collect())
    }

    /// Every resident wave.
    pub async fn all_waves(&self) -> Result<Rc<[Wave]>> {
        let read = async {
            let (hosts, mut waves) = self.debugger.threads().await?;
            self.find_lines(&mut waves).await;
            let mut thread_list = self.thread_list.borrow_mut();
            (thread_list.hosts, thread_list.naming) = (hosts, Naming::for_waves(&waves));
            thread_list.unseen_threads.clear();
            Ok(waves.into())
        };
        self.all_waves.get((), read).await
    }

    async fn update_list(&self) -> Result<()> {
        self.listed
            .get((), async { if self.needs_census() { self.list_afresh().await } else { self.refresh_list().await } })
            .await
    }

    fn needs_census(&self) -> bool {
        let thread_list = self.thread_list.borrow();
        let Some(total) = thread_list.total else { return true };
        match (&self.info.reason, &self.info.wave) {
            (StopReason::Step | StopReason::Goto, _) => {
                thread_list.unseen_threads.len() > NEW_THREADS_PER_STEP && self.debugger.gpu().is_err()
            }
            // Thousands of waves can report one breakpoint in turn.
            (StopReason::Breakpoint { .. }, Some(wave)) => {
                total <= thread_list.max_waves
                    || thread_list.waves.iter().all(|listed| listed.dispatch != wave.dispatch)
            }
            _ => true,
        }
    }

    async fn list_afresh(&self) -> Result<()> {
        let waves = self.all_waves().await?;
        let stopped =
            waves.iter().find(|wave| ThreadKey::Wave(wave.key) == self.info.thread).or(self.info.wave.as_ref());
        let mut thread_list = self.thread_list.borrow_mut();
        thread_list.waves = wave_list::choose(&waves, stopped, thread_list.max_waves);
        if thread_list.total.replace(waves.len()) != Some(waves.len()) && waves.len() > thread_list.waves.len() {
            (self.listener)(Notice::WavesUnlisted { resident: waves.len(), listed: thread_list.waves.len() });
        }
        Ok(())
    }

    async fn refresh_list(&self) -> Result<()> {
        let unseen: Vec<_> = self.thread_list.borrow().unseen_threads.iter().copied().collect();
        let new_hosts =
            if unseen.len() <= NEW_THREADS_PER_STEP { self.debugger.host_threads(&unseen).await } else { Vec::new() };
        let wanted = {
            let thread_list = self.thread_list.borrow();
            let others = thread_list.waves.iter().filter(|wave| ThreadKey::Wave(wave.key) != self.info.thread);
            self.info.wave.iter().chain(others).take(thread_list.max_waves.max(1)).cloned().collect::<Vec<_>>()
        };
        let mut waves =
            if wanted.is_empty() { wanted } else { self.debugger.gpu()?.refresh(&self.debugger, &wanted).await? };
        self.find_lines(&mut waves).await;
        let mut thread_list = self.thread_list.borrow_mut();
        thread_list.unseen_threads.clear();
        thread_list.hosts.retain(|host| !new_hosts.iter().any(|new| new.number == host.number));
        thread_list.hosts.extend(new_hosts);
        thread_list.naming = thread_list.naming.or(Naming::for_waves(&waves));
        thread_list.waves = waves;
        Ok(())
    }

    /// Puts the wave that faulted on the line that did, and waves inside intrinsics on the line that called them.
    async fn find_lines(&self, waves: &mut [Wave]) {
        let is_faulted = |wave: &Wave| {
            ThreadKey::Wave(wave.key) == self.info.thread && matches!(self.info.reason, StopReason::Fault(_))
        };
        let line_of = async |wave: &Wave| -> Result<Option<Location>> {
            let frames = match is_faulted(wave) {
                true => self.stack(self.info.thread, wave.known_lane).await?.to_vec(),
                false => self.debugger.frames(wave.context(), 0..4).await?,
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
