//! Warns before a run that a program without debug information will pass its breakpoints.

use crate::Result;
use crate::binary::{self, Detail, Executable};
use crate::debugger::BreakpointSpec;
use crate::model::StopInfo;
use crate::model::frame::base_name;
use crate::os::files;
use crate::target::{Hit, StopHook, Target};
use crate::vendor;
use async_trait::async_trait;
use std::path::{Path, PathBuf};

/// Holds the program's path on this machine.
pub(super) struct MissingLines(pub PathBuf);

#[async_trait(?Send)]
impl StopHook for MissingLines {
    async fn before_start(&self, target: &Target, _: bool) -> Result<()> {
        let waiting = target.breakpoint_specs().into_iter().find_map(|(spec, is_pending)| match spec {
            BreakpointSpec::Line { file, line } if is_pending => Some((file, line)),
            _ => None,
        });
        let (Some((file, line)), program) = (waiting, self.0.clone()) else { return Ok(()) };
        let has_no_lines: Result<_> = files::unblock(move || Ok(has_no_lines(&program))).await;
        // The debugger may have found the lines in a file of their own.
        if has_no_lines? && !target.debugger.knows_source(&file).await {
            target.say(format!(
                "{} has no debug information, so it will not stop at {}:{line} unless that is in a library or a JIT \
                 kernel. Build it with {}.",
                self.0.display(),
                base_name(&file),
                vendor::debug_flags(target.debugger.vendor())
            ));
        }
        Ok(())
    }

    async fn on_hit(&self, _: &Target, _: &Hit<'_>) -> Result<Option<StopInfo>> {
        Ok(None)
    }
}

fn has_no_lines(program: &Path) -> bool {
    Executable::read(program).is_ok_and(|host| !host.has_lines)
        && binary::images_in(program).iter().all(|image| image.detail == Some(Detail::Nothing))
}
