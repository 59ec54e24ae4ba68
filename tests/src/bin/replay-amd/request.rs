//! An MI command, without the differences of spelling between the script and the adapter.

use regex::Regex;
use std::sync::LazyLock;

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""((?:\\.|[^"\\])*)"|(\S+)"#).unwrap());
static LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([\w.]+)(?::| --?line )(\d+)$").unwrap());

pub struct Request {
    pub thread: Option<String>,
    /// Unquoted.
    pub words: Vec<String>,
}

impl Request {
    pub fn parse(command: &str) -> Self {
        let unquoted = |word: regex::Captures| word.get(1).map_or(&word[0], |inner| inner.as_str()).to_owned();
        let mut words: Vec<_> = WORD.captures_iter(command).map(unquoted).collect();
        let mut take = |option: &str, fits: fn(&str) -> bool| {
            let at = words.windows(2).position(|pair| pair[0] == option && fits(&pair[1]))?;
            words.drain(at..at + 2).next_back()
        };
        take("--frame", |level| level == "0");
        Self { thread: take("--thread", |_| true), words }
    }

    pub fn text(&self) -> String {
        self.words.join(" ")
    }

    /// Whether this recorded question is the one that is asked.
    pub fn answers(&self, asked: &Self) -> bool {
        match self.words[0].as_str() {
            "-break-insert" => asked.words[0] == "-break-insert" && self.place() == asked.place(),
            _ => self.words == asked.words && (self.thread.is_none() || self.thread == asked.thread),
        }
    }

    /// With no thread, the script meant the one that had stopped.
    pub fn resumes_like(&self, asked: &Self) -> bool {
        self.words[0] == asked.words[0] && (self.thread.is_none() || self.thread == asked.thread)
    }

    /// A breakpoint's file and line, or else its function.
    fn place(&self) -> Option<String> {
        let line = LINE.captures(&self.text()).map(|found| format!("{}:{}", &found[1], &found[2]));
        line.or(self.words.last().cloned())
    }
}
