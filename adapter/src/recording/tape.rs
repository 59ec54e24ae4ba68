//! The recorded stops in their order, within a bound.

use super::{Moment, Past};
use crate::model::ThreadKey;
use std::collections::VecDeque;
use std::rc::Rc;

const MAX_STOPS: usize = 1000;
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Back,
    ToOldest,
    Forward,
    /// Forward, to a caller.
    Out,
    ToPresent,
}

#[derive(Default)]
pub struct Tape {
    /// Each with the bytes that it does not share with the one before it.
    moments: VecDeque<(Rc<Moment>, usize)>,
    is_cut: bool,
}

impl Tape {
    /// Most variables are as they were a step ago, and are kept once.
    pub fn share_values(&self, moment: &mut Moment) {
        if let Some((last, _)) = self.moments.back() {
            moment.share_values_with(last);
        }
    }

    pub fn push(&mut self, moment: Rc<Moment>) {
        let size = moment.size_beside(self.moments.back().map(|(last, _)| &**last));
        self.moments.push_back((moment, size));
        let is_full = |all: &VecDeque<(_, usize)>| {
            all.len() > MAX_STOPS || all.iter().map(|(_, size)| size).sum::<usize>() > MAX_BYTES
        };
        while self.moments.len() > 1 && is_full(&self.moments) {
            self.moments.pop_front();
            self.moments[0].1 = self.moments[0].0.size_beside(None);
            self.is_cut = true;
        }
    }

    pub fn last_thread(&self) -> Option<ThreadKey> {
        Some(self.moments.back()?.0.thread)
    }

    fn positions(&self, thread: ThreadKey) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.moments.len()).filter(move |at| self.moments[*at].0.thread == thread)
    }

    /// Where a move from the present leads, and the lane that had the focus there.
    pub fn entry(&self, thread: ThreadKey, direction: Direction) -> Option<(usize, u32)> {
        let at = match direction {
            Direction::Back => self.positions(thread).next_back()?,
            Direction::ToOldest => self.positions(thread).next()?,
            Direction::Forward | Direction::Out | Direction::ToPresent => return None,
        };
        Some((at, self.moments[at].0.focus))
    }

    /// `None` is the present.
    pub fn next(&self, from: usize, direction: Direction) -> Option<usize> {
        let mut own = self.positions(self.moments.get(from)?.0.thread);
        let depth = |at: usize| self.moments[at].0.depth();
        match direction {
            Direction::Back => own.rfind(|at| *at < from).or(Some(from)),
            Direction::ToOldest => own.next(),
            Direction::Forward => own.find(|at| *at > from),
            Direction::Out => own.find(|at| *at > from && depth(*at) < depth(from)),
            Direction::ToPresent => None,
        }
    }

    pub fn past(&self, at: usize, lane: u32) -> Option<Past> {
        let moment = self.moments.get(at)?.0.clone();
        Some(Past {
            lane: if moment.stack(lane).is_some() { lane } else { moment.focus },
            steps_back: self.positions(moment.thread).filter(|later| *later >= at).count(),
            count: self.positions(moment.thread).count(),
            is_cut: self.is_cut,
            moment,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(tape: &Tape) -> (usize, bool) {
        let past = tape.past(0, 0).unwrap();
        (past.count, past.is_cut)
    }

    fn record(tape: &mut Tape, value: &str) {
        let mut moment = Moment::with_one_value(value);
        tape.share_values(&mut moment);
        tape.push(moment.into());
    }

    #[test]
    fn the_oldest_stops_give_way() {
        let mut tape = Tape::default();
        (0..MAX_STOPS).for_each(|_| record(&mut tape, "1"));
        assert_eq!(kept(&tape), (MAX_STOPS, false));
        record(&mut tape, "1");
        assert_eq!(kept(&tape), (MAX_STOPS, true));
    }

    #[test]
    fn only_values_that_change_take_room() {
        let (mut tape, length) = (Tape::default(), MAX_BYTES * 2 / 7);
        (0..6).for_each(|_| record(&mut tape, &"0".repeat(length)));
        assert_eq!(kept(&tape), (6, false));
        (1..6).for_each(|digit| record(&mut tape, &digit.to_string().repeat(length)));
        assert_eq!(kept(&tape), (3, true));
    }
}
