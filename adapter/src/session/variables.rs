//! Scopes, rows, and setting a row.

use super::protocol::Assigned;
use super::{Answer, Session, helix};
use crate::Result;
use crate::engine::{SelectedFrame, TargetId, ValueStyle};
use crate::model::Radix;
use crate::stop::Stop;
use crate::view::{self, Row, ScopeKind};
use dap::requests::{ScopesArguments, SetVariableArguments, VariablesArguments};
use dap::types::{Scope, ScopePresentationhint, ValueFormat, Variable, VariablesArgumentsFilter};
use serde_json::json;

impl Session {
    pub(super) fn scopes(&self, arguments: ScopesArguments) -> Result<Answer> {
        let SelectedFrame { target, frame } = self.client.handles.frame(arguments.frame_id)?;
        let stop = self.engine.targets.stop(target)?;
        let is_python = self.client.handles.is_python_frame(arguments.frame_id);
        let mut scopes = if is_python { Vec::new() } else { view::scopes(&stop, frame) };
        for locals in scopes.iter_mut().filter(|scope| scope.kind == ScopeKind::Locals) {
            locals.node = self.engine.recording(target)?.locals(&stop, frame);
        }
        Ok(self.show_scopes(target, &stop, scopes))
    }

    pub(super) fn show_scopes(&self, target: TargetId, stop: &Stop, mut scopes: Vec<view::Scope>) -> Answer {
        if self.client.editor().is_helix {
            helix::order_scopes(&mut scopes);
        }
        let scope = |scope: view::Scope| Scope {
            name: scope.name.into(),
            presentation_hint: match scope.kind {
                ScopeKind::Locals => Some(ScopePresentationhint::Locals),
                ScopeKind::Registers => Some(ScopePresentationhint::Registers),
                _ => None,
            },
            expensive: matches!(scope.kind, ScopeKind::Registers | ScopeKind::LocalMemory),
            variables_reference: self.client.handles.node_id(target, stop, scope.node),
            ..Scope::default()
        };
        self.answer_scopes(scopes.into_iter().map(scope))
    }

    pub(super) fn answer_scopes(&self, scopes: impl Iterator<Item = Scope>) -> Answer {
        json!({"scopes": self.helix.reply_scope().into_iter().chain(scopes).collect::<Vec<_>>()}).into()
    }

    pub(super) async fn variables(&self, arguments: VariablesArguments) -> Result<Answer> {
        if let Some(rows) = self.helix.reply_rows(arguments.variables_reference) {
            return Ok(json!({"variables": rows}).into());
        }
        let (target, node) = self.client.handles.node(arguments.variables_reference)?;
        let stop = self.engine.targets.stop(target)?;
        let number = |number: Option<i64>| {
            usize::try_from(number.unwrap_or(0)).map_err(|_| error!("`start` and `count` cannot be negative"))
        };
        let (start, count) = (number(arguments.start)?, number(arguments.count)?);
        let page = start..if count == 0 { usize::MAX } else { start.saturating_add(count) };
        let viewer = self.style(arguments.format.as_ref()).viewer(&stop);
        let mut rows = match arguments.filter {
            Some(VariablesArgumentsFilter::Named) if node.length().is_some() => Vec::new(),
            _ => stop.while_current(view::children(&node, viewer, Some(page))).await?,
        };
        if self.client.editor().is_helix {
            helix::order_rows(&mut rows);
        }
        let variables: Vec<_> = rows.into_iter().map(|row| self.variable(target, &stop, row)).collect();
        Ok(json!({"variables": variables}).into())
    }

    pub(super) async fn set_variable(&self, arguments: SetVariableArguments) -> Result<Answer> {
        let (target, node) = self.client.handles.node(arguments.variables_reference)?;
        let stop = self.engine.targets.stop(target)?;
        let viewer = self.style(arguments.format.as_ref()).viewer(&stop);
        view::find(&node, viewer, &arguments.name).await?.assign(&stop, &arguments.value).await?;
        Ok(self.after_setting(target, &stop, view::find(&node, viewer, &arguments.name).await?))
    }

    /// One value can show in many rows, so all are read again.
    pub(super) fn after_setting(&self, target: TargetId, stop: &Stop, row: Row) -> Answer {
        let Variable { value, type_field, variables_reference, .. } = self.variable(target, stop, row);
        Answer::new(Assigned { value, type_name: type_field, variables_reference })
            .then(self.client.invalidated("variables"))
    }

    pub(super) fn style(&self, format: Option<&ValueFormat>) -> ValueStyle {
        let is_hex = format.and_then(|format| format.hex).unwrap_or(self.client.editor().shows_hex);
        let radix = if is_hex { Radix::Hex } else { Radix::Natural };
        ValueStyle { radix, is_flat: self.client.editor().is_helix }
    }

    pub(super) fn variable(&self, target: TargetId, stop: &Stop, row: Row) -> Variable {
        let length = row.children.as_ref().and_then(|node| node.length());
        Variable {
            value: row.text(),
            name: row.name,
            type_field: row.type_name,
            evaluate_name: row.expression,
            memory_reference: row
                .memory
                .map(|(address, context)| self.memory_reference(target, stop, address, context)),
            indexed_variables: length.map(|length| length.min(i32::MAX as usize) as i64),
            variables_reference: row.children.map_or(0, |node| self.client.handles.node_id(target, stop, node)),
            ..Variable::default()
        }
    }
}
