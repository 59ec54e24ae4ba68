//! The shape that scripts rely on. It is spelt out here, so that a change to the model cannot change it.

use std::io::{self, Write};

use serde::Serialize;

use super::{Lazy, write_pretty};
use crate::{Access, Dim3, Finding, Frame, Report, Stack};

pub fn write_json(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<'a, F> {
        findings: F,
        advice: &'a [String],
    }
    write_pretty(&Document { findings: Lazy(report.findings.iter().map(finding_json)), advice: &report.advice }, out)
}

/// One element of `findings`.
pub fn finding_json(finding: &Finding) -> impl Serialize {
    let stacks = finding.stacks.iter().filter(|stack| !stack.frames.is_empty() || stack.work_item.is_some());
    FindingJson {
        tool: finding.reporter().name(),
        kind: &finding.kind,
        message: &finding.message,
        access: finding.access.map(Access::name),
        size: finding.size,
        // As text, because JavaScript's numbers cannot hold every address.
        address: finding.address.map(|address| format!("{address:#x}")),
        kernel: finding.kernel.as_deref(),
        file: finding.file(),
        line: finding.line(),
        workgroup: finding.workgroup,
        local_id: finding.local_id,
        global_id: finding.global_id,
        count: finding.count,
        stacks: stacks.map(stack_json).collect(),
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FindingJson<'a> {
    tool: &'static str,
    kind: &'a str,
    message: &'a str,
    access: Option<&'static str>,
    size: Option<u64>,
    address: Option<String>,
    kernel: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    workgroup: Option<Dim3>,
    local_id: Option<Dim3>,
    global_id: Option<Dim3>,
    count: u64,
    stacks: Vec<StackJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StackJson<'a> {
    role: &'static str,
    label: &'a str,
    device: bool,
    access: Option<&'static str>,
    workgroup: Option<Dim3>,
    local_id: Option<Dim3>,
    flat_id: Option<u64>,
    frames: Vec<FrameJson<'a>>,
}

#[derive(Serialize)]
struct FrameJson<'a> {
    function: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
    module: Option<&'a str>,
    pc: Option<String>,
    offset: Option<String>,
    library: bool,
}

fn stack_json(stack: &Stack) -> StackJson<'_> {
    let item = stack.work_item.as_ref();
    StackJson {
        role: stack.role.name(),
        label: &stack.label,
        device: stack.on_device,
        access: stack.access.map(Access::name),
        workgroup: item.and_then(|item| item.workgroup),
        local_id: item.and_then(|item| item.local_id),
        flat_id: item.and_then(|item| item.flat_id),
        frames: stack.frames.iter().map(frame_json).collect(),
    }
}

fn frame_json(frame: &Frame) -> FrameJson<'_> {
    FrameJson {
        function: frame.function.as_deref(),
        file: frame.file.as_deref(),
        line: frame.line,
        column: frame.column,
        module: frame.module.as_deref(),
        pc: frame.pc.map(|pc| format!("{pc:#x}")),
        offset: frame.offset.map(|offset| format!("{offset:#x}")),
        library: frame.is_library(),
    }
}
