//! How a walk has ended, in words.

use super::goal::Unwatched;
use super::non_finite::Kind;
use crate::Error;
use crate::model::frame::{bare_name, short_name};
use crate::model::{Location, counted, lane_set};

const MAX_UNWATCHED: usize = 6;

pub struct Outcome {
    pub(super) sought: Sought,
    pub(super) ending: Ending,
    pub(super) wave: Option<String>,
    /// The vendor's word for a wave, or `thread`.
    pub(super) noun: &'static str,
    pub(super) steps: usize,
    pub(super) unwatched: Unwatched,
}

pub enum Sought {
    NonFinite(Kind),
    /// With the lanes in which it held at the start.
    Condition {
        text: String,
        held: Vec<u32>,
    },
}

pub enum Ending {
    Found(Box<Finding>),
    HoldsAlready,
    FunctionEnded(Location),
    ThreadEnded,
    ProgramEnded,
    Breakpoint,
    Fault,
    Interrupted,
    Cancelled,
    Failed(Error),
}

pub struct Finding {
    /// The variable's part, or the condition.
    pub subject: String,
    pub lanes: Vec<u32>,
    /// All lanes that have only just come to the statement's end.
    pub just_ran: Vec<u32>,
    pub location: Location,
    pub text: Option<String>,
    /// Where it was seen, if the statement at `location` is not known to have done it.
    pub noticed_at: Option<Location>,
    /// The statement's operands and the condition's variables, with their values in the first lane.
    pub before: Vec<(String, String)>,
    pub after: Vec<(String, String)>,
}

impl Outcome {
    pub fn lines(&self) -> Vec<String> {
        let (noun, steps) = (self.noun, counted(self.steps, "step"));
        let why = match &self.ending {
            Ending::Found(finding) => return [self.finding(finding), self.caveats()].concat(),
            Ending::HoldsAlready => {
                let lanes = if self.wave.is_some() { " in every active lane" } else { "" };
                return vec![format!("The condition holds already{lanes}, so the {noun} has not moved.")];
            }
            Ending::FunctionEnded(end) => {
                format!("The {noun} is at the end of {}", short_name(bare_name(end.function_name())))
            }
            Ending::ThreadEnded => format!("The {noun} has ended"),
            Ending::ProgramEnded => "The program has ended".into(),
            Ending::Breakpoint => "A breakpoint has stopped `until`".into(),
            Ending::Fault => "A fault has stopped `until`".into(),
            Ending::Interrupted => "`until` was interrupted".into(),
            Ending::Cancelled => "`until` was cancelled".into(),
            Ending::Failed(cause) => format!("`until` cannot go on: {}", cause.to_string().trim_end_matches('.')),
        };
        let result = match &self.sought {
            Sought::NonFinite(Kind::Nan) => "No new NaN was seen".into(),
            Sought::NonFinite(Kind::Infinity) => "No new infinity was seen".into(),
            Sought::Condition { text, .. } => format!("`{text}` was not seen to become true"),
        };
        [vec![format!("{why}. {result} in {steps}.")], self.caveats()].concat()
    }

    fn finding(&self, finding: &Finding) -> Vec<String> {
        let Finding { subject, location, .. } = finding;
        let what = match self.sought {
            Sought::NonFinite(Kind::Nan) => "a NaN",
            Sought::NonFinite(Kind::Infinity) => "an infinity",
            Sought::Condition { .. } => "true",
        };
        let lanes = self.wave.as_ref().map(|wave| format!(" in {} of {wave}", lane_set::describe(&finding.lanes)));
        let (lanes, steps) = (lanes.unwrap_or_default(), counted(self.steps, "step"));
        let mut lines = vec![match &finding.noticed_at {
            None => format!("{location} made `{subject}` {what}{lanes}, after {steps}."),
            Some(now) => format!(
                "`{subject}` is {what}{lanes} at {now}, after {steps}. Either {location} wrote it through a pointer, or optimised code has run an earlier line late."
            ),
        }];
        lines.extend(finding.text.iter().map(|text| format!("    {}", gpusan_reports::render::printable(text.trim()))));
        let lane = self.wave.as_ref().and(finding.lanes.first()).map(|lane| format!(", in lane {lane}"));
        for (when, values) in [("Before that line", &finding.before), ("After it", &finding.after)] {
            let listed: Vec<_> = values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            if !listed.is_empty() {
                lines.push(format!("{when}{}: {}", lane.as_deref().unwrap_or(""), listed.join(", ")));
            }
        }
        lines
    }

    fn caveats(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Sought::Condition { held, .. } = &self.sought
            && !held.is_empty()
        {
            lines.push(format!("It held from the start in {}, which does not count.", lane_set::describe(held)));
        }
        if !self.unwatched.is_empty() {
            let mut all: Vec<_> = self.unwatched.iter().collect();
            all.sort_by_key(|(_, location)| *location);
            let listed = all.iter().take(MAX_UNWATCHED).map(|(name, location)| format!("`{name}` at {location}"));
            let more = (all.len() > MAX_UNWATCHED).then(|| format!("and {} more", all.len() - MAX_UNWATCHED));
            lines.push(format!("Could not be read on the way: {}.", listed.chain(more).collect::<Vec<_>>().join(", ")));
        }
        lines
    }
}
