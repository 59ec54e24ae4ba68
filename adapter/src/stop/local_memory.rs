//! A workgroup's variables. The debugger lists each only in the frame that declares it, if at all.

use super::{FrameRef, Stop};
use crate::Result;
use crate::model::{Address, Expr, FrameContext, Reading, Space, ThreadKey, TypeKind, Value, Variable, WaveKey};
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
        let with_file_scope = with_file_scope || self.debugger.gpu()?.capabilities().misplaces_local_variables;
        self.local_variables
            .get((key, lane, with_file_scope), self.find_local_variables(ThreadKey::Wave(key), lane, with_file_scope))
            .await
    }

    /// The workgroup's variable that a name means in a frame, and an expression for it there.
    pub async fn workgroup_variable(&self, context: FrameContext, name: &str) -> Result<Option<(LocalVariable, Expr)>> {
        let Some(key) = context.thread.wave() else { return Ok(None) };
        let all = self.local_variables(key, context.lane, false).await?;
        let mut namesakes = all.iter().filter(|shared| shared.variable.name == name);
        let own = namesakes.clone().find(|shared| shared.context.level == context.level);
        let Some(shared) = own.or_else(|| namesakes.next()) else { return Ok(None) };
        let find = async {
            let expression =
                if own.is_some() { shared.variable.expression.clone() } else { self.name_in(context, shared).await? };
            Ok(expression.map(|expression| (shared.clone(), expression)))
        };
        self.workgroup_names.get((context, name.to_owned()), find).await
    }

    /// An expression for another frame's variable. `None` if its name means something else here.
    async fn name_in(&self, context: FrameContext, shared: &LocalVariable) -> Result<Option<Expr>> {
        let (debugger, Some(name)) = (&self.debugger, &shared.variable.expression) else { return Ok(None) };
        if let Some(declared) =
            debugger.declared_type(context, name).await.ok().filter(|own| own.kind != TypeKind::Function)
        {
            let address = debugger.read(context, name.address()).await?.ok().and_then(|pointer| pointer.address());
            let gpu = debugger.gpu()?;
            return Ok(
                (address.map(|address| gpu.pointee(address, &declared)) == Some(shared.address)).then(|| name.clone())
            );
        }
        // A variable of the debugger's carries the type along, which may have no name that it can read back.
        let dispatch = match context.thread.wave() {
            Some(key) => self.wave(key).await?.dispatch.unwrap_or(0),
            None => 0,
        };
        let pointer = Expr::c(&format!("$gpusan_local_{dispatch}_{}", hex::encode(&shared.variable.name)));
        debugger.store(shared.context, &pointer, name.address()).await?;
        Ok(Some(pointer.pointee()))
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
        let mut contexts = Vec::new();
        for (index, frame) in stack.iter().enumerate() {
            contexts.extend(self.context_of(FrameRef { thread, lane, index }, frame).await);
        }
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
            names.retain(|name| !found.iter().any(|known| known.variable.name == *name));
            let names: Vec<_> = names.iter().filter_map(|name| Expr::variable(name)).collect();
            let described = join_all(names.iter().map(|name| self.debugger.describe(kernel, name))).await;
            let mut outer = self.in_local_memory(kernel, &described.into_iter().flatten().collect::<Vec<_>>()).await?;
            if !gpu.capabilities().misplaces_local_variables {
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
            .filter(|variable| variable.expression.is_some() && gpu.may_be_in_local_memory(&variable.declared))
            .collect();
        let names = candidates.iter().filter_map(|variable| variable.expression.as_ref());
        let questions: Vec<_> = names.flat_map(|name| [name.address(), name.size()]).collect();
        let answers = self.debugger.evaluate(context, &questions, Default::default()).await?;
        let local = |(variable, answers): (&Variable, &[Reading])| {
            let [Ok(pointer), size] = answers else { return None };
            let address = Some(gpu.pointee(pointer.address()?, &variable.declared))
                .filter(|address| address.space == Space::Local)?;
            let size = size.as_ref().ok().and_then(Value::unsigned).unwrap_or(0);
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
