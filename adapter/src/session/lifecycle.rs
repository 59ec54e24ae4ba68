//! From `initialize` to `disconnect`.

use super::editor::Editor;
use super::protocol::Event;
use super::{Answer, Session};
use crate::Result;
use crate::engine::LogPosition;
use crate::launch::Config;
use serde_json::{Value, json};
use std::rc::Rc;

const CAPABILITIES: &[&str] = &[
    "supportTerminateDebuggee",
    "supportsBreakpointLocationsRequest",
    "supportsCancelRequest",
    "supportsClipboardContext",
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
    "supportsRestartRequest",
    "supportsSetExpression",
    "supportsSetVariable",
    "supportsStepBack",
    "supportsSteppingGranularity",
    "supportsTerminateRequest",
    "supportsValueFormattingOptions",
    "supportsWriteMemoryRequest",
];

impl Session {
    /// Breakpoints may come before the launch or after it, so the editor is asked for them at once.
    pub(super) fn initialize(&self, editor: Editor) -> Result<Answer> {
        if self.is_initialized.replace(true) {
            fail!("This session is initialized already");
        }
        self.client.set_editor(editor);
        let mut capabilities: Value = CAPABILITIES.iter().map(|name| (*name, true)).collect();
        capabilities["exceptionBreakpointFilters"] =
            json!([{"filter": "throw", "label": "C++: on throw"}, {"filter": "catch", "label": "C++: on catch"}]);
        Ok(Answer::from(capabilities).then([Event::Initialized]))
    }

    pub(super) async fn launch(&self, configuration: &Value, is_attach: bool) -> Result<Answer> {
        let command = if is_attach { "attach" } else { "launch" };
        if !self.is_initialized.get() {
            fail!("`initialize` must come before `{command}`");
        }
        if self.engine.lifecycle.has_launched() {
            fail!("This session has launched already");
        }
        let (config, warnings) = Config::parse(configuration)?;
        for warning in warnings {
            self.client.say(&warning);
        }
        if is_attach && !config.names_target() {
            fail!("`attach` needs `processId`, or `miDebuggerServerAddress` for a gdbserver");
        }
        self.start_logs(&config)?;
        tracing::info!(target: "dap", "-> {command} {configuration}");
        Ok(self.started(self.engine.lifecycle.launch(config).await?))
    }

    pub(super) async fn restart(&self, configuration: Option<Value>) -> Result<Answer> {
        let before = self.engine.lifecycle.restartable_config()?;
        let config = match configuration {
            Some(given) => Rc::new(Config::parse(&given)?.0),
            None => before,
        };
        self.start_logs(&config)?;
        Ok(self.started(self.engine.lifecycle.restart(config).await?))
    }

    pub(super) async fn configuration_done(&self) -> Result<Answer> {
        Ok(self.started(self.engine.lifecycle.allow_start().await?))
    }

    fn started(&self, in_log: Option<LogPosition>) -> Answer {
        Answer::default().then(in_log.map(|position| self.client.show_log_position(position)).unwrap_or_default())
    }

    fn start_logs(&self, config: &Config) -> Result<()> {
        if let Some(path) = &config.log_file {
            crate::log::open(&config.directory().join(path))?;
        }
        let wanted = [("mi", config.echoes_mi), ("dap", config.echoes_dap || config.echoes_responses)];
        let mut lines = crate::log::echo(wanted.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| *name).collect());
        let client = self.client.clone();
        tokio::task::spawn_local(async move {
            while let Some(output) = lines.recv().await {
                client.send(Event::Output { category: "console", output });
            }
        });
        Ok(())
    }

    /// `terminate` is the only way to stop that Helix has, so it spares a process that was attached to.
    pub(super) async fn terminate(&self) -> Answer {
        self.engine.lifecycle.close(None).await;
        Answer::default().then([Event::Terminated])
    }
}
