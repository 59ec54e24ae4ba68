//! The frame of a lane in which a condition is meant.

use crate::Result;
use crate::lanes::binding::parse;
use crate::lanes::inherited;
use crate::model::{Expr, Frame, FrameContext, Lack, TypeKind, Unavailable};
use crate::stop::Stop;
use futures_util::future::join_all;
use std::collections::BTreeSet;

pub const MAX_FRAMES: u32 = 1000;

pub struct Scope {
    pub context: FrameContext,
    /// The condition, as this frame's language has it.
    pub condition: Expr,
    /// Those of the condition's names that are variables of the frame, and those that are members of its `this`.
    pub locals: BTreeSet<String>,
    pub members: BTreeSet<String>,
}

impl Scope {
    async fn of(stop: &Stop, context: FrameContext, frame: &Frame, text: &str) -> Self {
        let debugger = &stop.debugger;
        let context = debugger.context_at(context, &frame.location).await;
        let condition = parse(stop, context, text).await;
        let (listed, names) = (stop.locals(context).await.unwrap_or_default(), condition.variables());
        let mut all: BTreeSet<_> = listed.iter().map(|local| local.name.clone()).collect();
        all.extend(debugger.unlisted_locals(context, frame).await);
        let mut members = BTreeSet::new();
        for name in names.difference(&all).filter(|_| all.contains("this")) {
            if let Some(member) = Expr::c("*this").member(name) {
                let member = inherited::spelled_out(stop, context, &member).await;
                members.extend(debugger.declared_type(context, &member).await.map(|_| name.clone()));
            }
        }
        Self { context, condition, locals: &names & &all, members }
    }

    /// The way to a member leads through `this`, though the condition does not name it.
    pub fn is_local(&self, name: &str) -> bool {
        name == "this" || self.locals.contains(name)
    }

    fn has(&self, name: &str) -> bool {
        self.locals.contains(name) || self.members.contains(name)
    }
}

/// The frames of a lane that have all of a condition's variables, innermost first.
pub struct Candidates {
    pub scopes: Vec<Scope>,
    /// The names that are variables of some frame.
    own: BTreeSet<String>,
}

impl Candidates {
    pub async fn of(stop: &Stop, lane: FrameContext, text: &str) -> Result<Self> {
        let frames = stop.debugger.frames(lane, 0..MAX_FRAMES).await?;
        let scope = |(level, frame)| Scope::of(stop, FrameContext { level, ..lane }, frame, text);
        let scopes = join_all((0..).zip(&frames).map(scope)).await;
        let own: BTreeSet<_> = scopes.iter().flat_map(|scope| scope.locals.union(&scope.members)).cloned().collect();
        let (mut scopes, others): (Vec<_>, Vec<_>) =
            scopes.into_iter().partition(|scope| own.iter().all(|name| scope.has(name)));
        // The workgroup's variables can be named from any frame.
        for scope in others.into_iter().filter(|_| scopes.is_empty()).collect::<Vec<_>>() {
            let mut has_all = true;
            for name in own.iter().filter(|name| !scope.has(name)) {
                has_all &= stop.workgroup_variable(scope.context, name).await?.is_some();
            }
            scopes.extend(has_all.then_some(scope));
        }
        Ok(Self { scopes, own })
    }

    pub fn why_none(&self) -> Unavailable {
        let names: Vec<_> = self.own.iter().map(String::as_str).collect();
        Unavailable::new(Lack::NoSuchSymbol, format!("No one frame has `{}`", names.join("` and `")))
    }

    /// Where a local `index` is not in scope, the debugger finds the C library's function.
    pub async fn function_for_variable(&self, stop: &Stop, scope: &Scope) -> Option<Unavailable> {
        for name in scope.condition.variables().difference(&self.own) {
            if let Some(variable) = Expr::variable(name)
                && stop
                    .debugger
                    .declared_type(scope.context, &variable)
                    .await
                    .is_ok_and(|own| own.kind == TypeKind::Function)
            {
                return Some(Unavailable::new(
                    Lack::NoSuchSymbol,
                    format!("No variable \"{name}\" in current context."),
                ));
            }
        }
        None
    }
}
