//! Describes lambdas as clang does: a capture is a member of `this`, and no variable.
//!
//! g++ calls the object `__closure` and its members `__name`, and adds an artificial variable for each. The assembly
//! must have the comments of `-dA`.

use std::collections::BTreeSet;

/// A vendor's tag that gdb passes over.
const UNKNOWN_TAG: &str = "\t.uleb128 0x5000";

pub fn describe_as_clang(assembly: &str, source: &str) -> String {
    if !assembly.contains("\"__closure\"") {
        return assembly.into();
    }
    let words: BTreeSet<_> = source.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
    let lines: Vec<_> = assembly.lines().collect();
    let rewrite = |(at, line): (usize, &&str)| {
        let mut attributes = lines[at + 1..].iter().take_while(|next| !next.contains("(abbrev code)"));
        if line.ends_with("(TAG: DW_TAG_variable)") && attributes.any(|next| next.ends_with("(DW_AT_artificial)")) {
            return UNKNOWN_TAG.into();
        }
        // A name of one letter is not in the table of strings, and keeps its underscores.
        match line.strip_prefix("\t.string\t\"__").and_then(|rest| rest.strip_suffix('"')) {
            Some("closure") => "\t.string \"this\"".into(),
            Some(name) if name != "this" && words.contains(name) => format!("\t.string \"{name}\""),
            _ => (*line).to_owned(),
        }
    };
    lines.iter().enumerate().map(rewrite).collect::<Vec<String>>().join("\n") + "\n"
}
