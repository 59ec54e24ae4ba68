//! Puts findings and frames into words, in each vendor's terms.

use std::fmt;

use super::{Dim3, Finding, Frame, Reporter, Tool, WorkItem};

impl Finding {
    /// Adds the work-item and the region to the tool's own summary.
    pub(crate) fn complete_message(&mut self) {
        if let Some(item) = self.stacks.first().and_then(|stack| stack.work_item.as_ref()) {
            let relation = if self.names_only_a_warp() { "in the warp of" } else { "by" };
            self.message = format!("{}, {relation} {}", self.message, item.describe(self.tool));
        }
        if let Some(distance) = self.distance_from_region() {
            self.message = format!("{}; {distance}", self.message);
        }
    }

    /// cuda-gdb's focus at an exception is the warp's first active thread, unless an assertion failed.
    pub(crate) fn names_only_a_warp(&self) -> bool {
        self.reporter() == Reporter::CudaRuntime && self.local_id.is_some() && !self.kind.contains("assert")
    }

    fn distance_from_region(&self) -> Option<String> {
        let (region, offset) = (self.region.as_ref()?, self.offset()?);
        let what =
            region.variable.as_ref().map_or_else(|| "allocation".to_owned(), |name| format!("variable `{name}`"));
        let what = format!("the {}-byte {what}", region.size);
        Some(match offset - i128::from(region.size) {
            0 => format!("just past the end of {what}"),
            past @ 1.. => format!("{past} bytes past the end of {what}"),
            _ if offset < 0 => format!("{} bytes before {what}", -offset),
            _ => format!("at offset {offset} of {what}"),
        })
    }
}

impl WorkItem {
    /// As `tool`'s users say it: `thread (37,0,0) in block (2,0,0)`.
    pub fn describe(&self, tool: Tool) -> String {
        let tuple = |[x, y, z]: Dim3| format!("({x},{y},{z})");
        let (item_word, group_word) = match tool {
            Tool::ComputeSanitizer | Tool::MsSanitizer => ("thread", "block"),
            _ => ("work-item", "workgroup"),
        };
        let item = match (self.global_id, self.local_id, self.flat_id) {
            (Some(global), Some(local), _) => Some(format!("GID {}, LID {}", tuple(global), tuple(local))),
            (Some(id), None, _) | (None, Some(id), _) => Some(tuple(id)),
            (None, None, flat) => flat.map(|flat| flat.to_string()),
        };
        let group = self.workgroup.map(|id| match self.core {
            Some(core) => format!("{group_word} {core}({})", id[0]),
            None => format!("{group_word} {}", tuple(id)),
        });
        let parts: Vec<String> = item.map(|item| format!("{item_word} {item}")).into_iter().chain(group).collect();
        parts.join(" in ")
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let offset = self.offset.map(|offset| format!("+{offset:#x}")).unwrap_or_default();
        let place = match (&self.file, self.line, &self.module) {
            (Some(file), Some(line), _) => Some(format!("{file}:{line}")),
            (Some(file), None, _) => Some(file.clone()),
            (None, _, module) => module.as_ref().map(|module| format!("{module}{offset}")),
        };
        match (&self.function, place) {
            (Some(function), Some(place)) => write!(out, "{function} at {place}"),
            (Some(function), None) => write!(out, "{function}{offset}"),
            (None, Some(place)) => write!(out, "{place}"),
            (None, None) => match self.pc.or(self.offset) {
                Some(pc) => write!(out, "{pc:#x}"),
                None => write!(out, "??"),
            },
        }
    }
}
