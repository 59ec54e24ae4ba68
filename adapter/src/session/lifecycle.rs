//! From `initialize` to `disconnect`.

use super::editor::Editor;
use super::{Answer, Session};
use crate::Result;
use crate::launch::{self, Config, Sources};
use crate::wire::Request;
use serde_json::{Value, json};
use std::rc::Rc;
use tokio::sync::mpsc;

const CAPABILITIES: &[&str] = &[
    "supportsBreakpointLocationsRequest",
    "supportsCancelRequest",
    "supportsCompletionsRequest",
    "supportsConditionalBreakpoints",
    "supportsConfigurationDoneRequest",
    "supportsDataBreakpoints",
    "supportsDelayedStackTraceLoading",
    "supportsDisassembleRequest",
    "supportsEvaluateForHovers",
    "supportsExceptionInfoRequest",
    "supportsFunctionBreakpoints",
    "supportsGotoTargetsRequest",
    "supportsHitConditionalBreakpoints",
    "supportsInstructionBreakpoints",
    "supportsLoadedSourcesRequest",
    "supportsLogPoints",
    "supportsModulesRequest",
    "supportsReadMemoryRequest",
    "supportsSetExpression",
    "supportsSetVariable",
    "supportsSteppingGranularity",
    "supportsTerminateRequest",
    "supportsValueFormattingOptions",
    "supportsWriteMemoryRequest",
];

impl Session {
    /// Breakpoints may come before the launch or after it, so the editor is asked for them at once.
    pub(super) fn initialize(&self, request: &Request) -> Result<Answer> {
        self.editor.set(Editor::new(&request.raw_arguments));
        let mut capabilities: Value = CAPABILITIES.iter().map(|name| (*name, true)).collect();
        capabilities["exceptionBreakpointFilters"] =
            json!([{"filter": "throw", "label": "C++: on throw"}, {"filter": "catch", "label": "C++: on catch"}]);
        Ok(Answer { body: capabilities, events: vec![("initialized", Value::Null)] })
    }

    pub(super) async fn launch(self: &Rc<Self>, request: &Request) -> Result<Answer> {
        if !self.targets.borrow().is_empty() {
            fail!("This session has launched already");
        }
        let (config, warnings) = Config::parse(&request.raw_arguments)?;
        warnings.iter().for_each(|warning| self.peer.output("console", &format!("{warning}\n")));
        if let Some(path) = &config.log_file {
            crate::log::open(&config.directory().join(path))?;
            tracing::info!(target: "dap", "-> {} {}", request.command, request.raw_arguments);
        }
        self.sources.replace(Rc::new(Sources::new(&config)));
        if config.program.is_none() && config.core_dump_path.is_none() && config.sanitizer_report.is_some() {
            return self.browse_log(&config).await;
        }
        let (notifier, notifications) = mpsc::unbounded_channel();
        let launched = Rc::new(launch::launch(&config, notifier).await?);
        let index = self.targets.borrow().len();
        self.targets.borrow_mut().push(launched.clone());
        self.relay(index, launched, notifications);
        self.bind_early_breakpoints().await;
        self.start_if_ready().await
    }

    pub(super) async fn configuration_done(&self) -> Result<Answer> {
        if self.is_configured.replace(true) { Ok(Answer::default()) } else { self.start_if_ready().await }
    }

    async fn start_if_ready(&self) -> Result<Answer> {
        let ready = if self.is_configured.get() { self.targets.borrow().clone() } else { Vec::new() };
        for launched in ready {
            if let Err(cause) = launched.start().await {
                // The shell that starts the program says why on the program's terminal.
                let said = launched.terminal.as_ref().map(|terminal| terminal.read_rest()).unwrap_or_default();
                let cause = error!("{}", format!("Cannot start the program: {cause}\n{said}").trim_end());
                self.peer.output("important", &format!("{cause}\n"));
                self.close_targets().await;
                self.peer.event("terminated", Value::Null);
                return Err(cause);
            }
        }
        Ok(Answer::default())
    }

    pub(super) async fn terminate(&self) -> Result<Answer> {
        self.close_targets().await;
        Ok(Answer { body: Value::Null, events: vec![("terminated", json!({}))] })
    }

    pub(super) async fn disconnect(&self) -> Result<Answer> {
        self.close_targets().await;
        Ok(Answer::default())
    }

    pub(super) async fn close_targets(&self) {
        futures_util::future::join_all(self.all_targets().iter().map(|(_, target)| target.close())).await;
    }
}
