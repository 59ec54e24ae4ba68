//! What an editor shows in place of a source file that is not on this machine, or that no debug information names.

use super::protocol::{Source, SourcePath, StackFrame};
use super::{Answer, Session};
use crate::Result;
use crate::engine::StackPage;
use crate::model::{Frame, users_frame};
use crate::vendor;
use serde_json::json;
use std::path::Path;

const NO_SOURCE: &str = "No debug information";

impl Session {
    /// Says why, if none of the user's frames in a stack can be opened. `shown` ends with the page's last frame.
    pub(super) async fn explain_missing_sources(&self, page: &StackPage, shown: &mut [StackFrame]) {
        let (Some((call, _)), sources) = (page.frames.first(), self.engine.targets.sources()) else { return };
        if call.thread != page.stop.focus() || !page.python.is_empty() {
            return;
        }
        let users_file = |frame: &Frame| frame.location.file.clone().filter(|_| frame.location.is_users());
        let stack = page.stop.stack(call.thread, call.lane).await.unwrap_or_default();
        if stack.iter().filter_map(users_file).any(|file| sources.for_editor(&file).exists) {
            return;
        }
        let has_extension = self.client.editor().has_extension;
        let unlined = stack.iter().position(|frame| !frame.location.has_source());
        let unlined = unlined.filter(|_| has_extension && users_frame::innermost(&stack).is_none());
        let innermost = stack.iter().find_map(users_file).filter(|file| !sources.is_ambiguous(file));
        for ((call, frame), shown) in page.frames.iter().rev().zip(shown.iter_mut().rev()) {
            // VS Code selects no frame that it cannot open, and so would show no fault and no variables.
            if Some(call.index) == unlined {
                (shown.line, shown.column, shown.presentation_hint) = (1, 1, None);
                shown.source = Some(Source::from_adapter(NO_SOURCE));
            }
            let Some((file, source)) = users_file(frame).zip(shown.source.as_mut()) else { continue };
            if Some(file) == innermost {
                page.stop.advise_once(&sources.why_missing(Path::new(&source.path)).join(" "));
            }
            if has_extension {
                *source = Source::from_adapter(&source.path);
            }
        }
    }

    pub(super) fn text_of_missing_source(&self, source: SourcePath) -> Result<Answer> {
        let path = source.path.ok_or_else(|| error!("The source needs a `path`"))?;
        let lines = match &*path {
            NO_SOURCE => vec![
                "This code was built without debug information, so it has no source lines and no locals.".into(),
                format!("To see them, build it with {}.", vendor::debug_flags(None)),
                "For its machine code, right-click the frame in Call Stack, and choose Open Disassembly View.".into(),
            ],
            file => self.engine.targets.sources().why_missing(Path::new(file)),
        };
        Ok(json!({"content": lines.join("\n"), "mimeType": "text/plain"}).into())
    }
}
