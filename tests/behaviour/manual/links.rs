//! Links between pages, and the pages that the code names.

use super::page::{Page, files, has_extension};
use gpusan_dap_tests::tools;
use regex::Regex;
use std::path::Path;

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (file, wanted) = link.split_once('#').map_or((link, None), |(file, anchor)| (file, Some(anchor)));
    let path = if file.is_empty() { from.to_owned() } else { from.with_file_name(file) };
    let has = |wanted| Page::read(path.clone()).prose().any(|line| line.starts_with('#') && anchor(line) == wanted);
    tools::repo_root().join(&path).exists() && wanted.is_none_or(has)
}

fn links(page: &Page) -> Vec<String> {
    let pattern = Regex::new(r"`[^`]*`|\]\(([^)]+)\)").unwrap();
    let targets = page.prose().flat_map(|line| pattern.captures_iter(line)).filter_map(|found| found.get(1));
    targets.map(|target| target.as_str().to_owned()).filter(|target| !target.contains("://")).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in Page::all() {
        let dead = links(&page).into_iter().filter(|link| !leads_somewhere(&page.path, link));
        broken.extend(dead.map(|link| format!("{}: {link}", page.path.display())));
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn a_missing_page_or_heading_is_noticed() {
    let links = ["triage.md#exit-status", "#keys", "../README.md", "triage.md#keys", "nothing.md"];
    assert_eq!(links.map(|link| leads_somewhere(Path::new("docs/launch.md"), link)), [true, true, true, false, false]);
}

#[test]
fn every_page_that_the_code_names_exists() {
    let pattern = Regex::new(r"\bdocs/[a-z-]+\.md(#[a-z0-9-]+)?").unwrap();
    let is_code = |path: &Path| has_extension(path, &["rs", "ts", "json", "lua", "el", "sh", "toml", "md"]);
    for path in files(Path::new("")).into_iter().filter(|path| is_code(path)) {
        let bytes = std::fs::read(tools::repo_root().join(&path)).unwrap();
        for name in pattern.find_iter(&String::from_utf8_lossy(&bytes)).map(|name| name.as_str()) {
            assert!(leads_somewhere(Path::new("README.md"), name), "{} names {name}", path.display());
        }
    }
}

#[test]
fn the_readme_links_every_page() {
    let linked = links(&Page::read("README.md".into()));
    for page in files(Path::new("docs")).iter().filter(|path| has_extension(path, &["md"])) {
        assert!(linked.iter().any(|link| Path::new(link) == page), "README.md does not link {}", page.display());
    }
}
