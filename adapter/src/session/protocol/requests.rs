//! Every request that the adapter answers, and how each is scheduled.

use super::{
    DisplayArguments, EvaluateArguments, EvaluateContext, FindingsArguments, LinesArguments, SetBreakpointsArguments,
    SourceArguments, ThreadArguments,
};
use crate::engine::Purpose;
use crate::recording::Direction;
use crate::session::editor::Editor;
use crate::view::panels::{heat_map, lanes, memory};
use crate::wire::Incoming;
use crate::{Result, console};
use dap::requests as dap;
use serde_json::{Value, json};

pub enum Request {
    Initialize(Editor),
    /// Also `attach`: the configuration's keys say which it is.
    Launch {
        configuration: Value,
        is_attach: bool,
    },
    /// With a new configuration, if there is one.
    Restart(Option<Value>),
    ConfigurationDone,
    Terminate,
    Disconnect {
        ends_program: Option<bool>,
    },
    Cancel(dap::CancelArguments),
    SetBreakpoints(SetBreakpointsArguments),
    SetFunctionBreakpoints(dap::SetFunctionBreakpointsArguments),
    SetExceptionBreakpoints(dap::SetExceptionBreakpointsArguments),
    SetInstructionBreakpoints(dap::SetInstructionBreakpointsArguments),
    DataBreakpointInfo(dap::DataBreakpointInfoArguments),
    SetDataBreakpoints(dap::SetDataBreakpointsArguments),
    BreakpointLocations(LinesArguments),
    GotoTargets(LinesArguments),
    Goto(dap::GotoArguments),
    Continue {
        thread_id: Option<i64>,
    },
    Step(StepKind, dap::NextArguments),
    StepBack(Direction, ThreadArguments),
    Pause {
        thread_id: Option<i64>,
    },
    Threads,
    StackTrace(dap::StackTraceArguments),
    ExceptionInfo(dap::ExceptionInfoArguments),
    Scopes(dap::ScopesArguments),
    Variables(dap::VariablesArguments),
    SetVariable(dap::SetVariableArguments),
    Evaluate(EvaluateArguments),
    /// A console line that is `until`, with its goal.
    Until(String, EvaluateArguments),
    SetExpression(dap::SetExpressionArguments),
    Completions(dap::CompletionsArguments),
    ReadMemory(dap::ReadMemoryArguments),
    WriteMemory(dap::WriteMemoryArguments),
    Disassemble(dap::DisassembleArguments),
    Modules(dap::ModulesArguments),
    LoadedSources,
    Panel {
        panel: Panel,
        frame_id: Option<i64>,
    },
    Source(SourceArguments),
    Display(DisplayArguments),
    FocusThread(ThreadArguments),
    Findings(FindingsArguments),
}

#[derive(Clone, Copy)]
pub enum StepKind {
    Over,
    Into,
    Out,
}

/// What the VS Code extension draws of a stop.
pub enum Panel {
    Focus,
    Lines,
    Lanes(lanes::Wanted),
    Memory(memory::Wanted),
    HeatMap(Box<heat_map::Wanted>),
    Dispatch,
}

/// How a request is ordered with the others.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// Takes the turn.
    Change,
    /// Waits for earlier changes, then runs beside other reads.
    Read,
    /// Must work even when the debugger is stuck.
    AtOnce,
}

impl Request {
    pub fn parse(incoming: &Incoming) -> Result<Self> {
        let raw = &incoming.raw_arguments;
        let panel = |panel| Self::Panel { panel, frame_id: raw["frameId"].as_i64() };
        Ok(match incoming.command.as_str() {
            "initialize" => Self::Initialize(Editor::new(raw)),
            "launch" => Self::Launch { configuration: raw.clone(), is_attach: false },
            "attach" => Self::Launch { configuration: raw.clone(), is_attach: true },
            // Helix sends the configuration unwrapped.
            "restart" => Self::Restart(
                Some(raw.get("arguments").unwrap_or(raw).clone())
                    .filter(|given| ![Value::Null, json!({}), json!([])].contains(given)),
            ),
            "configurationDone" => Self::ConfigurationDone,
            "terminate" => Self::Terminate,
            "disconnect" => Self::Disconnect { ends_program: raw["terminateDebuggee"].as_bool() },
            "cancel" => Self::Cancel(incoming.arguments()?),
            "setBreakpoints" => Self::SetBreakpoints(incoming.arguments()?),
            "setFunctionBreakpoints" => Self::SetFunctionBreakpoints(incoming.arguments()?),
            "setExceptionBreakpoints" => Self::SetExceptionBreakpoints(incoming.arguments()?),
            "setInstructionBreakpoints" => Self::SetInstructionBreakpoints(incoming.arguments()?),
            "dataBreakpointInfo" => Self::DataBreakpointInfo(incoming.arguments()?),
            "setDataBreakpoints" => Self::SetDataBreakpoints(incoming.arguments()?),
            "breakpointLocations" => Self::BreakpointLocations(incoming.arguments()?),
            "gotoTargets" => Self::GotoTargets(incoming.arguments()?),
            "goto" => Self::Goto(incoming.arguments()?),
            "continue" => Self::Continue { thread_id: raw["threadId"].as_i64() },
            "next" => Self::Step(StepKind::Over, incoming.arguments()?),
            "stepIn" => Self::Step(StepKind::Into, incoming.arguments()?),
            "stepOut" => Self::Step(StepKind::Out, incoming.arguments()?),
            "stepBack" => Self::StepBack(Direction::Back, incoming.arguments()?),
            "reverseContinue" => Self::StepBack(Direction::ToOldest, incoming.arguments()?),
            "pause" => Self::Pause { thread_id: raw["threadId"].as_i64() },
            "threads" => Self::Threads,
            "stackTrace" => Self::StackTrace(incoming.arguments()?),
            "exceptionInfo" => Self::ExceptionInfo(incoming.arguments()?),
            "scopes" => Self::Scopes(incoming.arguments()?),
            "variables" => Self::Variables(incoming.arguments()?),
            "setVariable" => Self::SetVariable(incoming.arguments()?),
            "evaluate" => {
                let arguments: EvaluateArguments = incoming.arguments()?;
                match console::goal(&arguments.expression).filter(|_| arguments.purpose().is_none()) {
                    Some(goal) => Self::Until(goal.to_owned(), arguments),
                    None => Self::Evaluate(arguments),
                }
            }
            "setExpression" => Self::SetExpression(incoming.arguments()?),
            "completions" => Self::Completions(incoming.arguments()?),
            "readMemory" => Self::ReadMemory(incoming.arguments()?),
            "writeMemory" => Self::WriteMemory(incoming.arguments()?),
            "disassemble" => Self::Disassemble(incoming.arguments()?),
            "modules" => Self::Modules(incoming.arguments()?),
            "loadedSources" => Self::LoadedSources,
            "gpusan/focus" => panel(Panel::Focus),
            "gpusan/lines" => panel(Panel::Lines),
            "gpusan/lanes" => panel(Panel::Lanes(incoming.arguments()?)),
            "gpusan/memory" => panel(Panel::Memory(incoming.arguments()?)),
            "gpusan/heatMap" => panel(Panel::HeatMap(incoming.arguments()?)),
            "gpusan/dispatch" => panel(Panel::Dispatch),
            "source" => Self::Source(incoming.arguments()?),
            "gpusan/display" => Self::Display(incoming.arguments()?),
            "gpusan/focusThread" => Self::FocusThread(incoming.arguments()?),
            "gpusan/findings" => Self::Findings(incoming.arguments()?),
            other => fail!("The request `{other}` is not supported"),
        })
    }

    pub fn order(&self) -> Order {
        match self {
            Self::Disconnect { .. } | Self::Terminate | Self::Cancel(_) => Order::AtOnce,
            Self::Evaluate(arguments) if arguments.only_reads() => Order::Read,
            Self::Threads
            | Self::StackTrace(_)
            | Self::ExceptionInfo(_)
            | Self::Scopes(_)
            | Self::Variables(_)
            | Self::Completions(_)
            | Self::ReadMemory(_)
            | Self::Disassemble(_)
            | Self::Modules(_)
            | Self::LoadedSources
            | Self::Source(_)
            | Self::BreakpointLocations(_)
            | Self::Panel { .. }
            | Self::Findings(_) => Order::Read,
            _ => Order::Change,
        }
    }

    /// Whether `cancel` may drop the request's work wherever it is. Any other change must be finished once it is begun.
    pub fn can_be_dropped(&self) -> bool {
        self.order() == Order::Read || matches!(self, Self::Launch { .. } | Self::Until(..))
    }

    pub fn resumes(&self) -> bool {
        matches!(self, Self::Continue { .. } | Self::Step(..) | Self::StepBack(..) | Self::Restart(_))
    }

    pub fn progress_title(&self) -> &'static str {
        match self {
            Self::Evaluate(arguments) if arguments.is_search() => console::search_title(&arguments.expression),
            Self::Launch { .. } | Self::Restart(_) => "Starting the debugger",
            Self::Panel { panel: Panel::HeatMap(_), .. } => "Reading the buffer",
            Self::Until(..) => "Stepping",
            Self::Threads => "Listing threads",
            Self::Variables(_) | Self::Evaluate(_) => "Reading values",
            _ => "Waiting for the debugger",
        }
    }
}

impl EvaluateArguments {
    /// `None` for a console line.
    pub fn purpose(&self) -> Option<Purpose> {
        match self.context? {
            EvaluateContext::Repl => None,
            EvaluateContext::Hover => Some(Purpose::Hover),
            EvaluateContext::Clipboard => Some(Purpose::Clipboard),
            EvaluateContext::Watch => Some(Purpose::Watch),
        }
    }

    fn is_search(&self) -> bool {
        self.purpose().is_none() && console::is_search(&self.expression)
    }

    fn only_reads(&self) -> bool {
        self.is_search() || self.purpose().is_some_and(|purpose| purpose.only_reads(&self.expression))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(command: &str, raw_arguments: Value) -> Request {
        Request::parse(&Incoming { seq: 1, command: command.into(), raw_arguments }).unwrap()
    }

    #[test]
    fn nothing_is_lost_on_the_way_in() {
        let source = json!({"path": "/k.cu", "presentationHint": "deemphasize"});
        let breakpoints = json!([{"line": 1, "hitCondition": "2", "logMessage": "x", "condition": 1}]);
        let request = parse("setBreakpoints", json!({"source": source, "breakpoints": breakpoints}));
        let Request::SetBreakpoints(arguments) = request else { panic!() };
        let breakpoint = &arguments.breakpoints.unwrap()[0];
        assert_eq!(
            [&breakpoint.hit_condition, &breakpoint.log_message, &breakpoint.condition].map(Option::as_deref),
            [Some("2"), Some("x"), Some("1")]
        );
    }

    #[test]
    fn only_an_evaluation_that_changes_nothing_runs_beside_others() {
        let is_read = |expression: &str, context: Value| {
            parse("evaluate", json!({"expression": expression, "context": context, "format": []})).order()
                == Order::Read
        };
        assert!(["watch", "clipboard", "variables"].iter().all(|context| is_read("x", json!(context))));
        assert!(is_read("find x > 1", Value::Null) && !is_read("x", Value::Null));
        assert!(!is_read("x = 1", json!("watch")) && !is_read("x", json!("hover")));
    }
}
