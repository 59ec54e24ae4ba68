//! The frame of a lane in which a condition is meant.

use crate::Result;
use crate::debugger::Debugger;
use crate::model::{Frame, FrameContext, expression, type_name};
use futures_util::future::join_all;
use std::collections::BTreeSet;

pub const MAX_FRAMES: u32 = 1000;

/// What the debugger says of a condition that no lane in that frame could evaluate.
const MISFITS: [&str; 4] = ["No symbol", "There is no member", "A syntax error", "Invalid "];

pub struct Scope {
    pub context: FrameContext,
    /// Those of the condition's names that are variables of the frame, and those that are members of its `this`.
    pub locals: BTreeSet<String>,
    pub members: BTreeSet<String>,
}

impl Scope {
    async fn of(debugger: &Debugger, context: FrameContext, frame: &Frame, names: &BTreeSet<String>) -> Self {
        let listed = debugger.locals(context).await.unwrap_or_default().into_iter().map(|local| local.name);
        let all: BTreeSet<_> = listed.chain(debugger.unlisted_locals(context, frame).await).collect();
        let mut members = BTreeSet::new();
        for name in names.difference(&all).filter(|_| all.contains("this")) {
            members.extend(debugger.declared_type(context, &format!("this->{name}")).await.map(|_| name.clone()));
        }
        Self { context, locals: names & &all, members }
    }

    fn has(&self, name: &str) -> bool {
        self.locals.contains(name) || self.members.contains(name)
    }
}

/// The frames of a lane that have all of a condition's variables, innermost first.
pub struct Candidates {
    pub scopes: Vec<Scope>,
    /// The names that are variables of some frame, and the rest.
    own: Vec<String>,
    outer: Vec<String>,
}

impl Candidates {
    pub async fn of(debugger: &Debugger, lane: FrameContext, condition: &str) -> Result<Self> {
        let names: BTreeSet<_> = expression::variables(condition).into_iter().collect();
        let frames = debugger.frames(lane, 0..MAX_FRAMES).await?;
        let scope = |(level, frame)| Scope::of(debugger, FrameContext { level, ..lane }, frame, &names);
        let mut scopes = join_all((0..).zip(&frames).map(scope)).await;
        let (own, outer): (Vec<_>, _) = names.into_iter().partition(|name| scopes.iter().any(|scope| scope.has(name)));
        scopes.retain(|scope| own.iter().all(|name| scope.has(name)));
        Ok(Self { scopes, own, outer })
    }

    pub fn why_none(&self) -> String {
        format!("No one frame has `{}`", self.own.join("` and `"))
    }

    /// Why no lane in this frame could evaluate the condition.
    ///
    /// The debugger cannot be left to say: where a local `index` is not in scope, it finds the C library's function.
    pub async fn misfit(&self, debugger: &Debugger, context: FrameContext, condition: &str) -> Result<Option<String>> {
        for name in &self.outer {
            if debugger.declared_type(context, name).await.is_some_and(|found| type_name::is_function(&found)) {
                return Ok(Some(format!("No variable \"{name}\" in current context.")));
            }
        }
        let why = debugger.holds(context, condition).await?.err();
        Ok(why.filter(|why| MISFITS.iter().any(|start| why.starts_with(start))))
    }
}
