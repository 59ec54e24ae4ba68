//! Until a kernel's code is loaded, gdb may put its breakpoint on the next line that has host code.

use crate::debugger::{BreakpointLocation, Debugger};
use std::path::Path;

/// With no source to look at, this many lines before a function may be its own heading.
const HEADING_LINES: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slide {
    /// It is on the line, or further on in the same function.
    Harmless,
    /// Into another function.
    Stray,
    /// To the end of the body that nvcc gives a `__device__` function on the host. That never runs, and must stay
    /// enabled: gdb would disable the device's site too, as it has the same name.
    IntoStub,
}

pub async fn classify(debugger: &Debugger, site: &BreakpointLocation, wanted: u32, source: Option<&Path>) -> Slide {
    if site.location.function_name().contains("__device_stub__") {
        return Slide::Stray;
    }
    let Some(line) = site.location.line.filter(|line| *line > wanted) else { return Slide::Harmless };
    let start = debugger.function_start(site.address).await.filter(|start| start.file == site.location.file);
    // Code inlined from above starts before the function that holds it.
    let Some(start) = start.and_then(|start| start.line).filter(|start| *start <= line) else { return Slide::Harmless };
    let text = source.and_then(crate::sources::read);
    match text {
        Some(text) if wanted < start && a_block_ends_between(&text, wanted, start) => Slide::Stray,
        Some(text) if ends_device_function(&text, start, line) => Slide::IntoStub,
        None if wanted + HEADING_LINES < start => Slide::Stray,
        _ => Slide::Harmless,
    }
}

fn ends_device_function(source: &str, start: u32, end: u32) -> bool {
    let line = |number: u32| source.lines().nth(number.saturating_sub(1) as usize).unwrap_or("");
    line(start).contains("__device__") && !line(start).contains("__host__") && line(end).trim_start().starts_with('}')
}

/// Blank lines, comments and a function's heading close no block, so sliding over them is right.
fn a_block_ends_between(source: &str, first: u32, end: u32) -> bool {
    let lines = source.lines().take(end as usize - 1).skip(first.saturating_sub(1) as usize);
    lines
        .map(|line| line.split("//").next().unwrap_or("").trim())
        .any(|code| code.contains('}') && !code.starts_with(['*', '/']))
}

#[cfg(test)]
mod tests {
    use super::a_block_ends_between;

    #[test]
    fn only_a_line_of_an_earlier_function_is_stray() {
        let source = "void kernel() {\r\n  work();\r\n}\r\n\r\n// {the} host\r\nint main()\r\n{\r\n";
        assert_eq!(
            [2, 3, 4, 5, 6].map(|line| a_block_ends_between(source, line, 7)),
            [true, true, false, false, false]
        );
    }
}
