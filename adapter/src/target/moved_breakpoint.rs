//! Until a kernel's code is loaded, gdb may put its breakpoint on the next line that has host code.

use crate::debugger::{BreakpointLocation, Debugger};
use crate::jit::frameworks;
use crate::vendor::source::{is_device_only, is_launch_stub};
use std::path::Path;

/// With no source to look at, this many lines before a function may be its own heading.
const HEADING_LINES: u32 = 3;

/// Where the debugger has put one location of a line breakpoint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    /// On the line, or further on in the same function.
    Right,
    WrongFunction,
    /// At the end of the body that a compiler gives a device function on the host. That never runs, and must stay
    /// enabled: gdb would disable the device's site too, as it has the same name.
    HostStub,
}

pub async fn classify(debugger: &Debugger, site: &BreakpointLocation, wanted: u32, source: Option<&Path>) -> Placement {
    if is_launch_stub(site.location.function_name()) {
        return Placement::WrongFunction;
    }
    let Some(line) = site.location.line.filter(|line| *line > wanted) else { return Placement::Right };
    let text = source.and_then(crate::sources::read);
    if frameworks::is_in_python(&site.location) && text.as_ref().is_some_and(|text| enters_a_def(text, wanted, line)) {
        return Placement::WrongFunction;
    }
    let start = debugger.function_start(site.address).await.filter(|start| start.file == site.location.file);
    // Code inlined from above starts before the function that holds it.
    let Some(start) = start.and_then(|start| start.line).filter(|start| *start <= line) else {
        return Placement::Right;
    };
    match text {
        Some(text) if wanted < start && a_block_ends_between(&text, wanted, start) => Placement::WrongFunction,
        Some(text) if ends_device_function(&text, start, line) => Placement::HostStub,
        None if wanted + HEADING_LINES < start => Placement::WrongFunction,
        _ => Placement::Right,
    }
}

fn ends_device_function(source: &str, start: u32, end: u32) -> bool {
    let line = |number: u32| source.lines().nth(number.saturating_sub(1) as usize).unwrap_or("");
    is_device_only(line(start)) && line(end).trim_start().starts_with('}')
}

/// Blank lines, comments and a function's heading close no block, so moving over them is right.
fn a_block_ends_between(source: &str, first: u32, end: u32) -> bool {
    let lines = source.lines().take(end as usize - 1).skip(first.saturating_sub(1) as usize);
    lines
        .map(|line| line.split("//").next().unwrap_or("").trim())
        .any(|code| code.contains('}') && !code.starts_with(['*', '/']))
}

/// Whether line `last` of a Python file is in a function that starts after the statement at line `first`.
fn enters_a_def(source: &str, first: u32, last: u32) -> bool {
    let lines = source.lines().take(last as usize).skip(first.saturating_sub(1) as usize).map(str::trim);
    let mut code = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    code.next().is_some_and(|own| !own.starts_with('@')) && code.any(|line| line.starts_with("def "))
}

#[cfg(test)]
mod tests {
    use super::{a_block_ends_between, enters_a_def};

    #[test]
    fn a_line_of_pythons_own_is_not_moved_into_the_next_kernel() {
        let source = "x = 1\n\n@triton.jit\ndef kernel():\n    # why\n    work()\n";
        assert_eq!([1, 2, 3, 4, 5].map(|line| enters_a_def(source, line, 6)), [true, false, false, false, false]);
    }

    #[test]
    fn only_a_line_of_an_earlier_function_is_misplaced() {
        let source = "void kernel() {\r\n  work();\r\n}\r\n\r\n// {the} host\r\nint main()\r\n{\r\n";
        assert_eq!(
            [2, 3, 4, 5, 6].map(|line| a_block_ends_between(source, line, 7)),
            [true, true, false, false, false]
        );
    }
}
