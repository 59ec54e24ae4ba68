//! The launch sequence: from a configuration, through the start and any restarts, to the end of the session.
//!
//! A launch plans the sanitizers and makes the targets. The start comes when the front has set its first breakpoints,
//! which may be before the launch or after it.

use super::job::Job;
use super::{Event, LogBrowser, LogPosition, MessageKind, Parts, external_check, launcher, no_debug};
use crate::doctor::explain_failure;
use crate::launch::Config;
use crate::sanitizer::{External, Plan};
use crate::{Error, Result};
use futures_util::future::{OptionFuture, join_all};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use tokio::sync::Mutex;
use tokio::task::{JoinHandle, spawn_local};
use tokio_util::sync::CancellationToken;

pub struct Lifecycle {
    parts: Parts,
    may_start: Cell<bool>,
    is_shut_down: Cell<bool>,
    /// The configuration that was last accepted.
    config: RefCell<Option<Rc<Config>>>,
    /// Cancelled when this run of the program is to end, however far it has come.
    abandon: RefCell<CancellationToken>,
    /// Held while there is a debugger that is in no target yet.
    launching: Mutex<()>,
    /// Present from the launch until the start.
    plan: RefCell<Option<Plan>>,
    job: RefCell<Option<Rc<Job>>>,
    undebugged: RefCell<Option<JoinHandle<()>>>,
    log: RefCell<Option<Rc<LogBrowser>>>,
}

impl Lifecycle {
    pub(super) fn new(parts: Parts) -> Self {
        Self {
            parts,
            may_start: Cell::default(),
            is_shut_down: Cell::default(),
            config: RefCell::default(),
            abandon: RefCell::default(),
            launching: Mutex::default(),
            plan: RefCell::default(),
            job: RefCell::default(),
            undebugged: RefCell::default(),
            log: RefCell::default(),
        }
    }

    pub fn has_launched(&self) -> bool {
        self.config.borrow().is_some()
    }

    /// The log that is being browsed in place of a program.
    pub fn log(&self) -> Option<Rc<LogBrowser>> {
        self.log.borrow().clone()
    }

    pub(super) fn job(&self) -> Option<Rc<Job>> {
        self.job.borrow().clone()
    }

    fn abandon(&self) -> CancellationToken {
        self.abandon.borrow().clone()
    }

    /// Launches, and starts if that is allowed already. Dropping the future abandons the launch.
    ///
    /// This and the other ways to start return a position if a log is to be browsed.
    pub async fn launch(self: &Rc<Self>, config: Config) -> Result<Option<LogPosition>> {
        // A debugger must be ended with care, so the work is a task that outlives this future.
        let (lifecycle, given_up) = (self.clone(), self.abandon().drop_guard());
        let prepared = spawn_local(async move { lifecycle.prepare(Rc::new(config)).await }).await;
        given_up.disarm();
        prepared.map_err(|cause| error!("gpusan-dap has a bug in the launch: {cause}"))??;
        self.start_if_ready().await
    }

    /// Says that the front has set its first breakpoints.
    pub async fn allow_start(self: &Rc<Self>) -> Result<Option<LogPosition>> {
        if self.may_start.replace(true) { Ok(None) } else { self.start_if_ready().await }
    }

    /// The present configuration, if its program can be started again.
    pub fn restartable_config(&self) -> Result<Rc<Config>> {
        let config = self.config.borrow().clone().ok_or_else(|| error!("There is no program to restart"))?;
        if config.server.is_some() && !config.use_extended_remote {
            fail!(
                "gdbserver would exit with the program. To restart, run it with `--multi` and set `useExtendedRemote`."
            );
        }
        Ok(config)
    }

    pub async fn restart(self: &Rc<Self>, config: Rc<Config>) -> Result<Option<LogPosition>> {
        self.parts.reporter.withdraw_stop();
        self.close(None).await;
        self.parts.targets.clear();
        if !self.is_shut_down.get() {
            self.abandon.take();
        }
        self.prepare(config).await.inspect_err(|_| self.parts.outlet.emit(Event::Ended(None)))?;
        self.start_if_ready().await
    }

    /// Makes targets that wait for the start, or runs a program that needs no debugger.
    async fn prepare(self: &Rc<Self>, config: Rc<Config>) -> Result<()> {
        let launching = self.launching.lock().await;
        let before = self.config.replace(Some(config.clone()));
        Box::pin(self.make_debuggee(&config)).await.inspect_err(|_| drop(self.config.replace(before)))?;
        drop(launching);
        self.parts.breakpoints.bind_all().await;
        Ok(())
    }

    async fn make_debuggee(self: &Rc<Self>, users: &Config) -> Result<()> {
        let (Parts { outlet, targets, .. }, abandon) = (&self.parts, self.abandon());
        self.log.take();
        let plan = unless_abandoned(&abandon, Plan::new(users)).await?;
        for remark in &plan.remarks {
            outlet.say_as(MessageKind::SanitizerPlan, remark);
        }
        if let Some(report) = &plan.report {
            external_check::summarise(outlet, "The sanitizer's log", report);
        }
        targets.set_sources(users.sources());
        if !plan.only_browses {
            let streams = unless_abandoned(&abandon, outlet.front.streams(users, plan.is_instrumented())).await?;
            let config = &plan.config;
            if config.mpi.is_some() {
                let job = launcher::launch_job(&self.parts, config, streams.into_window(), &abandon).await?;
                self.job.replace(Some(job.clone()));
                spawn_local(self.clone().end_with_job(job));
            } else if config.no_debug && config.starts_program() {
                let start = no_debug::start(outlet.clone(), users, config, streams.into_window(), abandon.clone());
                self.undebugged.replace(Some(unless_abandoned(&abandon, start).await?));
            } else {
                let launched = launcher::launch_target(&self.parts, config, streams, &abandon).await;
                launched.map_err(|cause| explain_failure(config, cause))?;
            }
        }
        self.plan.replace(Some(plan));
        Ok(())
    }

    async fn start_if_ready(self: &Rc<Self>) -> Result<Option<LogPosition>> {
        let Some(mut plan) = self.plan.borrow_mut().take_if(|_| self.may_start.get()) else { return Ok(None) };
        if let Some(external) = plan.external.take() {
            // Helix gives up on a request after 20 s, so none waits for this.
            spawn_local(self.clone().check_then_start(plan, external));
            return Ok(None);
        }
        self.start(plan).await
    }

    async fn start(&self, plan: Plan) -> Result<Option<LogPosition>> {
        if plan.only_browses {
            let log = Rc::new(LogBrowser::new(plan.report.unwrap_or_default()));
            self.log.replace(Some(log.clone()));
            return Ok(Some(log.position()));
        }
        let (all, sources) = (self.parts.targets.all_launched(), self.parts.targets.sources());
        for launched in &all {
            plan.arm(launched, &sources).await;
        }
        for launched in all {
            if self.abandon().is_cancelled() {
                return Err(Error::Cancelled);
            }
            if let Err(cause) = launched.start().await {
                let cause = explain_failure(&plan.config, cause);
                self.fail(&cause.to_string()).await;
                return Err(cause);
            }
        }
        Ok(None)
    }

    /// Runs the program under a vendor's tool, and then debugs it with that tool's report.
    async fn check_then_start(self: Rc<Self>, mut plan: Plan, external: External) {
        let (outlet, abandon) = (&self.parts.outlet, self.abandon());
        let checked = external_check::run(outlet, &external, plan.config.shows_output != Some(false), &abandon).await;
        let _turn = outlet.turn().await;
        match checked {
            _ if abandon.is_cancelled() => {}
            Ok(report) => {
                plan.report = Some(report);
                // A start that fails says why itself.
                if let Ok(Some(position)) = Box::pin(self.start(plan)).await {
                    outlet.emit(Event::Browsing(position));
                }
            }
            Err(Error::Cancelled) => self.fail(&format!("{} was cancelled.", external.title)).await,
            Err(cause) => self.fail(&format!("{} failed: {cause}.", external.title)).await,
        }
    }

    async fn end_with_job(self: Rc<Self>, job: Rc<Job>) {
        if let Some((code, _turn)) = job.follow().await {
            self.close(None).await;
            self.parts.outlet.emit(Event::Ended(code));
        }
    }

    /// Ends the session, and tells the user why.
    pub async fn fail(&self, why: &str) {
        self.parts.outlet.say_as(MessageKind::Fatal, why);
        self.close(None).await;
        self.parts.outlet.emit(Event::Ended(None));
    }

    /// Lets what the program has forked outlive the session, as it would with no debugger.
    pub fn spare_children(&self) {
        for launched in self.parts.targets.all_launched() {
            launched.spare_children();
        }
    }

    /// Ends the debuggers, however far the launch has come. Unless `ends_program` says otherwise, a program ends with
    /// its debugger if it was started here.
    pub async fn close(&self, ends_program: Option<bool>) {
        self.abandon().cancel();
        drop(self.launching.lock().await);
        self.plan.take();
        let (job, all) = (self.job(), self.parts.targets.all_launched());
        // A job's ranks cannot outlive their launcher.
        let ends_program = ends_program.filter(|_| job.is_none());
        let end_job = OptionFuture::from(job.as_deref().map(Job::end));
        tokio::join!(end_job, join_all(all.iter().map(|launched| launched.close(ends_program))));
        self.job.borrow_mut().take_if(|present| job.is_some_and(|ended| Rc::ptr_eq(present, &ended)));
        OptionFuture::from(self.undebugged.take()).await;
    }

    /// Closes for good, so that a restart which is under way starts nothing.
    pub async fn shut_down(&self, ends_program: Option<bool>) {
        self.is_shut_down.set(true);
        self.close(ends_program).await;
    }
}

async fn unless_abandoned<T>(abandon: &CancellationToken, work: impl Future<Output = Result<T>>) -> Result<T> {
    abandon.run_until_cancelled(work).await.unwrap_or(Err(Error::Cancelled))
}
