//! The debugger's own breakpoints.

use super::{Debugger, HostEvent, processes};
use crate::Result;
use crate::mi::Command;
use crate::model::address::parse_unsigned;
use crate::model::{FrameContext, Location};
use mi_parser::Fields;

/// Where a breakpoint is wanted.
#[derive(Clone, Debug, PartialEq)]
pub enum BreakpointSpec {
    /// `file` is the path that the debugger knows.
    Line {
        file: String,
        line: u32,
    },
    Function(String),
    Address(u64),
    Data {
        expression: String,
        access: Access,
    },
    /// Any C++ exception.
    Throw,
    Catch,
    HostEvent(HostEvent),
}

impl BreakpointSpec {
    /// Whether it is a place in the code, which can be pending, and which waves can reach.
    pub fn is_code(&self) -> bool {
        matches!(self, Self::Line { .. } | Self::Function(_) | Self::Address(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Write,
    Read,
    Either,
}

pub(super) fn watchpoint_number(fields: &Fields) -> Option<u32> {
    ["wpt", "hw-rwpt", "hw-awpt"].iter().find_map(|kind| fields.fields(kind)?.parse("number"))
}

/// Where the debugger has put a breakpoint. It is pending while no site is usable.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Binding {
    pub number: u32,
    pub sites: Vec<BreakpointLocation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BreakpointLocation {
    /// `3.1`.
    pub number: String,
    pub address: u64,
    pub location: Location,
    /// The debugger's number for the process that has this code.
    pub process: Option<u32>,
    pub is_enabled: bool,
    /// The breakpoint's condition makes no sense here.
    pub has_bad_condition: bool,
}

pub(super) fn binding(fields: &Fields) -> Option<Binding> {
    if let Some(number) = watchpoint_number(fields) {
        return Some(Binding { number, sites: Vec::new() });
    }
    let (breakpoint, locations) = fields.breakpoints().into_iter().next()?;
    let number = breakpoint.parse("number")?;
    let site = |fields: &Fields, number: String, enabled: Option<&str>| {
        Some(BreakpointLocation {
            number,
            address: parse_unsigned(fields.str("addr")?)?,
            location: super::stack::frame(fields).location,
            process: fields.strings("thread-groups").find_map(processes::process_number),
            is_enabled: enabled.is_some_and(|enabled| enabled.starts_with('y')),
            has_bad_condition: enabled.is_some_and(|enabled| enabled.starts_with('N')),
        })
    };
    let sites = match locations[..] {
        [] => site(breakpoint, format!("{number}.1"), Some("y")).into_iter().collect(),
        _ => locations.iter().filter_map(|row| site(row, row.str("number")?.to_owned(), row.str("enabled"))).collect(),
    };
    Some(Binding { number, sites })
}

/// `insert` is the command for a place in the code.
fn insertion(insert: Command, spec: &BreakpointSpec) -> Command {
    match spec {
        BreakpointSpec::Line { file, line } => insert.flag("--source").arg(file).flag("--line").arg(line),
        BreakpointSpec::Function(name) => insert.flag("--function").arg(name),
        BreakpointSpec::Address(address) => insert.arg(format!("*{address:#x}")),
        BreakpointSpec::Data { expression, access: Access::Write } => {
            Command::new("-break-watch --language c").arg(expression)
        }
        BreakpointSpec::Data { expression, access: Access::Read } => {
            Command::new("-break-watch --language c -r").arg(expression)
        }
        BreakpointSpec::Data { expression, access: Access::Either } => {
            Command::new("-break-watch --language c -a").arg(expression)
        }
        BreakpointSpec::Throw => Command::new("-catch-throw"),
        BreakpointSpec::Catch => Command::new("-catch-catch"),
        BreakpointSpec::HostEvent(event) => event.insertion(),
    }
}

/// The conditions of a breakpoint that has never had a site.
pub(super) struct Unplaced {
    given: Option<String>,
    wanted: Option<String>,
}

impl Debugger {
    /// Also returns the debugger's complaint about the condition, which is empty if it has none.
    pub async fn insert_breakpoint(&self, spec: &BreakpointSpec, condition: Option<&str>) -> Result<(Binding, String)> {
        if spec.needs_all_symbols() {
            self.need_all_symbols().await;
        }
        let (binding, complaint) = self.insert_one(spec, condition).await?;
        Ok((self.found_family(spec, condition, binding).await, complaint))
    }

    /// In the debugger's own terms, with no aliases.
    pub(super) async fn insert_one(&self, spec: &BreakpointSpec, condition: Option<&str>) -> Result<(Binding, String)> {
        // cuda-gdb drops a breakpoint whose condition names GPU variables too early, so that comes second.
        let insert = Command::new(if condition.is_some() { "-break-insert -f -d" } else { "-break-insert -f" });
        let inserted = self.make(insertion(insert, spec)).await?;
        if inserted.sites.is_empty() && spec.is_code() {
            return Ok((self.leave_pending(inserted, spec, condition).await?, String::new()));
        }
        if let BreakpointSpec::Data { access, .. } = spec
            && self.refused_watchpoint(inserted.number).await.is_some()
        {
            self.delete_breakpoint(inserted.number);
            fail!("{}", self.explain_refused_watchpoint(*access));
        }
        if condition.is_none() {
            return Ok((inserted, String::new()));
        }
        let complaint = self.set_condition(inserted.number, condition).await;
        let complaint = complaint.inspect_err(|_| self.delete_breakpoint(inserted.number))?;
        self.enable_breakpoint(inserted.number, true);
        let table = self.mi.send(Command::new("-break-info").arg(inserted.number)).await?.fields;
        let current = table.fields("BreakpointTable").and_then(|table| binding(table.fields("body")?));
        Ok((current.unwrap_or(inserted), complaint))
    }

    async fn make(&self, command: Command) -> Result<Binding> {
        let made = binding(&self.mi.send(command).await?.fields);
        made.inspect(|made| self.processes.note_sites(made)).ok_or_else(|| error!("The debugger made no breakpoint"))
    }

    /// If a breakpoint gets a condition before it has ever had a site, gdb disables it at the next library that is
    /// loaded. So it is made again with its condition, and any other has to wait for [`settle`](Self::settle).
    async fn leave_pending(
        &self,
        mut pending: Binding,
        spec: &BreakpointSpec,
        condition: Option<&str>,
    ) -> Result<Binding> {
        if let Some(condition) = condition {
            self.delete_breakpoint(pending.number);
            pending = self.make(insertion(Command::new("-break-insert -f -c").arg(condition), spec)).await?;
        }
        let given = condition.map(str::to_owned);
        self.unplaced.borrow_mut().insert(pending.number, Unplaced { wanted: given.clone(), given });
        Ok(pending)
    }

    pub(super) fn settle(&self, binding: &Binding) {
        self.processes.note_sites(binding);
        let placed = (!binding.sites.is_empty()).then(|| self.unplaced.borrow_mut().remove(&binding.number)).flatten();
        if let Some(Unplaced { wanted, .. }) = placed.filter(|conditions| conditions.wanted != conditions.given) {
            drop(self.set_condition(binding.number, wanted.as_deref()));
        }
    }

    pub fn set_condition(&self, number: u32, condition: Option<&str>) -> impl Future<Output = Result<String>> + use<> {
        self.note_condition(number, condition);
        self.aliases(number).into_iter().for_each(|alias| drop(self.set_condition(alias, condition)));
        let reply = match (self.unplaced.borrow_mut().get_mut(&number), condition) {
            (Some(unplaced), _) => {
                unplaced.wanted = condition.map(str::to_owned);
                None
            }
            (None, Some(condition)) => {
                let command = Command::new("-break-condition --force").arg(number).arg(condition);
                Some(self.mi.send(match self.processes.thread_beside(number) {
                    Some(thread) => command.context("--thread", thread),
                    None => command,
                }))
            }
            (None, None) => Some(self.mi.send(Command::new("-break-condition").arg(number))),
        };
        async {
            let Some(reply) = reply else { return Ok(String::new()) };
            Ok(reply
                .await?
                .log
                .lines()
                .last()
                .map_or("", |line| line.rsplit("disabling:").next().unwrap_or(line))
                .trim()
                .to_owned())
        }
    }

    /// Sets a variable of the debugger's that a condition reads. The program may be running.
    pub fn set_flag(&self, variable: &str, is_set: bool) {
        self.mi.post(Command::new(&format!("-gdb-set {variable} = {}", u8::from(is_set))));
    }

    pub fn delete_breakpoint(&self, number: u32) {
        self.aliases(number).into_iter().for_each(|alias| self.delete_breakpoint(alias));
        self.families.borrow_mut().remove(&number);
        self.unplaced.borrow_mut().remove(&number);
        self.mi.post(Command::new("-break-delete").arg(number));
    }

    pub fn enable_breakpoint(&self, number: u32, is_enabled: bool) {
        self.aliases(number).into_iter().for_each(|alias| self.enable_breakpoint(alias, is_enabled));
        self.mi.post(Command::new(if is_enabled { "-break-enable" } else { "-break-disable" }).arg(number));
    }

    /// At a throw or a catch. It needs probes that not every C++ library has.
    pub async fn exception_type(&self, context: FrameContext) -> Option<String> {
        let answer = self.at(context, Command::console("whatis $_exception")).await.ok()?.console;
        Some(answer.trim().strip_prefix("type = ")?.to_owned())
    }

    pub fn disable_site(&self, site: &BreakpointLocation) {
        self.mi.post(Command::new("-break-disable").arg(&site.number));
    }

    /// Whether breakpoints can be changed while the program runs.
    pub fn edits_breakpoints_live(&self) -> bool {
        self.dialect.gpu().is_none() && !self.has_server.get()
    }
}
