//! Data breakpoints. A `dataId` is an expression for a fixed address, so it outlives the frame that it came from.

use super::{Answer, Session};
use crate::Result;
use crate::debugger::{Access, BreakpointSpec};
use crate::engine::{BreakpointSet, Place, Purpose, UserBreakpoint};
use crate::view;
use dap::requests::{DataBreakpointInfoArguments, SetDataBreakpointsArguments};
use dap::types::DataBreakpointAccessType;
use serde_json::json;

impl Session {
    pub(super) async fn data_breakpoint_info(&self, arguments: DataBreakpointInfoArguments) -> Result<Answer> {
        let watched = async {
            let (stop, row) = match arguments.variables_reference.filter(|reference| *reference > 0) {
                Some(reference) => {
                    let (target, node) = self.client.handles.node(reference)?;
                    let stop = self.engine.targets.stop(target)?;
                    (stop.clone(), view::find(&node, self.style(None).viewer(&stop), &arguments.name).await?)
                }
                None => {
                    let at = self.at_frame(arguments.frame_id).await?;
                    (
                        at.stop.clone(),
                        self.engine.evaluate(&at, &arguments.name, Purpose::Watch, self.style(None)).await?,
                    )
                }
            };
            let (context, variable) = row
                .storage
                .ok_or_else(|| error!("Only a number or a pointer can be watched: choose a member or an element"))?;
            let expression = variable.expression.ok_or_else(|| error!("`{}` has no address", variable.name))?;
            let accesses = if stop.debugger.watches_reads(context) {
                json!(["write", "read", "readWrite"])
            } else {
                json!(["write"])
            };
            Ok((stop.debugger.watchable(context, &expression).await?, expression.print(context.language), accesses))
        };
        Ok(match watched.await {
            Ok((id, name, accesses)) => {
                json!({"dataId": id, "description": name, "accessTypes": accesses, "canPersist": false})
            }
            Err::<_, crate::Error>(why) => json!({"dataId": null, "description": why.to_string()}),
        }
        .into())
    }

    pub(super) async fn set_data_breakpoints(&self, arguments: SetDataBreakpointsArguments) -> Result<Answer> {
        let convert = |wanted: dap::types::DataBreakpoint| {
            let access = match wanted.access_type {
                Some(DataBreakpointAccessType::Read) => Access::Read,
                Some(DataBreakpointAccessType::ReadWrite) => Access::Either,
                Some(DataBreakpointAccessType::Write) | None => Access::Write,
            };
            let spec = BreakpointSpec::Data { expression: wanted.data_id, access };
            Ok(UserBreakpoint::new(Place::Other(spec), wanted.condition, wanted.hit_condition))
        };
        self.replace_breakpoints(BreakpointSet::Data, arguments.breakpoints.into_iter().map(convert)).await
    }
}
