//! From `initialize` to `disconnect`.

use super::editor::Editor;
use super::{Answer, Session};
use crate::doctor::explain_failure;
use crate::launch::{self, Config, Console, Window};
use crate::target::Notification;
use crate::wire::Request;
use crate::{Error, Result};
use futures_util::future::join_all;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::{Mutex, mpsc};
use tokio::task::{JoinHandle, spawn_local};
use tokio_util::sync::CancellationToken;

/// How long the requests that are open at the end have to be answered. They fail as soon as the debugger has gone.
const LAST_ANSWERS: Duration = Duration::from_millis(200);

const CAPABILITIES: &[&str] = &[
    "supportTerminateDebuggee",
    "supportsBreakpointLocationsRequest",
    "supportsCancelRequest",
    "supportsCompletionsRequest",
    "supportsConditionalBreakpoints",
    "supportsConfigurationDoneRequest",
    "supportsDataBreakpoints",
    "supportsDelayedStackTraceLoading",
    "supportsDisassembleRequest",
    "supportsEvaluateForHovers",
    "supportsExceptionInfoRequest",
    "supportsFunctionBreakpoints",
    "supportsGotoTargetsRequest",
    "supportsHitConditionalBreakpoints",
    "supportsInstructionBreakpoints",
    "supportsLoadedSourcesRequest",
    "supportsLogPoints",
    "supportsModulesRequest",
    "supportsReadMemoryRequest",
    "supportsRestartRequest",
    "supportsSetExpression",
    "supportsSetVariable",
    "supportsSteppingGranularity",
    "supportsTerminateRequest",
    "supportsValueFormattingOptions",
    "supportsWriteMemoryRequest",
];

#[derive(Default)]
pub struct Life {
    is_initialized: Cell<bool>,
    opens_terminals: Cell<bool>,
    is_over: Cell<bool>,
    /// The configuration that was last accepted.
    pub config: RefCell<Option<Rc<Config>>>,
    /// Cancelled when this run of the program is to end, however far it has come.
    abandon: RefCell<CancellationToken>,
    /// Held while there is a debugger that is in no target yet.
    launching: Mutex<()>,
    undebugged: RefCell<Option<JoinHandle<()>>>,
}

impl Life {
    pub fn has_launched(&self) -> bool {
        self.config.borrow().is_some()
    }

    pub fn abandon(&self) -> CancellationToken {
        self.abandon.borrow().clone()
    }
}

impl Session {
    /// Breakpoints may come before the launch or after it, so the editor is asked for them at once.
    pub(super) fn initialize(&self, request: &Request) -> Result<Answer> {
        if self.life.is_initialized.replace(true) {
            fail!("This session is initialized already");
        }
        self.life.opens_terminals.set(request.raw_arguments["supportsRunInTerminalRequest"] == true);
        self.editor.set(Editor::new(&request.raw_arguments));
        let mut capabilities: Value = CAPABILITIES.iter().map(|name| (*name, true)).collect();
        capabilities["exceptionBreakpointFilters"] =
            json!([{"filter": "throw", "label": "C++: on throw"}, {"filter": "catch", "label": "C++: on catch"}]);
        Ok(Answer { body: capabilities, events: vec![("initialized", Value::Null)] })
    }

    /// Also `attach`: the keys say which it is.
    pub(super) async fn launch(self: &Rc<Self>, request: &Request) -> Result<Answer> {
        if !self.life.is_initialized.get() {
            fail!("`initialize` must come before `{}`", request.command);
        }
        if self.life.config.borrow().is_some() {
            fail!("This session has launched already");
        }
        let (config, warnings) = Config::parse(&request.raw_arguments)?;
        warnings.iter().for_each(|warning| self.say(warning));
        if request.command == "attach" && !config.names_target() {
            fail!("`attach` needs `processId`, or `miDebuggerServerAddress` for a gdbserver");
        }
        self.start_logs(&config)?;
        tracing::info!(target: "dap", "-> {} {}", request.command, request.raw_arguments);
        // `cancel` drops this request, but a debugger must be ended with care, so the work is a task that outlives it.
        let (session, given_up) = (self.clone(), self.life.abandon().drop_guard());
        let begun = spawn_local(async move { session.begin(Rc::new(config)).await }).await;
        given_up.disarm();
        begun.map_err(|cause| error!("gpusan-dap has a bug in the launch: {cause}"))??;
        self.start_if_ready().await
    }

    pub(super) async fn restart(self: &Rc<Self>, request: &Request) -> Result<Answer> {
        let before = self.life.config.borrow().clone().ok_or_else(|| error!("There is no program to restart"))?;
        // Helix sends the configuration unwrapped.
        let config = match request.raw_arguments.get("arguments").unwrap_or(&request.raw_arguments) {
            given if given.is_null() || *given == json!({}) || *given == json!([]) => before.clone(),
            given => Rc::new(Config::parse(given)?.0),
        };
        if before.server.is_some() && !before.use_extended_remote {
            fail!(
                "gdbserver would exit with the program. To restart, run it with `--multi` and set `useExtendedRemote`."
            );
        }
        self.start_logs(&config)?;
        self.continued().into_iter().for_each(|(name, body)| self.peer.event(name, body));
        self.close_targets(None).await;
        (0..self.targets.take().len()).for_each(|index| self.handles.borrow_mut().forget_stop(index));
        if !self.life.is_over.get() {
            self.life.abandon.take();
        }
        self.begin(config).await.inspect_err(|_| self.peer.event("terminated", Value::Null))?;
        self.start_if_ready().await
    }

    fn start_logs(&self, config: &Config) -> Result<()> {
        if let Some(path) = &config.log_file {
            crate::log::open(&config.directory().join(path))?;
        }
        let wanted = [("mi", config.echoes_mi), ("dap", config.echoes_dap || config.echoes_responses)];
        let mut lines = crate::log::echo(wanted.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| *name).collect());
        let peer = self.peer.clone();
        spawn_local(async move {
            while let Some(line) = lines.recv().await {
                peer.output("console", &line);
            }
        });
        Ok(())
    }

    /// Makes a target that waits for `configurationDone`, or runs a program that needs none.
    async fn begin(self: &Rc<Self>, config: Rc<Config>) -> Result<()> {
        let is_job = config.mpi.is_some();
        let (launching, abandon) = (self.life.launching.lock().await, self.life.abandon());
        let window = abandon.run_until_cancelled(self.open_window(&config)).await.ok_or(Error::Cancelled)?;
        let before = self.life.config.replace(Some(config.clone()));
        let launch = async {
            let planned = abandon.run_until_cancelled(self.plan_sanitizers(&config)).await.ok_or(Error::Cancelled)?;
            let Some(config) = planned? else { return Ok(()) };
            if is_job {
                return self.launch_job(&config, window, &abandon).await;
            }
            if config.no_debug && config.starts_program() {
                let started = abandon.run_until_cancelled(self.run_undebugged(&config, window)).await;
                self.life.undebugged.replace(Some(started.ok_or(Error::Cancelled)??));
                return Ok(());
            }
            self.launch_target(&config, window, &abandon).await.map_err(|cause| explain_failure(&config, cause))
        };
        launch.await.inspect_err(|_| drop(self.life.config.replace(before)))?;
        drop(launching);
        self.bind_early_breakpoints().await;
        Ok(())
    }

    async fn launch_target(
        self: &Rc<Self>,
        config: &Config,
        window: Option<Window>,
        abandon: &CancellationToken,
    ) -> Result<()> {
        let (notifier, mut notifications) = mpsc::unbounded_channel();
        let mut launch = std::pin::pin!(launch::launch(config, self.sources(), window, notifier.clone(), abandon));
        // Messages tell why a launch is slow or fails, so they do not wait for it.
        let mut held = Vec::new();
        let launched = loop {
            tokio::select! {
                biased;
                Some(notification) = notifications.recv() => match notification {
                    Notification::Message(text) => self.peer.output("console", &text),
                    other => held.push(other),
                },
                launched = &mut launch => break Rc::new(launched?),
            }
        };
        held.into_iter().for_each(|notification| drop(notifier.send(notification)));
        let index = self.targets.borrow().len();
        self.targets.borrow_mut().push(launched.clone());
        self.relay(index, launched, notifications);
        Ok(())
    }

    async fn open_window(&self, config: &Config) -> Option<Window> {
        let kind = config.terminal().filter(|_| config.starts_program())?;
        let run = async |command: Vec<String>| {
            let kind = if kind == Console::External { "external" } else { "integrated" };
            let arguments = json!({"kind": kind, "title": config.title(), "cwd": config.directory(), "args": command});
            self.peer.ask("runInTerminal", arguments).await
        };
        let opened = match () {
            () if config.host != launch::Host::Local => Err(error!("it runs behind a `pipeTransport`")),
            () if !self.life.opens_terminals.get() => Err(error!("this editor opens none")),
            () => Window::open(run).await,
        };
        let explain = |cause: &Error| {
            self.say(&format!("The program has no terminal ({cause}). Its output is shown here, and it gets no input."))
        };
        opened.inspect_err(explain).ok()
    }

    pub(super) async fn configuration_done(self: &Rc<Self>) -> Result<Answer> {
        if self.is_configured.replace(true) { Ok(Answer::default()) } else { self.start_if_ready().await }
    }

    pub(super) async fn start_if_ready(self: &Rc<Self>) -> Result<Answer> {
        if let Some(answer) = self.start_sanitizers().await {
            return Ok(answer);
        }
        let ready = if self.is_configured.get() { self.targets.borrow().clone() } else { Vec::new() };
        for launched in ready {
            if self.life.abandon().is_cancelled() {
                return Err(Error::Cancelled);
            }
            if let Err(cause) = launched.start().await {
                let cause =
                    self.life.config.borrow().iter().fold(cause, |cause, config| explain_failure(config, cause));
                self.peer.output("important", &format!("{cause}\n"));
                self.close_targets(None).await;
                self.peer.event("terminated", Value::Null);
                return Err(cause);
            }
        }
        Ok(Answer::default())
    }

    pub(super) fn announce_process(&self, pid: Option<u32>, rank: Option<&launch::mpi::Rank>) {
        let Some(config) = self.life.config.borrow().clone().filter(|config| config.dump().is_none()) else {
            return;
        };
        let name = config.program.as_ref().map_or(config.title(), |program| program.display().to_string());
        let name = rank.map_or(name.clone(), |rank| format!("{name} (rank {})", rank.number));
        let is_local = config.is_local() && rank.is_none_or(|rank| rank.host.is_none());
        let method = if config.process_id().is_some() { "attach" } else { "launch" };
        self.peer.event(
            "process",
            json!({"name": name, "systemProcessId": pid, "isLocalProcess": is_local, "startMethod": method}),
        );
    }

    /// It is the only way to stop that Helix has, so it spares a process that was attached to.
    pub(super) async fn terminate(&self) -> Result<Answer> {
        self.close_targets(None).await;
        Ok(Answer { body: Value::Null, events: vec![("terminated", json!({}))] })
    }

    pub(super) async fn disconnect(&self, request: &Request) -> Result<Answer> {
        self.life.is_over.set(true);
        self.close_targets(request.raw_arguments["terminateDebuggee"].as_bool()).await;
        self.shut_down().await;
        Ok(Answer::default())
    }

    /// Ends all that is left, and lets the open requests be answered.
    pub(super) async fn shut_down(&self) {
        self.life.is_over.set(true);
        self.close_targets(None).await;
        let _ = tokio::time::timeout(LAST_ANSWERS, self.turn.lock()).await;
        tokio::task::yield_now().await;
    }

    pub(super) async fn close_targets(&self, ends_program: Option<bool>) {
        self.life.abandon().cancel();
        drop(self.life.launching.lock().await);
        let targets = self.targets.borrow().clone();
        // A job's ranks cannot outlive their launcher.
        let ends_program = ends_program.filter(|_| self.job().is_none());
        tokio::join!(self.end_job(), join_all(targets.iter().map(|launched| launched.close(ends_program))));
        join_all(self.life.undebugged.take()).await;
    }

    pub(super) fn say(&self, text: &str) {
        self.peer.output("console", &format!("{text}\n"));
    }
}
