//! Which threads and waves are listed. The list is carried from stop to stop, so that a step need not count all waves.

use super::{Notice, Stop};
use crate::Result;
use crate::model::wave_list::{self, Naming};
use crate::model::{HostThread, StopReason, ThreadKey, ThreadName, Wave, WaveKey, WaveName};
use std::collections::BTreeSet;
use std::rc::Rc;

/// A step looks at this many new threads at most. More than that are a burst of waves.
const NEW_THREADS_PER_STEP: usize = 64;
/// If more waves than this are inside libraries, only those that are listed are unwound for the list.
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
                .resident_waves()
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
        let (mut waves, mut hosts) = (self.thread_list.borrow().waves.clone(), self.thread_list.borrow().hosts());
        if let (ThreadKey::Host(number), Some(_)) = (self.info.thread, self.info.orphan()) {
            hosts.retain(|host| host.number != number);
            hosts.insert(0, HostThread { number, name: format!("ended {}", self.debugger.words().wave) });
        }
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

    /// Every resident wave, on the user's line. That can take a command for each.
    pub async fn all_waves(&self) -> Result<Rc<[Wave]>> {
        let place = async {
            let mut waves = self.resident_waves().await?.to_vec();
            self.find_lines(&mut waves).await;
            Ok(waves.into())
        };
        self.all_waves.get((), place).await
    }

    /// One of the [resident waves](Self::resident_waves), on the user's line.
    pub async fn on_users_line(&self, wave: &Wave) -> Wave {
        let mut wave = wave.clone();
        self.find_lines(std::slice::from_mut(&mut wave)).await;
        wave
    }

    /// Every resident wave, on its innermost frame's line, which may be a library's.
    pub async fn resident_waves(&self) -> Result<Rc<[Wave]>> {
        let read = async {
            let (hosts, waves) = self.debugger.threads().await?;
            let mut thread_list = self.thread_list.borrow_mut();
            (thread_list.hosts, thread_list.naming) = (hosts, Naming::for_waves(&waves));
            thread_list.unseen_threads.clear();
            Ok(waves.into())
        };
        self.resident_waves.get((), read).await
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
        let resident = self.resident_waves().await?;
        let places_all = matches!(self.info.reason, StopReason::Pause)
            || resident.iter().filter(|wave| self.needs_unwinding(wave)).count() <= MAX_UNWOUND;
        let waves = if places_all { self.all_waves().await? } else { resident };
        let stopped =
            waves.iter().find(|wave| ThreadKey::Wave(wave.key) == self.info.thread).or(self.info.wave.as_ref());
        let mut chosen = wave_list::choose(&waves, stopped, self.thread_list.borrow().max_waves);
        if !places_all {
            self.find_lines(&mut chosen).await;
        }
        let mut thread_list = self.thread_list.borrow_mut();
        thread_list.waves = chosen;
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
}
