//! The debugger's own breakpoints.

use super::Debugger;
use crate::Result;
use crate::mi::Command;
use crate::model::Location;
use crate::model::address::parse_unsigned;
use mi_parser::Fields;

/// Where a breakpoint is wanted.
#[derive(Clone, Debug, PartialEq)]
pub enum Spot {
    /// `file` is the path that the debugger knows.
    Line {
        file: String,
        line: u32,
    },
    Function(String),
}

/// Where the debugger has put a breakpoint. It is pending while no site is usable.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Binding {
    pub number: u32,
    pub sites: Vec<Site>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// `3.1`.
    pub number: String,
    pub address: u64,
    pub location: Location,
    pub is_enabled: bool,
    /// The breakpoint's condition makes no sense here.
    pub has_bad_condition: bool,
}

pub(super) fn binding(fields: &Fields) -> Option<Binding> {
    let (breakpoint, locations) = fields.breakpoints().into_iter().next()?;
    let number = breakpoint.parse("number")?;
    let site = |fields: &Fields, number: String, enabled: Option<&str>| {
        Some(Site {
            number,
            address: parse_unsigned(fields.str("addr")?)?,
            location: super::stack::frame(fields).location,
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

impl Debugger {
    /// Also returns the debugger's complaint about the condition, which is empty if it has none.
    pub async fn insert_breakpoint(&self, spot: &Spot, condition: Option<&str>) -> Result<(Binding, String)> {
        // cuda-gdb drops a breakpoint whose condition names GPU variables too early, so that comes second.
        let insert = Command::new(if condition.is_some() { "-break-insert -f -d" } else { "-break-insert -f" });
        let reply = self.mi.send(match spot {
            Spot::Line { file, line } => insert.flag("--source").arg(file).flag("--line").arg(line),
            Spot::Function(name) => insert.flag("--function").arg(name),
        });
        let inserted = binding(&reply.await?.fields).ok_or_else(|| error!("The debugger made no breakpoint"))?;
        if condition.is_none() {
            return Ok((inserted, String::new()));
        }
        let complaint = self.set_condition(inserted.number, condition).await;
        let complaint = complaint.inspect_err(|_| self.delete_breakpoint(inserted.number))?;
        self.mi.post(Command::new("-break-enable").arg(inserted.number));
        let table = self.mi.send(Command::new("-break-info").arg(inserted.number)).await?.fields;
        let current = table.fields("BreakpointTable").and_then(|table| binding(table.fields("body")?));
        Ok((current.unwrap_or(inserted), complaint))
    }

    pub fn set_condition(&self, number: u32, condition: Option<&str>) -> impl Future<Output = Result<String>> + use<> {
        let reply = self.mi.send(match condition {
            Some(condition) => Command::new("-break-condition --force").arg(number).arg(condition),
            None => Command::new("-break-condition").arg(number),
        });
        async {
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

    pub fn delete_breakpoint(&self, number: u32) {
        self.mi.post(Command::new("-break-delete").arg(number));
    }

    pub fn disable_site(&self, site: &Site) {
        self.mi.post(Command::new("-break-disable").arg(&site.number));
    }

    /// Whether breakpoints can be changed while the program runs.
    pub fn edits_breakpoints_live(&self) -> bool {
        self.dialect.gpu().is_none()
    }
}
