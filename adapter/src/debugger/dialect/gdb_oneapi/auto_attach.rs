//! gdb-oneapi attaches to the GPU when the program first uses it, and quits if it cannot.

use crate::mi::Command;
use regex::Regex;
use std::sync::LazyLock;

const FAILURE: &str = "gdbserver-ze failed to start";
static COLOUR: LazyLock<Regex> = regex!(r"\x1b\[[0-9;]*m");

/// A part of what gdb says, and what to do about it.
const CAUSES: [(&str, &str); 5] = [
    (
        "executable is not found",
        "gdbserver-ze was not found. Source oneAPI's setvars.sh before starting the editor, or set INTELGT_AUTO_ATTACH_GDBSERVER_PATH to its folder there.",
    ),
    ("ZET_ENABLE_PROGRAM_DEBUGGING", "the program's environment needs ZET_ENABLE_PROGRAM_DEBUGGING=1."),
    (
        "prelim_enable_eu_debug",
        "the driver's debugging is off. Write 1 to /sys/class/drm/card*/prelim_enable_eu_debug as root; `gpusan-dap doctor` names the file.",
    ),
    (
        "enable_eudebug",
        "the driver's debugging is off. Write 1 to /sys/class/drm/card*/device/enable_eudebug as root; `gpusan-dap doctor` names the file.",
    ),
    (
        "Connection name",
        "it cannot do so through a gdbserver. Run gdb-oneapi on the GPU's machine, with `pipeTransport`.",
    ),
];

/// The launch configuration's own variables are set later, and win.
pub fn environment() -> Vec<Command> {
    let variables = ["ZET_ENABLE_PROGRAM_DEBUGGING", "IGC_EnableGTLocationDebugging"];
    variables.map(|name| Command::console(&format!("set environment {name}=1"))).into()
}

pub fn explain(last_words: &str) -> Option<String> {
    let text = COLOUR.replace_all(last_words, "");
    let (before, _) = text.rsplit_once(FAILURE)?;
    let mut lines: Vec<_> =
        before.lines().map(str::trim).filter(|line| !matches!(*line, "" | "ERROR:")).rev().take(3).collect();
    lines.reverse();
    let said = lines.join(" ");
    let cause = CAUSES.iter().find(|(mark, _)| said.contains(mark)).map_or_else(
        || format!("{said} A process that is attached to must have been started with ZET_ENABLE_PROGRAM_DEBUGGING=1."),
        |(_, cause)| (*cause).to_owned(),
    );
    Some(format!(
        "gdb-oneapi has quit, as it could not attach to the GPU: {cause} To debug host code alone, put INTELGT_AUTO_ATTACH_DISABLE=1 in `env`."
    ))
}

#[cfg(test)]
mod tests {
    use super::explain;

    #[test]
    fn an_unforeseen_cause_is_quoted_without_its_colours() {
        let said = "\x1b[93mRemote connection closed\x1b[93m\n\x1b[31m\n\nERROR: gdbserver-ze failed to start.  Intel";
        assert!(explain(said).unwrap().contains("GPU: Remote connection closed A process"));
        assert_eq!(explain("intelgt: gdbserver-ze started for process 7."), None);
    }
}
