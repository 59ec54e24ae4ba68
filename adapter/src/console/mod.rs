//! The debug console. Knows neither DAP nor MI.

mod complete;
mod find;
mod focus;
mod grammar;
mod help;
mod listings;
pub mod ranks;

use crate::Result;
use crate::model::expression::may_have_effects;
use crate::model::{Radix, ThreadKey, WaveKey, counted, type_name};
use crate::search::Progress;
use crate::sources::Sources;
use crate::stop::{FrameRef, Stop};
use crate::target::{Condition, Target};
use crate::view::{self, Row, Viewer};
use grammar::{Command, Line};
use std::path::PathBuf;
use std::rc::Rc;

pub struct Console<'a> {
    pub target: &'a Rc<Target>,
    pub sources: &'a Sources,
    /// The frame that the editor has selected.
    pub selected: Option<FrameRef>,
}

/// What the editor must be told, or the session must do, because of a line.
#[derive(Debug, PartialEq)]
pub enum Effect {
    None,
    FocusMoved,
    ValuesChanged,
    Resumed,
    Break { file: PathBuf, line: u32, condition: Option<Condition> },
    Unbreak { file: PathBuf, line: u32 },
}

fn text(text: String, effect: Effect) -> Result<(Row, Effect)> {
    Ok((Row::new("", text), effect))
}

impl Console<'_> {
    pub async fn run(&self, line: &str, progress: Progress<'_>) -> Result<(Row, Effect)> {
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

    async fn is_variable(&self, word: &str) -> bool {
        let described = async {
            let (stop, call) = self.in_focus().await?;
            stop.debugger.describe(Some(stop.context(call).await?), word).await
        };
        described.await.is_ok_and(|found| !type_name::is_function(&found.type_name))
    }

    async fn expression(&self, expression: &str) -> Result<(Row, Effect)> {
        let (stop, call) = self.at_stop().await?;
        let row = view::watch::evaluate(viewer(&stop), call, expression).await?;
        Ok((row, if may_have_effects(expression) { Effect::ValuesChanged } else { Effect::None }))
    }

    async fn command(&self, command: Command<'_>, progress: Progress<'_>) -> Result<(Row, Effect)> {
        match command {
            Command::Help => text(help::all(), Effect::None),
            Command::Usage(word) => fail!("{}", help::usage(word)),
            Command::ShowFocus => {
                let (stop, _, key) = self.in_wave().await?;
                text(focus::describe(&stop, key).await?, Effect::None)
            }
            Command::Lane(lane) => {
                let (stop, _, key) = self.in_wave().await?;
                text(focus::go_to(&stop, &stop.wave(key).await?, Some(lane)).await?, Effect::FocusMoved)
            }
            Command::Wave(name, lane) => {
                let (stop, call) = self.at_stop().await?;
                text(focus::go_to(&stop, &focus::find_wave(&stop, call, name).await?, lane).await?, Effect::FocusMoved)
            }
            Command::Item(item, qualifiers) => {
                let (stop, call) = self.at_stop().await?;
                let (wave, lane) = focus::find_item(&stop, call, item, qualifiers).await?;
                text(focus::go_to(&stop, &wave, Some(lane)).await?, Effect::FocusMoved)
            }
            Command::Lanes(expression) => {
                let (stop, call, _) = self.in_wave().await?;
                text(listings::lanes(&stop, call, expression).await?, Effect::None)
            }
            Command::Waves => text(listings::waves(&*self.target.stop()?).await?, Effect::None),
            Command::Find(condition, extent) => {
                let (reply, effect) = find::run(&*self.target.stop()?, condition, extent, progress).await?;
                text(reply, effect)
            }
            Command::Registers => {
                let (stop, call) = self.in_focus().await?;
                text(listings::registers(&stop, call).await?, Effect::None)
            }
            Command::Memory { address, count, format } => {
                let (stop, call) = self.in_focus().await?;
                text(listings::memory(&stop, call, address, count, format).await?, Effect::None)
            }
            Command::Break { file, line, condition } => text(
                String::new(),
                Effect::Break { file: self.source_file(file).await?, line, condition: Condition::parse(condition) },
            ),
            Command::Unbreak { file, line } => {
                text(String::new(), Effect::Unbreak { file: self.source_file(file).await?, line })
            }
            Command::Advance { file, line, reach } => {
                let (stop, call) = self.in_focus().await?;
                let file = match file {
                    Some(file) => self.sources.for_debugger(&self.source_file(file).await?),
                    None => stop
                        .frame(call)
                        .await?
                        .location
                        .file
                        .ok_or_else(|| error!("This frame has no source: use `advance FILE:LINE`"))?,
                };
                let count = self.target.advance(stop.context_or_caller(call).await?, file, line, reach).await?;
                let word = if call.thread.wave().is_some() { stop.debugger.words().wave } else { "thread" };
                text(format!("Running {} to line {line}.", counted(count, word)), Effect::Resumed)
            }
            Command::Leave => {
                self.target.leave().await?;
                text("Running on, with the kernel's breakpoints off until the next stop.".into(), Effect::Resumed)
            }
            Command::Exec(line) => self.exec(line).await,
        }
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

    async fn exec(&self, line: &str) -> Result<(Row, Effect)> {
        let before = self.in_focus().await.ok();
        let outcome = self.target.run_typed(before.as_ref().map(|(_, call)| *call), line).await?;
        let Some((stop, call)) = before.filter(|_| !outcome.resumed) else { return text(outcome.text, Effect::None) };
        match outcome.focus.filter(|(thread, _, lane)| (*thread, *lane) != (call.thread, call.lane)) {
            Some((_, Some(wave), lane)) => stop.focus_wave(&wave, Some(lane)).await?,
            Some((ThreadKey::Host(number), ..)) => stop.focus_host(number),
            _ => return text(outcome.text, Effect::ValuesChanged),
        }
        text(outcome.text, Effect::FocusMoved)
    }
}

/// A search can take long, and changes nothing until it ends.
pub fn is_search(line: &str) -> bool {
    matches!(grammar::parse(line), Line::Command(Command::Find(..)))
}

/// The wave and lane in focus, unless it is a host thread.
pub async fn describe_focus(stop: &Stop) -> Option<String> {
    focus::describe(stop, stop.focus().wave()?).await.ok()
}

fn viewer(stop: &Stop) -> Viewer<'_> {
    Viewer { stop, radix: Radix::Natural, is_flat: true }
}
