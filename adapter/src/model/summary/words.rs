//! A summary in words.

use super::{Pattern, Summary, Variation};
use crate::model::{Value, lane_set};

const MAX_MEMBERS: usize = 3;

impl Summary {
    pub fn clauses(&self) -> Vec<String> {
        let named = |own: &Variation| match &*own.path {
            "" => own.clauses(),
            path => vec![format!("{path}: {}", own.clauses().join(", "))],
        };
        let more = self.0.len().saturating_sub(MAX_MEMBERS);
        self.0
            .iter()
            .take(MAX_MEMBERS)
            .flat_map(named)
            .chain((more > 0).then(|| format!("{more} more differ")))
            .collect()
    }
}

impl Variation {
    fn clauses(&self) -> Vec<String> {
        let in_lanes = |value: &Value, lanes: &[u32]| match lanes {
            [lane] => format!("lane {lane}: {}", value.brief()),
            _ => format!("{} in {}", value.brief(), lane_set::describe(lanes)),
        };
        let mut clauses = match &self.pattern {
            None => Vec::new(),
            Some(Pattern::Constant(value)) => vec![format!("others {}", value.brief())],
            Some(Pattern::Linear(formula)) => vec![formula.to_string()],
            Some(Pattern::Groups(groups)) => groups.iter().map(|(value, lanes)| in_lanes(value, lanes)).collect(),
            Some(Pattern::Range(least, greatest)) => vec![format!("{} … {}", least.brief(), greatest.brief())],
            Some(Pattern::Distinct(count)) => vec![format!("{count} different values")],
        };
        clauses.extend(self.exceptions.iter().map(|(lane, value)| in_lanes(value, &[*lane])));
        clauses.extend(self.non_finite.iter().map(|(name, lanes)| format!("{name} in {}", lane_set::describe(lanes))));
        clauses
    }
}
