//! How device breakpoints read in MI.

use super::Session;
use super::breakpoints::Location;
use super::gpu_info::address;
use crate::records::{Edit, constant, emit, fields, list};
use mi_parser::{Fields, Value};

impl Session {
    pub(super) fn is_about_device_breakpoint(&self, record: &Fields) -> bool {
        number_in(record).and_then(|number| self.breakpoints.get(&number)).is_some_and(|breakpoint| !breakpoint.slid)
    }

    pub(super) fn announce_breakpoint(&self, head: &str, number: u32) {
        emit(head, &fields().with_tuple("bkpt", self.describe_breakpoint(number)));
    }

    /// Puts each device breakpoint in place of its placeholder.
    pub(super) fn present_breakpoints(&self, reply: &mut Fields) {
        for field in &mut reply.0 {
            let (Value::Tuple(inner) | Value::List(inner)) = &mut field.value else { continue };
            match inner.parse("number").and_then(|number| self.breakpoints.get_key_value(&number)) {
                Some((_, breakpoint)) if breakpoint.slid => inner.replace("original-location", &breakpoint.spec),
                Some((&number, _)) => *inner = self.describe_breakpoint(number),
                None => self.present_breakpoints(inner),
            }
        }
    }

    fn describe_breakpoint(&self, number: u32) -> Fields {
        let breakpoint = &self.breakpoints[&number];
        let head = fields()
            .with("number", number)
            .with("type", "breakpoint")
            .with("disp", if breakpoint.temporary { "del" } else { "keep" })
            .with("enabled", if breakpoint.disabled { "n" } else { "y" });
        let tail = fields()
            .with_some("cond", breakpoint.condition.as_ref())
            .with_some("thread", breakpoint.thread)
            .with("times", breakpoint.hits)
            .with_some("ignore", Some(breakpoint.ignore).filter(|count| *count > 0))
            .with("original-location", &breakpoint.spec);
        let row = |(location, index): (&Location, u32)| {
            let enabled = if location.enabled { "y" } else { "n" };
            let row = fields().with("number", format!("{number}.{index}"));
            let row = row.with("enabled", if location.condition_is_valid { enabled } else { "N" });
            row.followed_by(self.describe_location(location.pc))
        };
        match &breakpoint.locations[..] {
            _ if !self.is_code_loaded() => {
                head.with("addr", "<PENDING>").with("pending", &breakpoint.spec).followed_by(tail)
            }
            [only] if only.enabled && only.condition_is_valid => {
                head.followed_by(self.describe_location(only.pc)).followed_by(tail)
            }
            all => {
                head.with("addr", "<MULTIPLE>").followed_by(tail).with_rows("locations", all.iter().zip(1..).map(row))
            }
        }
    }

    fn describe_location(&self, pc: u64) -> Fields {
        let source = self.code.point(pc).and_then(|point| point.sources.first());
        fields()
            .with("addr", address(pc))
            .with_some("func", source.map(|source| &source.function))
            .with_some("file", source.map(|source| &source.file))
            .with_some("fullname", source.map(|source| &source.file))
            .with_some("line", source.map(|source| source.line))
            .with_value("thread-groups", list([constant(if self.options.is_intel() { "i2" } else { "i1" })]))
    }
}

pub fn number_in(record: &Fields) -> Option<u32> {
    record.fields("bkpt")?.parse("number")
}
