//! Which workgroups of a launch have been seen at a stop.
//!
//! When a GPU with free room is resumed from a [batch](super::batch), its driver can start workgroups before the
//! breakpoints are in effect. They run to their end unseen, and all that can be done is to say so.

use super::Condition;
use crate::Result;
use crate::model::{Dim3, Dispatch, Filter, Wave};
use crate::stop::Stop;
use crate::target::Target;
use std::collections::{BTreeMap, HashSet};

pub struct Coverage {
    dispatch: Dispatch,
    /// The debugger's numbers for the breakpoints that most of its workgroups reach.
    breakpoints: Vec<u32>,
    /// Those before may have ended before a breakpoint was set.
    first: u64,
    seen: HashSet<u64>,
}

impl Coverage {
    fn is_missed(&self, group: u64) -> bool {
        group >= self.first && !self.seen.contains(&group)
    }

    /// How many workgroups may have had a hit that nobody saw, and the first of them.
    fn missed(&self, condition: Option<&Condition>) -> Option<(u64, Dim3)> {
        let grid = self.dispatch.grid;
        let only = match condition {
            Some(Condition::Filter(Filter::Group(group))) => *group,
            Some(Condition::Filter(Filter::Item(item))) => self.dispatch.locate(*item)?.0,
            _ => {
                let all = grid.0.into_iter().fold(1, u64::saturating_mul);
                let first = (self.first..all).find(|group| self.is_missed(*group))?;
                let seen = self.seen.iter().filter(|group| **group >= self.first).count() as u64;
                return Some((all - self.first - seen, Dim3::unflatten(first, grid)));
            }
        };
        let exists = only.0.into_iter().zip(grid.0).all(|(own, length)| own < length);
        (exists && self.is_missed(only.flatten(grid))).then_some((1, only))
    }
}

impl Target {
    /// Call with the waves of each batch.
    pub(super) async fn note_coverage(&self, stop: &Stop, resident: &[Wave]) -> Result<()> {
        let mut launches = BTreeMap::<_, Vec<_>>::new();
        resident.iter().for_each(|wave| launches.entry(wave.dispatch).or_default().push(wave));
        let (mut known, ended): (Vec<_>, _) =
            self.testing.coverage.take().into_iter().partition(|own| launches.contains_key(&Some(own.dispatch.id)));
        self.report_missed(ended);
        for waves in launches.into_values() {
            let Some(dispatch) = stop.dispatch_of(waves[0]).await? else { continue };
            let groups = |waves: &mut dyn Iterator<Item = &&Wave>| -> HashSet<u64> {
                waves.filter_map(|wave| Some(wave.group?.flatten(dispatch.grid))).collect()
            };
            let seen = groups(&mut waves.iter());
            if let Some(coverage) = known.iter_mut().find(|own| own.dispatch.id == dispatch.id) {
                coverage.seen.extend(seen);
                continue;
            }
            let all = self.breakpoints.borrow();
            let crowded = all.values().filter(|bound| {
                super::batch::is_selective(bound)
                    && 4 * groups(&mut waves.iter().filter(|wave| bound.is_at(wave.pc))).len() >= seen.len()
            });
            let breakpoints: Vec<_> = crowded.map(|bound| bound.binding.number).collect();
            let first = seen.iter().max().copied().unwrap_or(0);
            known.extend((!breakpoints.is_empty()).then_some(Coverage { dispatch, breakpoints, first, seen }));
        }
        self.testing.coverage.replace(known);
        Ok(())
    }

    /// Call when the program has ended.
    pub(in crate::target) fn report_coverage(&self) {
        self.report_missed(self.testing.coverage.take());
    }

    fn report_missed(&self, ended: Vec<Coverage>) {
        let word = self.debugger.words().group;
        for (coverage, number) in ended.iter().flat_map(|own| own.breakpoints.iter().map(move |number| (own, *number)))
        {
            let Some((wanted, place)) = self.numbered(number, |bound| bound.name()) else { continue };
            let Some((count, first)) = coverage.missed(wanted.condition.as_ref()) else { continue };
            if self.testing.has_missed.borrow_mut().insert(number) {
                let groups = if count == 1 {
                    format!("{word} {first}")
                } else {
                    format!("{count} {word}s, the first being {first}")
                };
                self.say(format!(
                    "The breakpoint at {place} saw nothing of {groups}. In a grid that is larger than the GPU, the driver \
                     can run {word}s past a crowded breakpoint. To be sure of a hit, use a smaller grid, or put the \
                     condition in an `if` in the kernel and a plain breakpoint inside it."
                ));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_workgroups_that_could_have_hit_are_missed() {
        let dispatch = Dispatch { id: 0, gpu: 0, grid: Dim3([10, 1, 1]), group_size: Dim3([64, 1, 1]) };
        let coverage = Coverage { dispatch, breakpoints: Vec::new(), first: 3, seen: [2, 3, 4, 7, 8].into() };
        let missed = |text| coverage.missed(Condition::parse(text).as_ref()).map(|(count, first)| (count, first.0[0]));
        assert_eq!(
            [missed("v < 0"), missed("item 400"), missed("group 9")],
            [Some((3, 5)), Some((1, 6)), Some((1, 9))]
        );
        assert_eq!(["item 5", "item 450", "item 640", "group 12"].map(missed), [None; 4]);
    }
}
