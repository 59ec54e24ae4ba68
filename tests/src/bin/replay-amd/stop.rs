//! What a recording knows of one stop, and the answers that can be cut out of that.

use crate::recording::Exchange;
use crate::request::Request;
use regex::Regex;

#[derive(Default)]
pub struct Stop {
    pub exchanges: Vec<Exchange>,
    /// What ended it.
    pub run: Option<Exchange>,
    /// The thread that stopped, put together from the `*stopped` record and the line that announces the switch.
    stopped_thread: Option<String>,
}

/// The groups of each match, the whole match first.
fn matches<'a>(pattern: &str, text: &'a str) -> Vec<Vec<&'a str>> {
    let groups = |found: regex::Captures<'a>| found.iter().flatten().map(|group| group.as_str()).collect();
    Regex::new(pattern).unwrap().captures_iter(text).map(groups).collect()
}

fn number(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or(text.parse().ok(), |digits| u64::from_str_radix(digits, 16).ok())
}

impl Stop {
    pub fn after(run: &[String]) -> Self {
        let pattern = r#"(?s)Switching to thread (\d+) \(([^\n]*)\)\].*\*stopped,.*?frame=\{([^\n]*arch="[^"]*")\}"#;
        let stopped_thread = matches(pattern, &run.join("\n")).first().map(|found| {
            format!(
                r#"{{id="{}",target-id="{}",frame={{level="0",{}}},state="stopped"}}"#,
                found[1], found[2], found[3]
            )
        });
        Self { stopped_thread, ..Self::default() }
    }

    pub fn answer(&self, request: &Request) -> Option<Vec<String>> {
        if let Some(exchange) = self.exchanges.iter().find(|exchange| exchange.request.answers(request)) {
            return Some(exchange.lines.clone());
        }
        let (thread, words) = (request.thread.as_deref(), Vec::from_iter(request.words.iter().map(String::as_str)));
        let results = match words[..] {
            ["-thread-info", ref wanted @ ..] => self.threads(&wanted.join(" ")),
            ["-stack-list-frames", first, last] => self.frames(thread?, number(first)?, number(last)?),
            ["-data-list-register-values", "--skip-unavailable", "x", ref wanted @ ..] => self.values(thread, wanted),
            ["-data-evaluate-expression", expression] => self.register(thread, expression),
            ["-data-read-memory-bytes", address, length] => self.memory(number(address)?, number(length)?),
            ["-data-disassemble", "-a", address, "--", _] => self.function(number(address)?),
            ["-data-disassemble", "-s", start, "-e", end, "--", _] => self.code(number(start)?, number(end)?),
            ["-interpreter-exec", "console", line] => return self.line(number(line.strip_prefix("info line *")?)?),
            _ => None,
        };
        Some(vec![format!("^done,{}", results?)])
    }

    /// The lines that a command gave, in one thread or in any.
    fn told(&self, operation: &str, thread: Option<&str>) -> String {
        let is_it = |request: &Request| {
            request.words[0] == operation && (thread.is_none() || request.thread.as_deref() == thread)
        };
        let exchanges = self.exchanges.iter().filter(|exchange| is_it(&exchange.request));
        exchanges.flat_map(|exchange| &exchange.lines).flat_map(|line| [line, "\n"]).collect()
    }

    /// A thread that the recording does not describe is left out.
    fn threads(&self, wanted: &str) -> Option<String> {
        let known = format!("{}\n{}", self.told("-thread-info", None), self.stopped_thread.as_deref().unwrap_or(""));
        let mut rows = matches(r#"\{id="(\d+)".*state="\w+"(?:,core="\d+")?\}"#, &known);
        rows.retain(|row| wanted.is_empty() || wanted.split(' ').any(|id| id == row[1]));
        rows.sort_by_key(|row| number(row[1]));
        rows.dedup_by_key(|row| row[1]);
        Some(format!("threads=[{}]", Vec::from_iter(rows.iter().map(|row| row[0])).join(",")))
    }

    /// Where no stack was recorded, it ends with the thread's innermost frame.
    fn frames(&self, thread: &str, first: u64, last: u64) -> Option<String> {
        let stack = self.told("-stack-list-frames", Some(thread));
        let known = if stack.is_empty() { self.threads(thread)? } else { stack };
        let frames = matches(r#"frame=\{level="(\d+)".*?arch="[^"]*"\}"#, &known);
        let is_wanted = |frame: &&Vec<&str>| number(frame[1]).is_some_and(|level| (first..=last).contains(&level));
        let frames: Vec<_> = frames.iter().filter(is_wanted).map(|frame| frame[0]).collect();
        (!frames.is_empty()).then(|| format!("stack=[{}]", frames.join(",")))
    }

    fn value(&self, thread: Option<&str>, register: &str) -> Option<String> {
        let values = self.told("-data-list-register-values", thread);
        Some(matches(&format!(r#"\{{number="{register}",value="([^"]*)""#), &values).first()?[1].to_owned())
    }

    fn values(&self, thread: Option<&str>, registers: &[&str]) -> Option<String> {
        let row = |number: &&str| Some(format!(r#"{{number="{number}",value="{}"}}"#, self.value(thread, number)?));
        Some(format!("register-values=[{}]", registers.iter().map(row).collect::<Option<Vec<_>>>()?.join(",")))
    }

    /// `$exec`, which `basics.mi` shows to be a `uint64_t`.
    fn register(&self, thread: Option<&str>, expression: &str) -> Option<String> {
        let names = self.told("-data-list-register-names", thread);
        let exec = matches(r#""(\w*)"[,\]]"#, &names).iter().position(|name| name[1] == "exec")?;
        let mask = number(&self.value(thread, &exec.to_string())?)?;
        (expression == "$exec").then(|| format!("value=\"{mask}\""))
    }

    fn memory(&self, address: u64, length: u64) -> Option<String> {
        let blocks = self.told("-data-read-memory-bytes", None);
        let end = address.checked_add(length)?;
        matches(r#"begin="(\w+)".*?contents="(\w*)""#, &blocks).iter().find_map(|block| {
            let digit = |at: u64| usize::try_from(at.checked_sub(number(block[1])?)?.checked_mul(2)?).ok();
            let contents = block[2].get(digit(address)?..digit(end)?)?;
            Some(format!(
                r#"memory=[{{begin="{address:#018x}",offset="{:#018x}",end="{end:#018x}",contents="{contents}"}}]"#,
                0
            ))
        })
    }

    fn instructions(&self) -> Vec<(u64, String)> {
        let listing = self.told("-data-disassemble", None);
        let rows = matches(r#"\{address="(\w+)".*?inst="[^"]*"\}"#, &listing);
        rows.iter().filter_map(|row| Some((number(row[1])?, row[0].to_owned()))).collect()
    }

    /// The listing was recorded without source lines.
    fn function(&self, address: u64) -> Option<String> {
        let all = self.instructions();
        let (first, last) = (all.first()?.0, all.last()?.0);
        self.code(first, last + 1).filter(|_| (first..=last).contains(&address))
    }

    fn code(&self, start: u64, end: u64) -> Option<String> {
        let all = self.instructions();
        let is_recorded = all.iter().any(|(address, _)| *address == start) && end <= all.last()?.0 + 1;
        let rows = all.into_iter().filter(|(address, _)| (start..end).contains(address)).map(|(_, row)| row);
        is_recorded.then(|| format!("asm_insns=[{}]", Vec::from_iter(rows).join(",")))
    }

    /// gdb gives one answer for all the addresses of a line.
    fn line(&self, address: u64) -> Option<Vec<String>> {
        let printed = self.told("-interpreter-exec", None);
        let lines = matches(r#"~"Line .* starts at address (\w+) .* and ends at (\w+) .*"#, &printed);
        let line = lines.iter().find(|line| (number(line[1])..number(line[2])).contains(&Some(address)))?;
        Some(vec![line[0].to_owned(), "^done".into()])
    }
}
