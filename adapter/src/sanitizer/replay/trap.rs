//! One finding's breakpoint, and which of its hits is the finding.

use super::pass::{self, Origin, Pass};
use super::work_item::{self, Presence};
use crate::Result;
use crate::debugger::BreakpointSpec;
use crate::jit::frameworks::is_python;
use crate::model::expression::source::Code;
use crate::model::frame::{bare_name, base_name};
use crate::model::{Filter, Frame, Location, StopInfo};
use crate::sanitizer::facts;
use crate::sources::Sources;
use crate::stop::{FrameRef, Stop};
use crate::target::{BreakpointId, Status, Target};
use gpusan_reports::{Finding, WorkItem};
use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

/// How many of the user's callers in the log must be on the live stack.
const CALLERS_COMPARED: usize = 3;

pub struct Trap {
    finding: Finding,
    /// `Finding 2 (out-of-bounds at bugs.cu:9)`.
    name: String,
    sources: Rc<Sources>,
    breakpoint: BreakpointId,
    spec: BreakpointSpec,
    source: Option<PathBuf>,
    progress: Cell<Progress>,
    origins: RefCell<Vec<Origin>>,
    /// Holds in the guilty pass.
    pass_condition: RefCell<Option<String>>,
}

/// The nearest that the program has come to the finding.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Progress {
    Nowhere,
    OtherCallers,
    OtherOffsets,
    Shown,
}

pub struct Catch<'a> {
    pub kind: &'a str,
    pub info: StopInfo,
    pub explanation: String,
}

impl Trap {
    pub async fn set(target: &Target, finding: &Finding, name: String, sources: Rc<Sources>) -> Result<Self> {
        let frame =
            finding.user_frame().ok_or_else(|| error!("the log names no line or function of the program's."))?;
        let source = frame.file.as_deref().and_then(|file| sources.local_file(file));
        if let Some(file) = frame.file.as_deref().filter(|file| source.is_none() && sources.is_ambiguous(file)) {
            fail!("{}", sources.take_remarks().pop().unwrap_or(format!("{file} fits several files equally.")));
        }
        let spec = match (&frame.file, frame.line, &frame.function) {
            // The program may have been built where the log was made, or here. Only the file's name is sure to fit.
            (Some(file), Some(line), _) => BreakpointSpec::Line { file: base_name(file).to_owned(), line },
            (_, _, Some(function)) => BreakpointSpec::Function(bare_name(function).to_owned()),
            _ => fail!("the log has neither its line nor its function."),
        };
        let condition = item_condition(target, finding);
        Ok(Self {
            breakpoint: target.add_internal_breakpoint(spec.clone(), source.clone(), condition).await?,
            finding: finding.clone(),
            name,
            sources,
            spec,
            source,
            progress: Cell::new(Progress::Nowhere),
            origins: RefCell::default(),
            pass_condition: RefCell::default(),
        })
    }

    /// `Some` if this hit is to be shown as the finding.
    pub async fn spring(&self, target: &Target, stop: &Stop) -> Result<Option<Catch<'_>>> {
        if !self.is_hit(target, stop).await? {
            return Ok(None);
        }
        let catch = self.judge(target, stop).await?;
        // The debugger may be known to understand more by now.
        let terms = [item_condition(target, &self.finding), self.pass_condition.borrow().clone()];
        let terms: Vec<_> = terms.iter().flatten().map(|term| format!("({term})")).collect();
        target.change_condition(self.breakpoint, (!terms.is_empty()).then(|| terms.join(" && ")));
        Ok(catch)
    }

    async fn is_hit(&self, target: &Target, stop: &Stop) -> Result<bool> {
        let Some((status, _)) = target.breakpoint_status(self.breakpoint) else { return Ok(false) };
        // A function can be compiled for both sides.
        let is_on_its_side = target.debugger.gpu().is_err() || self.finding.is_on_device() == stop.info.wave.is_some();
        if !is_on_its_side {
            return Ok(false);
        }
        let here = stop.stack(stop.info.thread, stop.info.lane).await?[0].location.clone();
        let is_shared = matches!(status, Status::Bound { file, line } if here.has_source() && (&file, line) == (&here.file, here.line));
        let is_namesake = match (&self.source, self.local_copy(&here)) {
            (Some(logged), Some(live))
                if matches!(self.spec, BreakpointSpec::Line { .. }) && !self.was_compiled_from(stop, &here) =>
            {
                crate::sources::read(logged) != crate::sources::read(&live)
            }
            _ => false,
        };
        Ok((stop.breakpoint == Some(self.breakpoint) || is_shared) && !is_namesake)
    }

    /// Whether the log's line is in a generated file, and was made from this line of the user's.
    fn was_compiled_from(&self, stop: &Stop, here: &Location) -> bool {
        let (BreakpointSpec::Line { file, line }, Some(own), Some(own_line)) = (&self.spec, &here.file, here.line)
        else {
            return false;
        };
        stop.debugger.jit.to_debugger(own, own_line).iter().any(|alias| base_name(&alias.0) == file && alias.1 == *line)
    }

    async fn judge(&self, target: &Target, stop: &Stop) -> Result<Option<Catch<'_>>> {
        let words = target.debugger.words();
        let presence = match guilty_item(&self.finding) {
            Some(item) => Some(work_item::find(stop, item).await?),
            None => None,
        };
        let (info, doubt) = match presence {
            Some(Presence::Elsewhere) => return Ok(None),
            Some(Presence::Here(wave, lane)) => (StopInfo::in_wave(wave, lane, stop.info.reason.clone()), None),
            Some(Presence::Unknown) => (
                stop.info.clone(),
                Some(format!("The debugger cannot tell whether this is the {} in the log.", words.item)),
            ),
            None | Some(Presence::InGroup) => {
                let doubt = format!("The log names no {}, so this is the first to come here.", words.item);
                (stop.info.clone(), self.finding.is_on_device().then_some(doubt))
            }
        };
        let (thread, lane) = (info.thread, info.lane);
        let stack = stop.stack(thread, lane).await?;
        if !self.has_logged_callers(&stack) {
            self.reach(Progress::OtherCallers);
            return Ok(None);
        }
        let call = FrameRef { thread, lane, index: 0 };
        let Some((when, is_last)) = self.place_in_time(stop, call, &stack, doubt.is_none()).await else {
            return Ok(None);
        };
        self.reach(Progress::Shown);
        if is_last {
            target.remove_breakpoint(self.breakpoint);
        }
        let who = info.wave.as_ref().map(|wave| format!(", in {} lane {lane}", stop.name(wave))).unwrap_or_default();
        let stopped = format!("Stopped before it, at {}{who}.", stack[0].location);
        let sentences = [Some(facts::describe(&self.finding)), Some(stopped), doubt, Some(when)];
        let explanation = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
        Ok(Some(Catch { kind: &self.finding.kind, info, explanation }))
    }

    /// How this pass is related to the guilty one, and whether the search ends with it. `None` to wait for another.
    async fn place_in_time(
        &self,
        stop: &Stop,
        call: FrameRef,
        stack: &[Frame],
        is_guilty_item: bool,
    ) -> Option<(String, bool)> {
        let BreakpointSpec::Line { line, .. } = self.spec else {
            return Some((
                "The log has lost the line, so this is the function's start, in its first call.".into(),
                true,
            ));
        };
        let here = &stack[0].location;
        let line = here.line.filter(|_| self.was_compiled_from(stop, here)).unwrap_or(line);
        if here.line != Some(line) {
            return Some((
                format!(
                    "Line {line} has no code in this build, so this is the first hit of the next line that has code."
                ),
                true,
            ));
        }
        // A call such as `memcpy` touches more than its arguments show. An atomic has no direction.
        let is_own_access = self.finding.frames().first() == self.finding.user_frame() || self.finding.access.is_none();
        let accesses = self
            .text(here)
            .and_then(|text| Code::new(&text).accesses_ahead(line))
            .filter(|_| is_own_access && is_guilty_item);
        let mut origins = self.origins.take();
        let pass = pass::examine(stop, call, &self.finding, &accesses.unwrap_or_default(), &mut origins).await;
        self.origins.replace(origins);
        let is_in_loop = || {
            let mut places = stack.iter().map(|frame| &frame.location);
            places.any(|place| {
                self.text(place).zip(place.line).is_some_and(|(text, line)| Code::new(&text).is_in_loop(line))
            })
        };
        let is_first = self.pass_condition.borrow().is_none();
        let remark = match pass {
            Pass::Guilty(evidence) => return Some((evidence, true)),
            Pass::Innocent(condition) => {
                self.pass_condition.replace(Some(condition));
                self.reach(Progress::OtherOffsets);
                // Outside a loop, the offset may differ only because the pointer is not the allocation's start.
                let remark = "This is the line's first hit, and its offset is not the log's. Continue to reach the logged offset.";
                return (is_first && !is_in_loop()).then(|| (remark.into(), false));
            }
            Pass::Unknown if !is_first => {
                "This iteration's address cannot be worked out, so it is not necessarily the bad one."
            }
            Pass::Unknown if is_in_loop() => {
                "The line is in a loop: this is the first iteration, and not necessarily the bad one."
            }
            Pass::Unknown => "This is the line's first hit. If the line runs again, a later hit may be the bad one.",
        };
        Some((remark.into(), true))
    }

    /// A helper can be called from many places.
    fn has_logged_callers(&self, stack: &[Frame]) -> bool {
        let live: Vec<_> = stack
            .iter()
            .skip(1)
            .filter_map(|frame| Some((base_name(frame.location.file.as_deref()?), frame.location.line?)))
            .collect();
        let own = self.finding.user_frame();
        let callers = self.finding.frames().iter().skip_while(|frame| Some(*frame) != own).skip(1);
        let logged = callers
            .filter(|frame| !frame.is_library())
            .filter_map(|frame| Some((base_name(frame.file.as_deref()?), frame.line?)));
        // Old releases of compute-sanitizer repeat the faulting frame.
        let is_repeat = |&(_, line): &(&str, u32)| own.is_some_and(|own| own.line == Some(line));
        live.is_empty()
            || logged.filter(|caller| !is_repeat(caller)).take(CALLERS_COMPARED).all(|caller| live.contains(&caller))
    }

    fn local_copy(&self, location: &Location) -> Option<PathBuf> {
        self.sources.local_file(location.file.as_deref()?)
    }

    fn text(&self, location: &Location) -> Option<String> {
        self.sources.text(location.file.as_deref()?)
    }

    fn reach(&self, progress: Progress) {
        if progress > self.progress.get() {
            self.progress.set(progress);
        }
    }

    /// For when the program has ended. `None` if the finding was shown.
    pub fn why_missed(&self, target: &Target) -> Option<String> {
        let (_, was_ever_bound) = target.breakpoint_status(self.breakpoint)?;
        let why = match (self.progress.get(), guilty_item(&self.finding)) {
            (Progress::Shown, _) => return None,
            _ if !was_ever_bound
                && self.finding.user_frame().and_then(|own| own.file.as_deref()).is_some_and(is_python) =>
            {
                "could not be bound: no code was found for it in this run.".to_owned()
            }
            _ if !was_ever_bound => {
                "could not be bound: no code was found for it. Check that this is the program that the log is from. Build with -g (nvcc: -g -G; hipcc, icpx: -g -O0)."
                    .to_owned()
            }
            (Progress::OtherOffsets, _) => {
                "was never reached: its line ran, but no iteration had the log's offset.".to_owned()
            }
            (Progress::OtherCallers, _) => {
                "was never reached: its line ran, but never from the log's callers.".to_owned()
            }
            (Progress::Nowhere, Some(item)) => format!(
                "was never reached by {}. Are the arguments and the sources those of the logged run?",
                item.describe(self.finding.tool)
            ),
            (Progress::Nowhere, None) => {
                "was never reached. Are the arguments and the sources those of the logged run?".to_owned()
            }
        };
        Some(format!("{} {why}", self.name))
    }
}

/// The one that the finding's message names.
fn guilty_item(finding: &Finding) -> Option<&WorkItem> {
    finding.work_items.first().filter(|_| finding.is_on_device())
}

fn item_condition(target: &Target, finding: &Finding) -> Option<String> {
    // The debugger would parse the condition, which is C, as Fortran.
    let is_fortran = finding.user_frame()?.is_fortran();
    let gpu = target.debugger.gpu().ok().filter(|_| !is_fortran)?;
    gpu.filter_condition(Filter::Group(Default::default()))?;
    work_item::condition(gpu, guilty_item(finding)?)
}
