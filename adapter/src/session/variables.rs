//! Scopes, rows, and setting a row.

use super::handles::TargetIndex;
use super::{Answer, Session, during};
use crate::Result;
use crate::model::Radix;
use crate::stop::Stop;
use crate::view::{self, Row, ScopeKind, Viewer};
use dap::requests::{ScopesArguments, SetVariableArguments, VariablesArguments};
use dap::types::{Scope, ScopePresentationhint, ValueFormat, Variable, VariablesArgumentsFilter};
use serde_json::json;

impl Session {
    pub(super) fn scopes(&self, arguments: ScopesArguments) -> Result<Answer> {
        let (index, call) = self.handles.borrow().frame(arguments.frame_id)?;
        let scope = |scope: view::Scope| Scope {
            name: scope.name.into(),
            presentation_hint: match scope.kind {
                ScopeKind::Locals => Some(ScopePresentationhint::Locals),
                ScopeKind::Registers => Some(ScopePresentationhint::Registers),
                _ => None,
            },
            expensive: matches!(scope.kind, ScopeKind::Registers | ScopeKind::LocalMemory),
            variables_reference: self.handles.borrow_mut().node_id(index, scope.node),
            ..Scope::default()
        };
        Ok(json!({"scopes": view::scopes(&*self.target(index)?.stop()?, call).into_iter().map(scope).collect::<Vec<_>>()}).into())
    }

    pub(super) async fn variables(&self, arguments: VariablesArguments) -> Result<Answer> {
        let (index, node) = self.handles.borrow().node(arguments.variables_reference)?;
        let stop = self.target(index)?.stop()?;
        let number = |number: Option<i64>| {
            usize::try_from(number.unwrap_or(0)).map_err(|_| error!("`start` and `count` cannot be negative"))
        };
        let (start, count) = (number(arguments.start)?, number(arguments.count)?);
        let page = start..if count == 0 { usize::MAX } else { start.saturating_add(count) };
        let rows = match arguments.filter {
            Some(VariablesArgumentsFilter::Named) if node.length().is_some() => Vec::new(),
            _ => during(&stop, view::children(&node, self.viewer(&stop, arguments.format), Some(page))).await?,
        };
        Ok(json!({"variables": rows.into_iter().map(|row| self.variable(index, &stop, row)).collect::<Vec<_>>()})
            .into())
    }

    pub(super) async fn set_variable(&self, arguments: SetVariableArguments) -> Result<Answer> {
        let (index, node) = self.handles.borrow().node(arguments.variables_reference)?;
        let stop = self.target(index)?.stop()?;
        let viewer = self.viewer(&stop, arguments.format);
        view::find(&node, viewer, &arguments.name).await?.assign(&stop, &arguments.value).await?;
        Ok(self.after_setting(index, &stop, view::find(&node, viewer, &arguments.name).await?))
    }

    pub(super) fn after_setting(&self, index: TargetIndex, stop: &Stop, row: Row) -> Answer {
        let set = self.variable(index, stop, row);
        let body = json!({"value": set.value, "type": set.type_field, "variablesReference": set.variables_reference});
        Answer { body, events: self.values_changed() }
    }

    pub(super) fn viewer<'a>(&self, stop: &'a Stop, format: Option<ValueFormat>) -> Viewer<'a> {
        let radix = if format.is_some_and(|format| format.hex == Some(true)) { Radix::Hex } else { Radix::Natural };
        Viewer { stop, radix, is_flat: self.editor.get().is_helix }
    }

    pub(super) fn variable(&self, index: TargetIndex, stop: &Stop, row: Row) -> Variable {
        Variable {
            value: row.text(),
            name: row.name,
            type_field: row.type_name,
            evaluate_name: row.expression,
            memory_reference: row.memory.map(|(address, context)| self.memory_reference(index, stop, address, context)),
            indexed_variables: row
                .children
                .as_ref()
                .and_then(|node| node.length())
                .map(|length| length.min(i32::MAX as usize) as i64),
            variables_reference: row.children.map_or(0, |node| self.handles.borrow_mut().node_id(index, node)),
            ..Variable::default()
        }
    }
}
