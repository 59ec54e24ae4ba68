//! Summaries of values as gdb prints them.

use crate::model::summary::{Sample, Summary};
use crate::model::{Dim3, Language};
use proptest::prelude::*;

fn summary_of(lanes: impl Iterator<Item = u32>, value: impl Fn(i64) -> String) -> Summary {
    let texts: Vec<_> = lanes.map(|lane| (lane, super::value(&value(lane.into()), Language::C))).collect();
    let position = |lane: u32| Some(Dim3::unflatten(lane.into(), Dim3([8, 8, 1])));
    Summary::of(
        &texts.iter().map(|(lane, value)| Sample { lane: *lane, local_id: position(*lane), value }).collect::<Vec<_>>(),
    )
}

fn text(value: impl Fn(i64) -> String) -> String {
    summary_of(0..32, value).clauses().join("; ")
}

#[test]
fn lanes_that_agree_need_no_summary() {
    assert_eq!(text(|_| "7".into()), "");
}

#[test]
fn linear_values_get_a_formula() {
    assert_eq!(text(|lane| (160 + lane).to_string()), "160 + lane");
    assert_eq!(text(|lane| (-2 * lane).to_string()), "-2 × lane");
    assert_eq!(text(|lane| format!("{:.8}", 1.5f32 + 0.1 * lane as f32)), "1.5 + 0.1 × lane");
    assert_eq!(text(|lane| (u64::MAX - 40 + lane as u64).to_string()), "18446744073709551575 + lane");
    assert_eq!(text(|lane| (7 + lane % 8 + lane / 8 * 100).to_string()), "7 + threadIdx.x + 100 × threadIdx.y");
    assert_eq!(summary_of((1..32).step_by(2), |lane| (160 + lane).to_string()).clauses(), ["160 + lane"]);
}

#[test]
fn an_outlier_is_named() {
    let pointer = |lane| if lane == 9 { "0x40".into() } else { format!("{:#x}", 0x7f00_0000_0e00 + 8 * lane) };
    assert_eq!(text(pointer), "+8 per lane; lane 9: 0x40");
    assert_eq!(text(|lane| if lane == 0 { 256 } else { lane }.to_string()), "lane; lane 0: 256");
    assert_eq!(text(|lane| if lane == 7 { "Reduce" } else { "Load" }.into()), "others Load; lane 7: Reduce");
    assert_eq!(text(|lane| if lane == 3 { 9000 } else { lane * lane % 17 }.to_string()), "0 … 16; lane 3: 9000");
    assert_eq!(text(|lane| if lane == 3 { 2 } else { lane % 2 }.to_string()).rsplit("; ").next(), Some("lane 3: 2"));
}

#[test]
fn a_pointer_into_another_space_is_an_outlier() {
    let pointer = |lane| format!("{}{:#x}", if lane == 2 { "" } else { "local#" }, 4 * lane);
    assert_eq!(text(pointer), "+4 per lane; lane 2: 0x8");
}

#[test]
fn nans_are_named_whatever_their_payload() {
    let value = |lane| match lane {
        4 => "nan(0x400000)".into(),
        20 => "-nan(0x7fffff)".into(),
        _ => (lane * lane % 17 - 3).to_string(),
    };
    assert_eq!(text(value), "-3 … 13; NaN in lanes 4, 20");
}

#[test]
fn a_few_values_are_grouped() {
    assert_eq!(text(|lane| (lane < 20).to_string()), "true in lanes 0-19; false in lanes 20-31");
}

#[test]
fn noise_on_a_large_float_is_no_formula() {
    assert_eq!(text(|lane| format!("{}", 1e6 + (lane * 7 % 5) as f64 / 16.0)), "1000000 … 1000000.25");
}

#[test]
fn a_struct_is_summarised_by_member() {
    let value = |lane| format!("{{key = {lane}, same = 1, at = {{x = {}}}}}", if lane == 5 { -1 } else { 0 });
    assert_eq!(text(value), "at.x: others 0, lane 5: -1; key: lane");
}

#[test]
fn a_lane_that_is_alone_in_its_row_can_be_wrong() {
    assert_eq!(summary_of(0..9, |lane| lane.min(7).to_string()).outliers(), [8]);
}

#[test]
fn a_double_is_held_to_a_doubles_precision() {
    let off = |lane: i64, by: f64| if lane == 7 { by } else { 0.0 };
    assert_eq!(
        summary_of(0..32, |lane| format!("{:.1}", 1e9 + 0.5 + 1e5 * lane as f64 + off(lane, 250.0))).outliers(),
        [7]
    );
    assert_eq!(summary_of(0..64, |lane| format!("{:.16e}", lane as f64 + off(lane, 2e-11))).outliers(), [7]);
    assert_eq!(text(|lane| format!("{:.16e}", 0.3 + 0.1 * lane as f64)), "0.3 + 0.1 × lane");
}

#[test]
fn a_difference_is_found_among_any_number_of_members() {
    let row =
        |lane| (0..5000).map(|at| if (lane, at) == (7, 4321) { "-1" } else { "2" }).collect::<Vec<_>>().join(", ");
    assert_eq!(text(|lane| format!("{{m = {{{}}}}}", row(lane))), "m[4321]: others 2, lane 7: -1");
}

proptest! {
    #[test]
    fn a_formula_of_floats_is_true_of_every_lane_that_it_does_not_name(
        start in -1e4..1e4f32, step in -99.0..99f32, first in 0..9999i64, wrong in 0..32i64, ulps in 0..5000u32,
    ) {
        let own = |lane: i64| f32::from_bits((start + step * (first + lane) as f32).to_bits() + ulps * u32::from(lane == wrong));
        let summary = summary_of(0..32, |lane| format!("{:.8e}", own(lane)));
        if let Some(crate::model::summary::Pattern::Linear(formula)) = summary.0.first().and_then(|own| own.pattern.as_ref()) && !formula.is_by_position {
            for lane in (0..32).filter(|lane| !summary.outliers().contains(&(*lane as u32))) {
                let terms = [formula.intercept.float(), formula.slopes[0] * lane as f64];
                let error = (terms[0] + terms[1] - f64::from(own(lane))).abs();
                prop_assert!(error <= 2.1 * f64::from(f32::EPSILON) * (terms[0].abs() + terms[1].abs()), "lane {lane}");
            }
        }
    }

    #[test]
    fn one_wrong_lane_is_always_found(lanes in 5..=64u32, start in any::<i32>(), step in -999..999i64, wrong in 0..64u32, by in 1..1000i64) {
        let wrong = wrong % lanes;
        let value = |lane: i64| (i64::from(start) + step * lane + if lane == i64::from(wrong) { by } else { 0 }).to_string();
        prop_assert_eq!(summary_of(0..lanes, value).outliers(), [wrong]);
    }

    #[test]
    fn lanes_that_differ_always_get_a_summary(texts in prop::collection::vec(r#"[-0-9x{}<>,= "'.e]{0,12}|-?[0-9]{1,39}|nan"#, 2..20)) {
        let summary = summary_of(0..texts.len() as u32, |lane| texts[lane as usize].clone());
        prop_assert_eq!(summary.clauses().is_empty(), texts.iter().all(|text| text.trim() == texts[0].trim()));
    }
}
