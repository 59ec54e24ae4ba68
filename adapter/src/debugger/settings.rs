//! gdb's settings. The user's hold for the commands that they type, and ours for everything that the adapter reads.

use super::Debugger;
use crate::Result;
use crate::mi::{Command, Connection, Reply};
use crate::model::Radix;
use std::cell::RefCell;

/// Set once, over an init file's. Not every gdb has all of these, and none is essential.
const AT_START: [&str; 8] = [
    "debuginfod enabled off",
    "breakpoint pending on",
    "print thread-events off",
    "print inferior-events off",
    "print static-members off",
    "print object on",
    "print asm-demangle on",
    "unwindonsignal on",
];

/// With any other value a session could hang, so these are set again after each of the user's commands.
const ALWAYS: [&str; 8] = [
    "-gdb-set mi-async on",
    "-gdb-set non-stop off",
    "-interpreter-exec console \"maint set target-async on\"",
    "-gdb-set confirm off",
    "-gdb-set pagination off",
    "-gdb-set width 0",
    "-gdb-set style enabled off",
    "-gdb-set multiple-symbols all",
];

/// These change how an expression is read or an answer is printed. The radix comes first, as the rest are read in it.
const FOR_READING: [(&str, &str); 37] = [
    ("input-radix", "10"),
    ("output-radix", "10"),
    ("language", "auto"),
    ("case-sensitive", "auto"),
    ("backtrace limit", "unlimited"),
    ("filename-display", "relative"),
    ("fortran repack-array-slices", "off"),
    ("max-value-size", "65536"),
    ("opaque-type-resolution", "on"),
    ("trace-commands", "off"),
    ("verbose", "off"),
    ("print address", "on"),
    ("print array", "off"),
    ("print array-indexes", "off"),
    ("print asm-demangle", "on"),
    ("print characters", "elements"),
    ("print demangle", "on"),
    ("print elements", "200"),
    ("print entry-values", "default"),
    ("print finish", "on"),
    ("print frame-arguments", "none"),
    // Otherwise gdb reads the source at each stop, and hangs if that is a FIFO.
    ("print frame-info", "location"),
    ("print max-depth", "20"),
    ("print max-symbolic-offset", "unlimited"),
    ("print null-stop", "off"),
    // It makes a member's name mean that of a derived class which hides it.
    ("print object", "off"),
    ("print pretty", "off"),
    ("print raw-values", "off"),
    ("print repeats", "10"),
    ("print sevenbit-strings", "off"),
    ("print static-members", "off"),
    ("print symbol", "on"),
    ("print symbol-filename", "off"),
    ("print type hex", "off"),
    ("print type nested-type-limit", "0"),
    ("print union", "on"),
    ("print vtbl", "off"),
];

/// A higher limit only shows more, so the user's is kept.
const LIMITS: [&str; 3] = ["max-value-size", "print characters", "print elements"];
const DEFAULT_CHARACTERS: u64 = 200;

/// The most bytes of a value that are read when all of it is wanted.
pub const MAX_WHOLE_SIZE: usize = 16 << 20;

/// How values are to be printed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Format {
    pub radix: Radix,
    /// Nothing is left out.
    pub is_whole: bool,
}

/// The user's value of each of [`FOR_READING`], if this gdb has it.
#[derive(Default)]
pub(super) struct Settings(RefCell<Vec<Option<String>>>);

fn set(name: &str, value: &str) -> Command {
    // This is ten in every radix.
    let value = if (name, value) == ("input-radix", "10") { "0xa" } else { value };
    Command::new(&format!("-gdb-set {name} {value}"))
}

impl Settings {
    /// Queues its commands at once.
    pub(super) fn start(&self, mi: &Connection) -> impl Future<Output = ()> {
        for setting in AT_START {
            mi.post(Command::new(&format!("-gdb-set {setting}")));
        }
        mi.post(Command::new("-enable-pretty-printing"));
        ALWAYS.iter().for_each(|line| mi.post(Command::new(line)));
        let shown = show_all(mi);
        async move {
            self.learn(shown.await);
            self.differences().for_each(|(name, _, ours)| mi.post(set(name, &ours)));
        }
    }

    /// Queues a user's command between their settings and ours, so that no read can come in between.
    ///
    /// The second future learns what the command has changed. It must not be awaited while the program runs.
    pub(super) fn around<T>(&self, mi: &Connection, queue: impl FnOnce() -> T) -> (T, impl Future<Output = ()>) {
        let differences: Vec<_> = self.differences().collect();
        differences.iter().rev().for_each(|(name, users, _)| mi.post(set(name, users)));
        let (queued, shown) = (queue(), show_all(mi));
        FOR_READING.iter().for_each(|(name, _)| mi.post(set(name, &self.ours(name))));
        ALWAYS.iter().for_each(|line| mi.post(Command::new(line)));
        let learn = async move {
            self.learn(shown.await);
            LIMITS.iter().for_each(|name| mi.post(set(name, &self.ours(name))));
        };
        (queued, learn)
    }

    fn learn(&self, shown: Vec<Result<Reply>>) {
        self.0.replace(shown.into_iter().map(|reply| Some(reply.ok()?.fields.str("value")?.to_owned())).collect());
    }

    fn users(&self, name: &str) -> Option<String> {
        self.0.borrow().get(FOR_READING.iter().position(|known| known.0 == name)?)?.clone()
    }

    fn ours(&self, name: &str) -> String {
        let usual = FOR_READING.iter().find(|known| known.0 == name).map_or("", |known| known.1);
        let is_higher = |users: &String| {
            users == "unlimited"
                || users.parse().is_ok_and(|users: u64| users > usual.parse().unwrap_or(DEFAULT_CHARACTERS))
        };
        self.users(name).filter(|users| LIMITS.contains(&name) && is_higher(users)).unwrap_or(usual.into())
    }

    /// Each name, with the user's value and ours.
    fn differences(&self) -> impl Iterator<Item = (&'static str, String, String)> {
        let both = FOR_READING.iter().filter_map(|(name, _)| Some((*name, self.users(name)?, self.ours(name))));
        both.filter(|(_, users, ours)| users != ours)
    }

    /// The commands that change some settings, and those that change them back.
    pub(super) fn changing(&self, changes: &[(&str, String)]) -> (Vec<Command>, Vec<Command>) {
        changes.iter().map(|(name, value)| (set(name, value), set(name, &self.ours(name)))).unzip()
    }
}

fn show_all(mi: &Connection) -> impl Future<Output = Vec<Result<Reply>>> + use<> {
    mi.send_all(FOR_READING.map(|(name, _)| Command::new(&format!("-gdb-show {name}"))))
}

impl Format {
    pub(super) fn changes(self) -> Vec<(&'static str, String)> {
        let unlimited = ["print elements", "print characters", "print repeats", "print max-depth"];
        let whole = unlimited
            .map(|name| (name, "unlimited".into()))
            .into_iter()
            .chain([("max-value-size", MAX_WHOLE_SIZE.to_string())]);
        let hex = (self.radix == Radix::HexIntegers).then(|| ("output-radix", "16".into()));
        whole.filter(|_| self.is_whole).chain(hex).collect()
    }
}

impl Debugger {
    /// The radix to show values in. With `set output-radix 16` the user has asked for hex.
    pub fn preferred(&self, radix: Radix) -> Radix {
        let wants_hex = self.settings.users("output-radix").is_some_and(|radix| radix == "16");
        if radix == Radix::Natural && wants_hex { Radix::HexIntegers } else { radix }
    }
}
