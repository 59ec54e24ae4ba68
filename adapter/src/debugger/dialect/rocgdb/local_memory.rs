//! What ROCgdb does not list about local memory.

use crate::model::Frame;
use crate::sources::Sources;
use mi_parser::Fields;
use regex::Regex;
use std::collections::BTreeSet;
use std::sync::LazyLock;

static SIZE: LazyLock<Regex> = regex!(r"Shared\((\d+)\)");
static DECLARATION: LazyLock<Regex> = regex!(r"\b__shared__\b([^;{}]*;)");
static DECLARED_NAME: LazyLock<Regex> = regex!(r"(\w+)\s*(?:\[[^\]]*\]\s*)*[,;]");

/// `dispatch` is a row of `-dispatch-info`.
pub fn size(dispatch: &Fields) -> Option<u64> {
    SIZE.captures(dispatch.str("address-spaces")?)?[1].parse().ok()
}

/// Candidates only: the debugger then says which of them exist and are in local memory.
pub fn declared_in_sources(sources: &Sources, stack: &[Frame]) -> Vec<String> {
    let files: BTreeSet<_> = stack.iter().filter_map(|frame| frame.location.file.as_deref()).collect();
    files.into_iter().filter_map(|file| sources.text(file)).flat_map(|source| declared(&source)).collect()
}

fn declared(source: &str) -> Vec<String> {
    let names = |declaration: regex::Captures| {
        DECLARED_NAME.captures_iter(&declaration[1]).map(|name| name[1].to_owned()).collect::<Vec<_>>()
    };
    DECLARATION.captures_iter(source).flat_map(names).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn declarations_are_found() {
        let source = "__shared__ int a[N + 1][2], b;\nint c;\nextern __shared__\n float d[];";
        assert_eq!(super::declared(source), ["a", "b", "d"]);
    }
}
