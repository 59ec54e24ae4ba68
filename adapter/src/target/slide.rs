//! Until a kernel's code is loaded, gdb may put its breakpoint on the next line that has host code.

use crate::debugger::{Debugger, Site};
use std::path::Path;

/// With no source to look at, this many lines before a function may be its own heading.
const HEADING_LINES: u32 = 3;

/// Whether `site` is in another function than the one that holds the `wanted` line.
pub async fn is_stray(debugger: &Debugger, site: &Site, wanted: u32, source: Option<&Path>) -> bool {
    if site.location.function_name().contains("__device_stub__") {
        return true;
    }
    if site.location.line.is_none_or(|line| line <= wanted) {
        return false;
    }
    let Some(start) = debugger.function_start(site.address).await.filter(|start| start.file == site.location.file)
    else {
        return false;
    };
    // Code inlined from above starts before the function that holds it.
    let Some(start) = start.line.filter(|start| wanted < *start && Some(*start) <= site.location.line) else {
        return false;
    };
    match source.and_then(|source| std::fs::read(source).ok()) {
        Some(text) => a_block_ends_between(&String::from_utf8_lossy(&text), wanted, start),
        None => start - wanted > HEADING_LINES,
    }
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
