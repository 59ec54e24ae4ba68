//! `help`, and the usage of each command.

use crate::model::NumberFormat;

const COMMANDS: &[(&str, &str)] = &[
    ("lane N", "Focus a lane of this wave (warp or wavefront)."),
    ("wave (X,Y,Z)/N [gpu G] [dispatch D] [lane L]", "Focus any wave, listed or not. Also `wave #7`."),
    ("item X[,Y,Z] [gpu G] [dispatch D]", "Focus a work-item (thread) by its global id."),
    ("lanes [EXPRESSION]", "The value in every lane of this wave."),
    ("waves", "All waves, grouped by line."),
    ("find [all] CONDITION", "Go to the first lane of any wave where it holds, or list them all."),
    ("rank N", "Go to a rank of an MPI job. `rank N` can also follow `wave`, `item`, `waves` and `find`."),
    ("ranks [EXPRESSION]", "Where each rank of an MPI job is, or the value in each."),
    (
        "memory ADDRESS [COUNT] [TYPE]",
        "Memory as numbers, as in `memory local#0x40 10 f32`. `local#` is shared memory (LDS).",
    ),
    ("registers", "This wave's registers, summarised."),
    ("break FILE:LINE [CONDITION]", "A breakpoint. The condition may be `item 161` or `group 2,0,0`."),
    ("unbreak FILE:LINE", "Remove what `break` made."),
    ("advance [FILE:]LINE [wave|group|all]", "Run this wave, its workgroup or all waves to a line."),
    ("until CONDITION|nan|inf", "Step this wave to the statement that makes it true, or makes a NaN or an infinity."),
    ("leave", "Continue past a breakpoint that many waves reach. It is off until the next stop."),
    ("-exec COMMAND", "Any debugger command, on the focused wave and lane."),
    ("help", "This list."),
];

fn commands() -> impl Iterator<Item = &'static (&'static str, &'static str)> {
    let (on_waves, others) = COMMANDS.split_at(6);
    on_waves.iter().chain(super::buffers::HELP).chain(others)
}

pub fn lines() -> Vec<String> {
    let commands = commands().map(|(form, meaning)| format!("{form:<46}{meaning}"));
    let notes = [
        "Anything else is an expression. A leading ? forces an expression, and : a command. `warp` and `block` work too."
            .to_owned(),
        format!(
            "An expression can end in ,COUNT or ,x or ,TYPE. Types: {}; and packed ones such as f16x2.",
            NumberFormat::names()
        ),
    ];
    commands.chain(notes).collect()
}

pub fn words() -> impl Iterator<Item = &'static str> {
    commands().filter_map(|(form, _)| form.split(' ').next())
}

pub fn usage(word: &str) -> String {
    match commands().find(|(form, _)| form.split(' ').next() == Some(word)) {
        Some((form, meaning)) => format!("Usage: {form}. {meaning}"),
        None => format!("There is no command `{word}`. `help` lists them."),
    }
}
