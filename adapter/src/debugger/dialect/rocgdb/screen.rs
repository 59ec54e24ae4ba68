//! Conditions on coordinates, for a frame that lacks `threadIdx` and its kin.
//!
//! There ROCgdb has them only as text: `$_wave_id` is `(2,0,0)/1`, and `$_lane_workgroup_pos` is `[33,0,0]`. They are
//! read by the character, as comparing strings needs a build with Python.

use crate::debugger::dialect::gpu::Screen;

const GROUP: &str = "$_wave_id";
const LOCAL_ID: &str = "$_lane_workgroup_pos";
const MAX_GROUP_SIZE: u64 = 1024;

/// `None` if it would let every wave through.
pub(super) fn condition(screen: Screen) -> Option<String> {
    let test = match screen {
        Screen::Equal { group, local_id } => {
            let terms = [begins_with(GROUP, group, ')'), begins_with(LOCAL_ID, local_id, ']')].concat();
            (!terms.is_empty()).then(|| terms.join(" && "))?
        }
        Screen::GlobalX(x) => could_be(x),
    };
    // On the host, and in a wave whose position is unknown, the adapter decides. With `||`, gdb would first try the
    // test without its assignments.
    Some(format!("$_isvoid({GROUP}) ? 1 : ({test})"))
}

/// Each term reads a character only if the one before it was right, and so none reads past the end.
fn begins_with(text: &str, axes: [Option<u64>; 3], bracket: char) -> Vec<String> {
    let numbers = axes.into_iter().zip([',', ',', bracket]).map_while(|(axis, end)| Some(format!("{}{end}", axis?)));
    numbers.collect::<String>().bytes().zip(1..).map(|(byte, at)| format!("{text}[{at}] == {byte}")).collect()
}

/// Nothing tells the workgroup's size, so this asks whether any size gives the lane this global X. Each size lets
/// one column of work-items through.
fn could_be(x: u64) -> String {
    let group = first_number("$gpusan_group", GROUP, x);
    let own = first_number("$gpusan_own", LOCAL_ID, MAX_GROUP_SIZE - 1);
    let size = format!("({x} - $gpusan_own) / $gpusan_group");
    format!(
        "{group}, {own}, $gpusan_group == 0 ? $gpusan_own == {x} : \
         {size} * $gpusan_group + $gpusan_own == {x} && {size} > $gpusan_own && {size} <= {MAX_GROUP_SIZE}"
    )
}

/// Assigns the number to `variable`. One that is above `limit` may come out as another that is.
fn first_number(variable: &str, text: &str, limit: u64) -> String {
    let digit = |at| format!("({variable} = {variable} * 10 + $gpusan_text[{at}] - 48, $gpusan_text[{at} + 1] != 44)");
    let digits: Vec<_> = (1..=limit.to_string().len() + 1).map(digit).collect();
    format!("$gpusan_text = {text}, {variable} = 0l, {}", digits.join(" && "))
}
