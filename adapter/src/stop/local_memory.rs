//! A workgroup's variables. The debugger lists each only in the frame that declares it, if at all.

use super::Stop;
use crate::Result;
use crate::model::{Address, FrameContext, Radix, Space, ThreadKey, Variable, WaveKey};
use futures_util::future::join_all;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct LocalVariable {
    pub variable: Variable,
    /// A frame in which its name means it.
    pub context: FrameContext,
    pub address: Address,
    pub size: u64,
    /// Why its address cannot be believed.
    pub doubt: Option<String>,
}

impl LocalVariable {
    fn overlaps(&self, other: &Self) -> bool {
        let end = |of: &Self| of.address.offset + of.size.max(1);
        // All `extern` arrays do begin at one address.
        self.size + other.size > 0 && self.address.offset < end(other) && other.address.offset < end(self)
    }
}

impl Stop {
    /// The variables of every frame of a lane, by address. Looking at file scope as well can be slow.
    pub async fn local_variables(&self, key: WaveKey, lane: u32, with_file_scope: bool) -> Result<Rc<[LocalVariable]>> {
        // Two variables at one address can be noticed only if all are known.
        let with_file_scope = with_file_scope || self.debugger.gpu()?.misplaces_local_variables();
        self.local_variables
            .get((key, lane, with_file_scope), self.find_local_variables(ThreadKey::Wave(key), lane, with_file_scope))
            .await
    }

    async fn find_local_variables(
        &self,
        thread: ThreadKey,
        lane: u32,
        with_file_scope: bool,
    ) -> Result<Rc<[LocalVariable]>> {
        let gpu = self.debugger.gpu()?;
        let stack = self.stack(thread, lane).await?;
        // Any lane will do for what they all share.
        let lane = match (gpu.refuses_lane(FrameContext::innermost(thread, lane)), thread.wave()) {
            (Some(_), Some(key)) => self.active_lanes(key).await?.first().copied().unwrap_or(lane),
            _ => lane,
        };
        let contexts: Vec<_> =
            stack.iter().filter_map(|frame| Some(FrameContext { thread, lane, level: frame.level? })).collect();
        let mut found: Vec<LocalVariable> = Vec::new();
        for &context in &contexts {
            for new in self.in_local_memory(context, &self.locals(context).await?).await? {
                // Recursion shows one variable in several frames.
                if !found.iter().any(|old| old.variable.name == new.variable.name && old.address == new.address) {
                    found.push(new);
                }
            }
        }
        if let (true, Some(&kernel)) = (with_file_scope, contexts.last()) {
            let mut names = gpu.file_scope_names(&self.debugger, &stack).await;
            names.sort();
            names.dedup();
            names.retain(|name| name.split("::").all(crate::model::expression::is_identifier));
            names.retain(|name| !found.iter().any(|known| known.variable.name == *name));
            let described = join_all(names.iter().map(|name| self.debugger.describe(Some(kernel), name))).await;
            let mut outer = self.in_local_memory(kernel, &described.into_iter().flatten().collect::<Vec<_>>()).await?;
            if !gpu.misplaces_local_variables() {
                // It belongs to another kernel, whose layout differs.
                outer.retain(|outer| !found.iter().any(|own| own.overlaps(outer)));
            }
            found.extend(outer);
        }
        found.sort_by_key(|local| local.address.offset);
        Ok(with_doubts(&found).collect())
    }

    async fn in_local_memory(&self, context: FrameContext, variables: &[Variable]) -> Result<Vec<LocalVariable>> {
        let gpu = self.debugger.gpu()?;
        let candidates: Vec<_> = variables
            .iter()
            .filter(|variable| variable.expression.is_some() && gpu.may_be_in_local_memory(variable))
            .collect();
        let questions: Vec<_> = candidates
            .iter()
            .flat_map(|variable| [format!("&{}", variable.name), format!("sizeof({})", variable.name)])
            .collect();
        let answers = self.debugger.read_all(Some(context), &questions, Radix::Natural).await?;
        let local = |(variable, answers): (&Variable, &[_])| {
            let [Ok(pointer), size]: &[Result<String, String>] = answers else { return None };
            let address = gpu.pointee(pointer, &variable.type_name).filter(|address| address.space == Space::Local)?;
            let size = size.as_ref().ok().and_then(|size| size.parse().ok()).unwrap_or(0);
            Some(LocalVariable { variable: variable.clone(), context, address, size, doubt: None })
        };
        Ok(candidates.into_iter().zip(answers.chunks(2)).filter_map(local).collect())
    }
}

fn with_doubts(all: &[LocalVariable]) -> impl Iterator<Item = LocalVariable> {
    all.iter().enumerate().map(move |(at, local)| {
        let clashes = all.iter().enumerate().filter(|(other_at, other)| *other_at != at && local.overlaps(other));
        let names: Vec<_> = clashes.map(|(_, other)| other.variable.name.as_str()).collect();
        let doubt = (!names.is_empty()).then(|| {
            format!(
                "unreliable: the debug information puts it at {}, over {}; read the raw segment",
                local.address,
                names.join(", ")
            )
        });
        LocalVariable { doubt, ..local.clone() }
    })
}
