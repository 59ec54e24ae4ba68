//! Threads, frames, and which line an address is on.

use super::Debugger;
use crate::mi::{Command, Reply};
use crate::model::address::parse_unsigned;
use crate::model::frame::base_name;
use crate::model::{Frame, FrameContext, HostThread, Location, Wave};
use crate::os::files;
use crate::{Error, Result};
use mi_parser::Fields;
use regex::Regex;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

static LINE: LazyLock<Regex> = regex!(r#"Line (\d+) of "(.*?)" (?:starts|is) at address"#);
static SYMBOL: LazyLock<Regex> = regex!(r"address (0x[0-9a-f]+) <(.*?)(?:\+(\d+))?>(?: and ends| but contains|\n|$)");
static OWN_FUNCTION: LazyLock<Regex> = regex!(r"(?m)^Symbol (.+) is a function at address");
static APPENDED: LazyLock<Regex> = regex!(r" \[clone |\[abi:v\d+\]\[abi:");
static KERNEL_THREAD: LazyLock<Regex> = regex!(r"LWP (\d+)|process (\d+)");

/// In the debugger's own terms. What the user sees comes from [`Debugger::frame`].
pub(super) fn frame(fields: &Fields) -> Frame {
    let text = |name| fields.str(name).map(str::to_owned);
    Frame {
        level: Some(fields.parse("level").unwrap_or(0)),
        pc: fields.str("addr").and_then(parse_unsigned).unwrap_or(0),
        location: Location {
            file: text("fullname").or(text("file")),
            line: fields.parse("line").filter(|line| *line > 0),
            function: text("func").filter(|name| name != "??").map(|name| without_suffix(&name)),
        },
    }
}

/// A name without what a compiler has appended to it. nvcc copies a function into each kernel that calls it, and ends
/// the copy's name in the kernel's. Numba appends a hash of its options, and then its own names for the arguments' types.
pub(super) fn without_suffix(function: &str) -> String {
    APPENDED.split(function).next().unwrap_or(function).to_owned()
}

/// `reply` is to `-thread-list-ids`.
pub(super) fn thread_numbers(reply: &Fields) -> impl Iterator<Item = u32> {
    reply.strings("thread-ids").filter_map(|id| id.parse().ok())
}

fn host_thread(row: &Fields) -> Option<HostThread> {
    let target_id = row.str("target-id").unwrap_or("");
    let kernel_id = KERNEL_THREAD.captures(target_id).and_then(|found| found.get(1).or(found.get(2)));
    let name = match (row.str("name"), kernel_id) {
        (Some(name), Some(id)) => format!("{name} [{}]", id.as_str()),
        (Some(name), None) => format!("{name} [{target_id}]"),
        (None, _) => target_id.to_owned(),
    };
    Some(HostThread { number: row.parse("id")?, name })
}

impl Debugger {
    pub(super) fn frame(&self, fields: &Fields) -> Frame {
        let frame = frame(fields);
        Frame { location: self.jit.to_user(frame.location, frame.pc), ..frame }
    }

    /// Every host thread, and every wave.
    pub async fn threads(&self) -> Result<(Vec<HostThread>, Vec<Wave>)> {
        let threads = match self.mi.send(self.dialect.thread_listing()).await {
            // One process that has exited, unreported as yet, spoils the whole listing.
            Err(Error::Refused(_)) if self.dialect.gpu().is_none() => {
                return Ok((self.host_threads(&self.thread_numbers().await?).await, Vec::new()));
            }
            reply => reply?.fields,
        };
        let waves = match self.dialect.gpu() {
            Some(gpu) => gpu.waves(self, &threads).await?,
            None => Vec::new(),
        };
        Ok((self.hosts_among(&threads).collect(), waves))
    }

    /// Reads no thread's registers.
    pub(super) async fn thread_numbers(&self) -> Result<Vec<u32>> {
        let ids = self.mi.send(Command::new("-thread-list-ids")).await?.fields;
        Ok(thread_numbers(&ids).collect())
    }

    /// Those of `numbers` that are host threads.
    pub async fn host_threads(&self, numbers: &[u32]) -> Vec<HostThread> {
        let listing = self.describe_threads(numbers).await;
        let replies = match listing {
            // One thread that is in the middle of exiting fails the whole list.
            Err(_) => self.mi.send_all(numbers.iter().map(|number| Command::new("-thread-info").arg(number))).await,
            Ok(_) => vec![listing],
        };
        replies.iter().flatten().flat_map(|reply| self.hosts_among(&reply.fields)).collect()
    }

    /// The number by which the operating system knows a host thread.
    pub async fn system_thread_id(&self, number: u32) -> Option<u32> {
        let listing = self.describe_threads(&[number]).await.ok()?.fields;
        let found = KERNEL_THREAD.captures(listing.rows("threads").next()?.str("target-id")?)?;
        found.get(1).or(found.get(2))?.as_str().parse().ok()
    }

    /// It is one command, as gdb walks all its threads for each.
    pub(super) async fn describe_threads(&self, numbers: &[u32]) -> Result<Reply> {
        if numbers.is_empty() {
            return Ok(Reply::default());
        }
        let list: Vec<_> = numbers.iter().map(u32::to_string).collect();
        self.mi.send(Command::new("-thread-info").arg(list.join(" "))).await
    }

    pub(super) fn hosts_among<'a>(&'a self, threads: &'a Fields) -> impl Iterator<Item = HostThread> + 'a {
        threads.rows("threads").filter(|row| self.dialect.is_host_thread(row)).filter_map(host_thread)
    }

    pub async fn frames(&self, context: FrameContext, levels: Range<u32>) -> Result<Vec<Frame>> {
        // A library cannot even be unwound without them.
        if context.thread.wave().is_none() {
            self.need_all_symbols().await;
        }
        let command = Command::new("-stack-list-frames").arg(levels.start).arg(levels.end - 1);
        let stack = self.at(self.dialect.whole_wave(FrameContext { level: 0, ..context }), command).await?.fields;
        Ok(stack.rows("stack").map(|row| self.frame(row)).collect())
    }

    pub async fn depth(&self, context: FrameContext) -> Result<usize> {
        self.at(self.dialect.whole_wave(context), Command::new("-stack-info-depth"))
            .await?
            .fields
            .parse("depth")
            .ok_or_else(|| error!("The debugger gives no stack"))
    }

    /// The line of each address.
    pub async fn locate(&self, addresses: &[u64]) -> Vec<Location> {
        let mut locations = Vec::new();
        let replies = self.mi.send_all(addresses.iter().map(|&address| line_query(address))).await;
        for (reply, address) in replies.into_iter().zip(addresses) {
            let text = reply.unwrap_or_default().console;
            let mut location = Location {
                function: SYMBOL.captures(&text).map(|symbol| without_suffix(&symbol[2])),
                ..Location::default()
            };
            if let Some(found) = LINE.captures(&text) {
                (location.file, location.line) = (Some(self.full_path(&found[2]).await), found[1].parse().ok());
            }
            locations.push(self.jit.to_user(location, *address));
        }
        locations
    }

    /// The innermost function at an address, if that one is inlined. Only such a function is in its own scope.
    pub async fn inlined_function(&self, address: u64) -> Option<String> {
        let scope = self.mi.send(Command::console(&format!("info scope *{address:#x}"))).await.ok()?.console;
        Some(OWN_FUNCTION.captures(&scope)?[1].to_owned())
    }

    /// The first line of the function that holds an address.
    pub async fn function_start(&self, address: u64) -> Option<Location> {
        let reply = self.mi.send(line_query(address)).await.ok()?;
        let symbol = SYMBOL.captures(&reply.console)?;
        let offset = symbol.get(3).map_or(Some(0), |offset| offset.as_str().parse().ok())?;
        self.locate(&[parse_unsigned(&symbol[1])?.checked_sub(offset)?]).await.pop()
    }

    /// `info line` and line tables name a file as the compiler was given it, and frames as gdb has found it since.
    pub(super) async fn full_path(&self, file: &str) -> String {
        if let Some(known) = self.full_paths.borrow().get(file) {
            return known.clone();
        }
        let path = PathBuf::from(file);
        let is_in_place = path.is_absolute() && files::unless_stalled(move || path.metadata()).is_ok();
        let full = if is_in_place { None } else { self.found_path(file).await }.unwrap_or(file.to_owned());
        self.full_paths.borrow_mut().insert(file.to_owned(), full.clone());
        full
    }

    async fn found_path(&self, file: &str) -> Option<String> {
        let pattern = base_name(file).replace(|letter: char| !letter.is_alphanumeric(), ".");
        let files = self
            .mi
            .send(Command::new("-file-list-exec-source-files --basename --").arg(pattern))
            .await
            .unwrap_or_default()
            .fields;
        files.rows("files").find(|row| row.str("file") == Some(file))?.str("fullname").map(str::to_owned)
    }
}

fn line_query(address: u64) -> Command {
    Command::console(&format!("info line *{address:#x}"))
}
