//! The crate gives `Source`, and all that holds one, the wrong keys, and writes the absent fields of bodies as nulls.

use crate::engine::SourceFile;
use crate::model::frame::base_name;
use dap::types::{StackFramePresentationhint, ValueFormat};
use serde::{Deserialize, Serialize};

/// A source as an editor names it.
#[derive(Deserialize)]
pub struct SourcePath {
    pub path: Option<String>,
}

#[derive(Deserialize)]
pub struct SetBreakpointsArguments {
    pub source: SourcePath,
    pub breakpoints: Option<Vec<SourceBreakpoint>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceBreakpoint {
    pub line: i64,
    pub condition: Option<String>,
    pub hit_condition: Option<String>,
    pub log_message: Option<String>,
}

/// The arguments of `breakpointLocations` and `gotoTargets`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LinesArguments {
    pub source: SourcePath,
    pub line: i64,
    pub end_line: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvaluateArguments {
    pub expression: String,
    pub frame_id: Option<i64>,
    /// Helix sends none for its console.
    pub context: Option<EvaluateContext>,
    pub format: Option<ValueFormat>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum EvaluateContext {
    Repl,
    Hover,
    Clipboard,
    /// Also `variables`, and any context that a later protocol adds.
    #[serde(other)]
    Watch,
}

#[derive(Deserialize)]
pub struct FindingsArguments {
    /// Its `sanitizerReport` is read, and its `cwd` and `sourceFileMap` find the sources.
    pub configuration: serde_json::Value,
    /// A program's output, to be read instead.
    pub output: Option<String>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    name: String,
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    presentation_hint: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source_reference: Option<i64>,
}

impl Source {
    /// The `source` request has the path too, so one reference serves for all.
    pub fn from_adapter(path: &str) -> Self {
        Self { name: base_name(path).into(), path: path.into(), presentation_hint: None, source_reference: Some(1) }
    }
}

#[derive(Deserialize)]
pub struct SourceArguments {
    pub source: SourcePath,
}

/// The extension sends this as a session begins, and when the user changes it.
#[derive(Deserialize)]
pub struct DisplayArguments {
    pub hex: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ThreadArguments {
    pub thread_id: i64,
}

impl From<SourceFile> for Source {
    fn from(SourceFile { name, path, exists }: SourceFile) -> Self {
        let presentation_hint = (!exists).then_some("deemphasize");
        Self { name, path: path.to_string_lossy().into_owned(), presentation_hint, source_reference: None }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StackFrame {
    pub id: i64,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    pub line: i64,
    pub column: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction_pointer_reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub presentation_hint: Option<StackFramePresentationhint>,
}

impl StackFrame {
    /// A row of a stack that is only text.
    pub fn label(id: i64, name: String) -> Self {
        Self { id, name, presentation_hint: Some(StackFramePresentationhint::Label), ..Self::default() }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTrace {
    pub stack_frames: Vec<StackFrame>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_frames: Option<usize>,
}

#[derive(Clone, Serialize)]
pub struct Breakpoint {
    pub id: i64,
    pub verified: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<i64>,
}

/// The body of `evaluate`.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    pub result: String,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    pub variables_reference: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub indexed_variables: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_reference: Option<String>,
}

impl From<String> for Evaluated {
    fn from(result: String) -> Self {
        Self { result, ..Self::default() }
    }
}

impl From<dap::types::Variable> for Evaluated {
    fn from(row: dap::types::Variable) -> Self {
        Self {
            result: row.value,
            type_name: row.type_field,
            variables_reference: row.variables_reference,
            indexed_variables: row.indexed_variables,
            memory_reference: row.memory_reference,
        }
    }
}

/// The body of `setVariable` and `setExpression`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Assigned {
    pub value: String,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    pub variables_reference: i64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MemoryRead {
    pub address: String,
    pub data: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreadable_bytes: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DisassembledInstruction {
    pub address: String,
    pub instruction: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction_bytes: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Source>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<i64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Module {
    pub id: String,
    pub name: String,
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address_range: Option<String>,
    pub symbol_status: &'static str,
}
