//! The range of some numbers, less the few that lie far outside it.

use crate::model::number::Number;

/// How many times the width of the middle three quarters counts as far.
const FAR: f64 = 10.0;

/// Indices of numbers.
pub struct Range {
    pub least: usize,
    pub greatest: usize,
    pub far: Vec<usize>,
}

/// Of the finite numbers. If more than `allowed` are far, none is.
pub fn of(numbers: &[Number], allowed: usize) -> Option<Range> {
    let mut order: Vec<usize> = (0..numbers.len()).filter(|at| numbers[*at].non_finite().is_none()).collect();
    order.sort_by(|&a, &b| {
        numbers[a].float().total_cmp(&numbers[b].float()).then(numbers[a].integer().cmp(&numbers[b].integer()))
    });
    let (low, high) = (numbers[*order.get(order.len() / 8)?], numbers[order[order.len() - 1 - order.len() / 8]]);
    let reach = FAR * high.minus(low);
    let is_far = |&at: &usize| reach > 0.0 && (low.minus(numbers[at]) > reach || numbers[at].minus(high) > reach);
    let (near, mut far): (Vec<usize>, Vec<usize>) = order.iter().partition(|at| !is_far(at));
    let kept = if far.len() <= allowed { near } else { order };
    if far.len() > allowed {
        far.clear();
    }
    far.sort_unstable();
    Some(Range { least: *kept.first()?, greatest: *kept.last()?, far })
}
