//! The debug console's commands for one target. Each gives a typed [`Reply`], which a front puts in words.

mod buffers;
mod complete;
mod find;
mod focus;
mod grammar;
mod help;
mod listings;
pub mod past;
pub mod ranks;
mod reply;
pub mod text;

pub use find::Search;
pub use focus::Focus;
pub use help::words as command_words;
pub use listings::{MemoryDump, WaveCensus};
pub use reply::{Effect, RankState, Reply};

use crate::Result;
use crate::lanes;
use crate::model::expression::may_have_effects;
use crate::model::{Expr, Radix, ThreadKey, TypeKind, Wave, WaveKey};
use crate::search::Progress;
use crate::sources::Sources;
use crate::stop::{FrameRef, Stop};
use crate::target::{Condition, Reach, Target};
use crate::view::{self, Viewer};
use async_trait::async_trait;
use grammar::{Command, Line};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Where `break` keeps its breakpoints, which are every target's.
#[async_trait(?Send)]
pub trait Breakpoints {
    /// Returns the line that the breakpoint is bound to, or `None` while it is pending.
    async fn add(&self, file: &Path, line: u32, condition: Option<Condition>) -> Result<Option<u32>>;

    async fn remove(&self, file: &Path, line: u32) -> Result<()>;
}

pub struct Console<'a> {
    pub target: Rc<Target>,
    pub sources: Rc<Sources>,
    pub breakpoints: &'a dyn Breakpoints,
    /// The frame that the user has selected.
    pub selected: Option<FrameRef>,
    /// The rank to name in an error about waves.
    pub rank: Option<u32>,
}

impl Console<'_> {
    pub async fn run(&self, line: &str, progress: Progress<'_>) -> Result<(Reply, Effect)> {
        match grammar::parse(line) {
            Line::Word(word, _) if self.is_variable(word).await => self.expression(word).await,
            Line::Command(command) | Line::Word(_, command) => self.command(command, progress).await,
            Line::Expression(expression) => self.expression(expression).await,
        }
    }

    async fn at_stop(&self) -> Result<(Rc<Stop>, FrameRef)> {
        let stop = self.target.stop()?;
        let call = match self.selected {
            Some(call) => call,
            None => stop.top_call(stop.focus()).await?,
        };
        Ok((stop, call))
    }

    async fn in_wave(&self) -> Result<(Rc<Stop>, FrameRef, WaveKey)> {
        self.target.debugger.gpu()?;
        let (stop, call) = self.at_stop().await?;
        let word = stop.debugger.words().wave;
        let key = call
            .thread
            .wave()
            .ok_or_else(|| error!("This is a host thread. Go to a {word} first; `{word}s` lists them."))?;
        Ok((stop, call, key))
    }

    /// The selected call in the focused lane, or that lane's top frame if the focus has left the call.
    async fn in_focus(&self) -> Result<(Rc<Stop>, FrameRef)> {
        let (stop, call) = self.at_stop().await?;
        let call = match stop.in_focus(call).await {
            Ok(call) => call,
            Err(_) => stop.top_call(call.thread).await?,
        };
        Ok((stop, call))
    }

    pub async fn is_variable(&self, word: &str) -> bool {
        let described = async {
            let (stop, call) = self.in_focus().await?;
            let name = Expr::variable(word).ok_or_else(|| error!("`{word}` is no name"))?;
            lanes::describe(&stop, stop.context(call).await?, &name).await
        };
        described.await.is_ok_and(|found| found.declared.kind != TypeKind::Function)
    }

    async fn expression(&self, expression: &str) -> Result<(Reply, Effect)> {
        let (stop, call) = self.at_stop().await?;
        let row = view::watch::evaluate(viewer(&stop), call, expression).await?;
        Ok((Reply::Value(row), if may_have_effects(expression) { Effect::ValuesChanged } else { Effect::None }))
    }

    async fn command(&self, command: Command<'_>, progress: Progress<'_>) -> Result<(Reply, Effect)> {
        let go_to = async |stop: &Stop, wave: &Wave, lane| {
            Ok((Reply::Focus(focus::go_to(stop, wave, lane).await?), Effect::FocusMoved))
        };
        let reply = match command {
            Command::Usage(word) => fail!("{}", help::usage(word)),
            Command::Lane(lane) => {
                let (stop, _, key) = self.in_wave().await?;
                return go_to(&stop, &stop.wave(key).await?, Some(lane)).await;
            }
            Command::Wave(name, lane) => {
                let (stop, call) = self.at_stop().await?;
                return go_to(&stop, &focus::find_wave(&stop, call, name).await?, lane).await;
            }
            Command::Item(item, qualifiers) => {
                let (stop, call) = self.at_stop().await?;
                let (wave, lane) = focus::find_item(&stop, call, item, qualifiers).await?;
                return go_to(&stop, &wave, Some(lane)).await;
            }
            Command::Find(condition, extent) => {
                let search = find::run(&*self.target.stop()?, condition, extent, self.rank, progress).await?;
                let effect = if search.has_match() { Effect::FocusMoved } else { Effect::None };
                return Ok((Reply::Search(search), effect));
            }
            Command::Advance { file, line, reach } => {
                return Ok((self.advance(file, line, reach).await?, Effect::Resumed));
            }
            Command::Until(_) => fail!("`until` works only by itself, in an editor's console"),
            Command::Leave => return self.target.leave().await.map(|()| (Reply::Leaving, Effect::Resumed)),
            Command::Exec(line) => return self.exec(line).await,
            Command::Buffer(command) => Reply::Buffer(Box::pin(buffers::run(self, command, progress)).await?),
            Command::Help => Reply::Help,
            Command::ShowFocus => {
                let (stop, _, key) = self.in_wave().await?;
                Reply::Focus(Focus::in_wave(&stop, key).await?)
            }
            Command::Lanes(expression) => {
                let (stop, call, _) = self.in_wave().await?;
                listings::lanes(&stop, call, expression).await?
            }
            Command::Waves => listings::waves(&*self.target.stop()?).await?,
            Command::Registers => {
                let (stop, call) = self.in_focus().await?;
                listings::registers(&stop, call).await?
            }
            Command::Memory { address, count, format } => {
                let (stop, call) = self.in_focus().await?;
                listings::memory(&stop, call, address, count, format).await?
            }
            Command::Break { file, line, condition } => {
                let file = self.source_file(file).await?;
                let bound = self.breakpoints.add(&file, line, Condition::parse(condition)).await?;
                Reply::BreakpointSet { file, line: bound.unwrap_or(line), is_pending: bound.is_none() }
            }
            Command::Unbreak { file, line } => {
                let file = self.source_file(file).await?;
                self.breakpoints.remove(&file, line).await?;
                Reply::BreakpointRemoved { file, line }
            }
        };
        Ok((reply, Effect::None))
    }

    async fn advance(&self, file: Option<&str>, line: u32, reach: Reach) -> Result<Reply> {
        let (stop, call) = self.in_focus().await?;
        let file = match file {
            Some(file) => Some(self.sources.for_debugger(&self.source_file(file).await?)),
            None => stop.frame(call).await?.location.file,
        };
        let file = file.ok_or_else(|| error!("This frame has no source: use `advance FILE:LINE`"))?;
        let count = self.target.advance(stop.context_or_caller(call).await?, file, line, reach).await?;
        let noun = if call.thread.wave().is_some() { stop.debugger.words().wave } else { "thread" };
        Ok(Reply::Advancing { count, noun, line })
    }

    /// A short name means a file of the present stack, or else one under the working directory.
    async fn source_file(&self, name: &str) -> Result<PathBuf> {
        if let Ok((stop, call)) = self.at_stop().await {
            let stack = stop.stack(call.thread, call.lane).await?;
            let mut files = stack
                .iter()
                .filter_map(|frame| frame.location.file.as_deref())
                .map(|file| self.sources.for_editor(file).path);
            if let Some(file) = files.find(|file| file.ends_with(name)) {
                return Ok(file);
            }
        }
        self.sources.named_by_user(name)
    }

    /// A command that resumes the program has no [`Effect`], as the target itself tells of that.
    async fn exec(&self, line: &str) -> Result<(Reply, Effect)> {
        let before = self.in_focus().await.ok();
        let outcome = self.target.run_typed(before.as_ref().map(|(_, call)| *call), line).await?;
        let reply = Reply::DebuggerOutput(outcome.text);
        let Some((stop, call)) = before.filter(|_| !outcome.resumed) else { return Ok((reply, Effect::None)) };
        match outcome.focus.filter(|(thread, _, lane)| (*thread, *lane) != (call.thread, call.lane)) {
            Some((_, Some(wave), lane)) => stop.focus_wave(&wave, Some(lane)).await?,
            Some((ThreadKey::Host(number), ..)) => stop.focus_host(number),
            _ => return Ok((reply, Effect::ValuesChanged)),
        }
        Ok((reply, Effect::FocusMoved))
    }
}

/// Whether a line searches the lanes or a buffer, which can take long, and changes nothing until it ends.
pub fn is_search(line: &str) -> bool {
    matches!(grammar::parse(line), Line::Command(Command::Find(..) | Command::Buffer(_)))
}

/// What to call such a line while it runs.
pub fn search_title(line: &str) -> &'static str {
    if matches!(grammar::parse(line), Line::Command(Command::Buffer(_))) { "Reading a buffer" } else { "Searching" }
}

/// What follows `until`, if that is the line's command. The engine runs it, as it outlasts the turn.
pub fn goal(line: &str) -> Option<&str> {
    if let Line::Command(Command::Until(goal)) = grammar::parse(line) { Some(goal) } else { None }
}

fn viewer(stop: &Stop) -> Viewer<'_> {
    Viewer { stop, radix: Radix::Natural, is_flat: true }
}
