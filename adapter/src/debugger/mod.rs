//! What all gdbs share, translated from MI to the model. What differs is in [`dialect`].

mod aliases;
mod attach;
mod breakpoints;
mod code;
mod deferred_symbols;
pub mod dialect;
mod evaluate;
mod events;
mod hooks;
mod interrupt;
mod invocation;
mod members;
mod memory;
mod parse;
mod paths;
mod processes;
mod program;
mod run;
mod settings;
mod stack;
mod symbols;
mod typed;
mod types;
mod variables;
mod watchpoints;

pub use aliases::FALSE_HIT;
pub use breakpoints::{Access, Binding, BreakpointLocation, BreakpointSpec};
pub use evaluate::truth_of;
pub use events::{Event, Events, FailedCall, RawStop};
pub use hooks::{HostCall, HostEvent};
pub use interrupt::TracedProcess;
pub use invocation::Invocation;
pub use parse::{fragment_elements, may_wrap_bits};
pub use run::{Locking, Step, only_continues};
pub use settings::{Format, MAX_WHOLE_SIZE};
pub use typed::Outcome;

use crate::jit::{JitSourceMap, frameworks};
use crate::mi::{Command, Connection, Reply};
use crate::model::{FrameContext, Vocabulary};
use crate::sources::Sources;
use crate::{Error, Result};
use dialect::{Dialect, FrameSelection, Gpu};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

pub struct Debugger {
    mi: Rc<Connection>,
    dialect: Rc<dyn Dialect>,
    objects: RefCell<variables::Objects>,
    settings: settings::Settings,
    known: RefCell<types::Known>,
    full_paths: RefCell<HashMap<String, String>>,
    /// The program is behind a gdbserver.
    has_server: Cell<bool>,
    pub sources: Rc<Sources>,
    /// The dump that is open, if it is on this machine.
    pub local_dump: OnceCell<PathBuf>,
    /// Every line that goes in or out passes through it.
    pub jit: JitSourceMap,
    families: RefCell<aliases::Families>,
    unplaced: RefCell<HashMap<u32, breakpoints::Unplaced>>,
    processes: processes::Processes,
    symbols: Cell<deferred_symbols::Symbols>,
    memory: memory::State,
}

impl Debugger {
    /// Sets up a debugger that has just started, and learns its dialect from it.
    pub async fn greet(mi: Rc<Connection>, sources: Rc<Sources>) -> Result<Self> {
        let settings = settings::Settings::default();
        let ((), dialect) = tokio::join!(settings.start(&mi), dialect::detect(&mi));
        let dialect = Rc::<dyn Dialect>::from(dialect?);
        let listener = dialect.clone();
        mi.on_library(move |library| listener.note_library(library));
        Ok(Self {
            mi,
            dialect,
            settings,
            known: RefCell::default(),
            sources,
            objects: RefCell::default(),
            full_paths: RefCell::default(),
            has_server: Cell::default(),
            local_dump: OnceCell::new(),
            jit: JitSourceMap::default(),
            families: RefCell::default(),
            unplaced: RefCell::default(),
            processes: Default::default(),
            symbols: Cell::default(),
            memory: memory::State::default(),
        })
    }

    pub fn name(&self) -> &'static str {
        self.dialect.name()
    }

    pub fn gpu(&self) -> Result<&dyn Gpu> {
        self.dialect
            .gpu()
            .ok_or_else(|| error!("There are no waves: the debugger is plain gdb, not ROCgdb, cuda-gdb or gdb-oneapi"))
    }

    /// Why no variable can be read in this frame, if none can.
    pub fn refuses_variables(&self, context: FrameContext) -> Option<&'static str> {
        if context.is_triton {
            return Some(frameworks::TRITONS_VARIABLES);
        }
        context.thread.wave().and(self.dialect.gpu()?.capabilities().refuses_variables)
    }

    pub fn words(&self) -> Vocabulary {
        self.dialect.gpu().map_or(Vocabulary::NEUTRAL, |gpu| gpu.capabilities().words)
    }

    /// Why the debugger has quit by itself, if the last that it printed shows that.
    pub fn explain_exit(&self, last_words: &str) -> Option<String> {
        self.dialect.explain_exit(last_words)
    }

    pub async fn close(&self) {
        self.mi.close().await;
    }

    /// Runs commands in a frame, as one batch. They fail together if the debugger could not go there.
    async fn all_at(&self, context: Option<FrameContext>, commands: Vec<Command>) -> Result<Vec<Result<Reply>>> {
        let mut selection = self.selection(context)?;
        if let (Some(shortcut), Some(first)) = (selection.shortcut.take(), selection.prelude.first_mut()) {
            *first = shortcut.command;
            let (prelude, replies) = self.send_selected(selection, commands.clone()).await;
            if prelude.iter().all(Result::is_ok) && prelude[0].as_ref().is_ok_and(shortcut.has_arrived) {
                return Ok(replies);
            }
            selection = self.selection(context)?;
        }
        self.all_selected(selection, commands).await
    }

    fn selection(&self, context: Option<FrameContext>) -> Result<FrameSelection> {
        context.map_or(Ok(FrameSelection::default()), |context| self.dialect.selection(context))
    }

    async fn all_selected(&self, selection: FrameSelection, commands: Vec<Command>) -> Result<Vec<Result<Reply>>> {
        let (prelude, replies) = self.send_selected(selection, commands).await;
        prelude.into_iter().try_for_each(|reply| reply.map(drop)).map(|()| replies)
    }

    /// Queues the commands at once. Gives the replies to the prelude, and those to the commands.
    fn send_selected(
        &self,
        selection: FrameSelection,
        commands: Vec<Command>,
    ) -> impl Future<Output = (Vec<Result<Reply>>, Vec<Result<Reply>>)> + use<> {
        let prelude = self.mi.send_all(selection.prelude);
        let with_options = |command| {
            selection
                .options
                .iter()
                .fold(command, |command: Command, &(option, number)| command.context(option, number))
        };
        let replies = self.mi.send_all(commands.into_iter().map(with_options).collect::<Vec<_>>());
        async { (prelude.await, replies.await) }
    }

    async fn at(&self, context: impl Into<Option<FrameContext>>, command: Command) -> Result<Reply> {
        self.all_at(context.into(), vec![command]).await?.pop().unwrap_or(Err(Error::Cancelled))
    }

    /// Like [`all_at`](Self::all_at), for commands that must not run at all in the wrong frame.
    async fn change_at(&self, context: Option<FrameContext>, commands: Vec<Command>) -> Result<Vec<Result<Reply>>> {
        self.all_at(context, Vec::new()).await?;
        self.all_selected(self.selection(context)?, commands).await
    }

    /// Takes the reply to a command that may call a function. If that faults or is interrupted, gdb goes back to where it was,
    /// but gdb 13 first reports a stop inside the function.
    fn after_call(&self, reply: Result<Reply>) -> Result<Reply> {
        if matches!(&reply, Err(Error::Refused(why)) if why.contains("has restored the context")) {
            self.mi.disown_stop();
        }
        reply
    }

    async fn change(&self, context: impl Into<Option<FrameContext>>, command: Command) -> Result<Reply> {
        self.change_at(context.into(), vec![command]).await?.pop().unwrap_or(Err(Error::Cancelled))
    }
}
