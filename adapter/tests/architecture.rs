//! Holds the code to the table of parts in `docs/architecture.md`.

use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

struct Part {
    layer: u32,
    may_name: String,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn parts() -> BTreeMap<String, Part> {
    let manual = fs::read_to_string(root().join("../docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| (\d+) \| `(\w+)` \|.*\|(.*)\|$").unwrap();
    let part =
        |row: regex::Captures| (row[2].to_owned(), Part { layer: row[1].parse().unwrap(), may_name: row[3].into() });
    row.captures_iter(&manual).map(part).collect()
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// Each source file, with its part and its code less comments and tests.
fn sources() -> Vec<(PathBuf, String, String)> {
    let (folder, comment) = (root().join("src"), Regex::new(r"(?m)^\s*//.*$").unwrap());
    let source = |path: PathBuf| {
        let part = path.strip_prefix(&folder).ok()?.iter().next()?.to_str()?.trim_end_matches(".rs").to_owned();
        let name = path.file_name()?.to_str()?;
        let is_code = name.ends_with(".rs") && !name.ends_with("tests.rs") && part != "lib" && part != "main";
        let text = is_code.then(|| fs::read_to_string(&path).unwrap())?;
        let code = comment.replace_all(text.split("#[cfg(test)]\nmod tests {").next()?, "").into_owned();
        Some((path, part, code))
    };
    files(folder.clone()).into_iter().filter_map(source).collect()
}

#[test]
fn the_manual_lists_every_part() {
    let found: BTreeSet<_> = sources().into_iter().map(|(_, part, _)| part).collect();
    assert_eq!(found, parts().into_keys().collect());
}

#[test]
fn a_part_imports_only_lower_layers() {
    let (parts, path) = (parts(), Regex::new(r"crate::(\w+|\{[^;]*)").unwrap());
    let (first_word, mut count) = (Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap(), 0);
    for (file, own, code) in sources() {
        for found in path.captures_iter(&code) {
            for name in first_word.captures_iter(&found[1]).map(|word| word[1].to_owned()).filter(|name| *name != own) {
                let is_lower = parts.get(&name).is_none_or(|other| other.layer < parts[&own].layer);
                assert!(is_lower, "{} imports `{name}`", file.display());
                count += 1;
            }
        }
    }
    assert!(count > 100, "the imports were found");
}

#[test]
fn a_part_names_only_what_it_may() {
    let parts = parts();
    for (what, pattern) in [
        ("DAP", r"\bdap::"),
        ("MI", r"\bmi_parser\b|mi::Command"),
        (
            "vendors",
            r"Vendor::(Amd|Nvidia|Intel)|vendor::(amd|nvidia|intel|ascend)|(?i:rocgdb|cuda.gdb|hsa_|nvcc|hipcc)",
        ),
    ] {
        let pattern = Regex::new(pattern).unwrap();
        for (file, own, code) in sources().iter().filter(|(_, own, _)| !parts[own].may_name.contains(what)) {
            assert_eq!(
                pattern.find(code).map(|found| found.as_str()),
                None,
                "`{own}` names {what} in {}",
                file.display()
            );
        }
    }
}
