//! Runs each `console` block, and compares what it prints with what the page shows.

use super::page::{Page, Part, files};
use gpusan_dap_tests::tools;
use regex::Regex;
use serde_json::Value;
use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

/// What a page says to type, and the lines that it shows in return.
struct Example<'a> {
    typed: &'a str,
    shown: &'a [String],
}

impl<'a> Example<'a> {
    fn all(lines: &'a [String], prompt: &str) -> Vec<Self> {
        let parse = |lines: &'a [String]| Some(Self { typed: lines[0].strip_prefix(prompt)?, shown: &lines[1..] });
        let examples = lines.chunk_by(|_, next| !next.starts_with(prompt));
        examples.map(|lines| parse(lines).expect("a console block begins with `$ ` or `> `")).collect()
    }

    fn complaint(&self, printed: &str) -> Option<String> {
        let shown = self.shown.join("\n");
        (!fits(&shown, printed)).then(|| format!("{}\n--- shown\n{shown}\n--- printed\n{printed}", self.typed))
    }
}

fn fits(shown: &str, printed: &str) -> bool {
    let line = |line: &str| match line.trim() {
        "…" => "(?:.*\n)*".to_owned(),
        _ => regex::escape(line.trim_end()).replace('…', ".*") + "\n",
    };
    let pattern: String = shown.trim_end().lines().map(line).collect();
    let printed: String = printed.trim_end().lines().map(|line| line.trim_end().to_owned() + "\n").collect();
    Regex::new(&format!("^{pattern}$")).unwrap().is_match(&printed)
}

/// A folder with the checkout's samples, in which a page may write files. It is also the home folder.
struct Checkout(tempfile::TempDir);

impl Checkout {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let samples = ["examples", "tests/cores", "tests/kernels", "reports/tests/logs"];
        for file in samples.into_iter().flat_map(|samples| files(Path::new(samples))) {
            let copy = folder.path().join(&file);
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(tools::repo_root().join(file), copy).unwrap();
        }
        Self(folder)
    }

    fn run(&self, command: &mut Command) -> Output {
        let programs = [tools::adapter(), tools::cuda_gdb()].map(|program| program.parent().unwrap().to_owned());
        let path = env::join_paths(programs.into_iter().chain(env::split_paths(&tools::search_path()))).unwrap();
        command.current_dir(&self.0).env("PATH", path).env("HOME", self.0.path()).output().unwrap()
    }

    fn shell(&self, line: &str) -> Output {
        self.run(Command::new("sh").arg("-c").arg(format!("exec 2>&1; {line}")))
    }

    fn console(&self, dump: &str, examples: &[Example]) -> Vec<String> {
        let lines = examples.iter().flat_map(|example| ["--eval", example.typed]);
        let output = self.run(Command::new(tools::adapter()).args(["triage", "--json", "--core", dump]).args(lines));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let reply = |index: usize| {
            let line = &report["evaluated"][index];
            line["result"].as_str().or(line["error"].as_str()).unwrap_or_else(|| panic!("{report:#}")).to_owned()
        };
        (0..examples.len()).map(reply).collect()
    }
}

fn comment<'a>(line: &'a str, start: &str) -> Option<&'a str> {
    line.strip_prefix("<!-- ")?.strip_suffix(" -->")?.strip_prefix(start)
}

fn complaints(page: &Page) -> Vec<String> {
    let checkout = std::cell::LazyCell::new(Checkout::new);
    let (mut dump, mut found) = (None, Vec::new());
    for part in &page.parts {
        match part {
            Part::Line(line) => {
                dump = comment(line, "dump: ").or(dump);
                if let Some(preparation) = comment(line, "$ ") {
                    // triage exits with 1 on a dump that has a fault.
                    let output = checkout.shell(preparation);
                    assert!(matches!(output.status.code(), Some(0 | 1)), "{preparation}: {output:?}");
                }
            }
            Part::Block { language, .. } if language != "console" => {}
            Part::Block { lines, .. } if lines[0].starts_with("> ") => {
                let examples = Example::all(lines, "> ");
                let dump = dump.unwrap_or_else(|| panic!("{} names no dump for {}", page.path.display(), lines[0]));
                let replies = checkout.console(dump, &examples);
                found.extend(examples.iter().zip(replies).filter_map(|(example, reply)| example.complaint(&reply)));
            }
            Part::Block { lines, .. } => {
                let printed = |example: &Example| String::from_utf8(checkout.shell(example.typed).stdout).unwrap();
                found.extend(Example::all(lines, "$ ").iter().filter_map(|own| own.complaint(&printed(own))));
            }
        }
    }
    found.into_iter().map(|complaint| format!("=== {}: {complaint}", page.path.display())).collect()
}

#[test]
fn every_example_prints_what_its_page_shows() {
    let only = env::var("GPUSAN_PAGE").unwrap_or_default();
    let pages: Vec<_> = Page::all().into_iter().filter(|page| page.path.to_str().unwrap().contains(&only)).collect();
    assert!(!pages.is_empty(), "GPUSAN_PAGE names no page");
    let found: Vec<_> = pages.iter().flat_map(complaints).collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_wrong_example_is_noticed() {
    let block = |text: &str| Part::Block { language: "console".into(), lines: text.lines().map(Into::into).collect() };
    let parts = vec![
        Part::Line("<!-- dump: tests/cores/halt-8.nvcore.xz -->".into()),
        block("> 1 + 1\n2 …\n> 1 + 2\n2 …"),
        block("$ seq 11 13\n1…\n…\n$ seq 2\n1\n$ seq 3\n…\n2\n$ seq 4 5\n4…5"),
    ];
    let found = complaints(&Page { path: "page".into(), parts });
    let typed: Vec<_> = found.iter().filter_map(|text| text.lines().next()?.strip_prefix("=== page: ")).collect();
    assert_eq!(typed, ["1 + 2", "seq 2", "seq 3", "seq 4 5"]);
}

#[test]
fn every_option_that_a_page_names_is_in_the_help() {
    let command = Regex::new(r"(?:gpusan-dap |`)(triage|report|doctor|setup) ([^`#|]*)").unwrap();
    let help = |name: &str| Command::new(tools::adapter()).args([name, "--help"]).output().unwrap().stdout;
    let mut helps = HashMap::new();
    for path in Page::all().into_iter().map(|page| page.path) {
        let text = fs::read_to_string(tools::repo_root().join(&path)).unwrap();
        for found in text.lines().flat_map(|line| command.captures_iter(line)) {
            let help = helps.entry(found[1].to_owned()).or_insert_with(|| String::from_utf8(help(&found[1])).unwrap());
            for option in found[2].split(' ').take_while(|word| *word != "--").filter(|word| word.starts_with("--")) {
                assert!(help.split_whitespace().any(|word| word == option), "{}: {}", path.display(), &found[0]);
            }
        }
    }
    assert_eq!(helps.len(), 4);
}

#[test]
fn the_consoles_reference_has_every_command() {
    let help = Checkout::new().console("tests/cores/halt-8.nvcore.xz", &[Example { typed: "help", shown: &[] }]);
    let page = Page::read("docs/gpu-view.md".into());
    let forms: String = page.prose().filter_map(|row| row.strip_prefix("| ")?.split(" | ").next()).collect();
    let commands: Vec<_> = help[0].lines().filter(|line| line.contains("  ")).collect();
    assert!(commands.len() > 10, "{help:?}");
    for word in commands.iter().filter_map(|line| line.split(' ').next()) {
        assert!([" ", "`"].iter().any(|end| forms.contains(&format!("`{word}{end}"))), "`{word}` has no row");
    }
}
