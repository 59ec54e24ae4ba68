//! The requests that each replace a set of breakpoints.

use super::protocol::{SetBreakpointsArguments, SourceBreakpoint};
use super::{Answer, Session};
use crate::Result;
use crate::debugger::BreakpointSpec;
use crate::engine::{BreakpointSet, Place, UserBreakpoint};
use dap::requests::{
    SetExceptionBreakpointsArguments, SetFunctionBreakpointsArguments, SetInstructionBreakpointsArguments,
};
use dap::types::{FunctionBreakpoint, InstructionBreakpoint};
use serde_json::json;
use std::path::PathBuf;

impl Session {
    pub(super) async fn set_breakpoints(&self, arguments: SetBreakpointsArguments) -> Result<Answer> {
        let file = PathBuf::from(arguments.source.path.ok_or_else(|| error!("A breakpoint's source needs a `path`"))?);
        let convert = |SourceBreakpoint { line, condition, hit_condition, log_message }| {
            let line = self.client.editor().line_in(line).ok_or_else(|| error!("There is no line {line}"))?;
            Ok(UserBreakpoint::new(Place::Line(file.clone(), line), condition, hit_condition).logging(log_message))
        };
        let wanted = arguments.breakpoints.into_iter().flatten().map(convert);
        self.replace_breakpoints(BreakpointSet::File(file.clone()), wanted).await
    }

    pub(super) async fn set_function_breakpoints(&self, arguments: SetFunctionBreakpointsArguments) -> Result<Answer> {
        let convert = |FunctionBreakpoint { name, condition, hit_condition }| {
            Ok(UserBreakpoint::new(Place::Other(BreakpointSpec::Function(name)), condition, hit_condition))
        };
        self.replace_breakpoints(BreakpointSet::Functions, arguments.breakpoints.into_iter().map(convert)).await
    }

    pub(super) async fn set_instruction_breakpoints(
        &self,
        arguments: SetInstructionBreakpointsArguments,
    ) -> Result<Answer> {
        let convert = |InstructionBreakpoint { instruction_reference, offset, condition, hit_condition }| {
            let (address, _) = super::memory::split_reference(&instruction_reference, offset)?;
            Ok(UserBreakpoint::new(Place::Other(BreakpointSpec::Address(address.offset)), condition, hit_condition))
        };
        self.replace_breakpoints(BreakpointSet::Instructions, arguments.breakpoints.into_iter().map(convert)).await
    }

    pub(super) async fn set_exception_breakpoints(
        &self,
        arguments: SetExceptionBreakpointsArguments,
    ) -> Result<Answer> {
        let convert = |filter: &String| {
            let spec = match filter.as_str() {
                "throw" => BreakpointSpec::Throw,
                "catch" => BreakpointSpec::Catch,
                _ => fail!("There is no exception filter `{filter}`"),
            };
            Ok(UserBreakpoint::new(Place::Other(spec), None, None))
        };
        self.replace_breakpoints(BreakpointSet::Exceptions, arguments.filters.iter().map(convert)).await
    }

    pub(super) async fn replace_breakpoints(
        &self,
        set: BreakpointSet,
        wanted: impl Iterator<Item = Result<UserBreakpoint>>,
    ) -> Result<Answer> {
        let states = self.engine.breakpoints.replace(set, wanted.collect::<Result<_>>()?).await;
        let breakpoints: Vec<_> = states.into_iter().map(|state| self.client.breakpoint(state)).collect();
        Ok(json!({"breakpoints": breakpoints}).into())
    }
}
