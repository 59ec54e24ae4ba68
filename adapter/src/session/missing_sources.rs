//! What an editor shows in place of a source file that is not on this machine.

use super::protocol::{SourcePath, StackFrame};
use super::{Answer, Session};
use crate::Result;
use crate::engine::StackPage;
use crate::model::Frame;
use serde_json::json;
use std::path::Path;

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
        let innermost = stack.iter().find_map(users_file).filter(|file| !sources.is_ambiguous(file));
        for ((_, frame), shown) in page.frames.iter().rev().zip(shown.iter_mut().rev()) {
            let Some((file, source)) = users_file(frame).zip(shown.source.as_mut()) else { continue };
            if Some(file) == innermost {
                page.stop.advise_once(&sources.why_missing(Path::new(&source.path)).join(" "));
            }
            // VS Code selects no frame that it cannot open, and so would show no variables.
            if self.client.editor().has_extension {
                source.ask_adapter_for_text();
            }
        }
    }

    pub(super) fn text_of_missing_source(&self, source: SourcePath) -> Result<Answer> {
        let path = source.path.ok_or_else(|| error!("The source needs a `path`"))?;
        let lines = self.engine.targets.sources().why_missing(Path::new(&path));
        Ok(json!({"content": lines.join("\n"), "mimeType": "text/plain"}).into())
    }
}
