//! `-var-*`. An object made in a lane stays bound to it, so that lane is put in view for each use.

use super::{Focus, Session};
use crate::Result;
use crate::command::{Command, join_arguments};
use crate::records::{Edit, fields};
use mi_parser::{Field, Fields, Value};

#[derive(Clone)]
pub struct Root {
    /// A wave's handle and a lane; `None` for an object of the host's.
    lane: Option<(u64, u32)>,
    written: String,
    rewritten: String,
}

impl Session {
    pub(super) fn variable_object_command(&mut self, command: &Command, focus: Focus) -> Result<Fields> {
        let mut arguments = command.arguments()?;
        if command.operation == "var-create" && arguments.len() == 3 {
            return self.create_variable_object(arguments, focus);
        }
        if command.operation == "var-update" && arguments.last().is_some_and(|name| name == "*") {
            return self.update_all(arguments, focus);
        }
        let root = arguments.iter().find_map(|name| self.variable_objects.get(name.split('.').next()?)).cloned();
        if command.operation == "var-delete" {
            self.variable_objects.remove(&arguments.concat());
            return self.pass(command, focus);
        }
        let Some(root @ Root { lane: Some((wave, lane)), .. }) = root else { return self.pass(command, focus) };
        if !self.gpu.waves.contains_key(&wave) {
            return match (command.operation.as_str(), arguments.last()) {
                ("var-update", Some(name)) => {
                    let gone = fields().with("name", name).with("in_scope", false).with("type_changed", false);
                    Ok(fields().with_rows("changelist", [gone.with("has_more", 0)]))
                }
                _ => Err("The variable object's thread has exited.".into()),
            };
        }
        let focus = Focus { thread: self.wave(wave).thread, frame: 0 };
        self.stopped_wave(focus)?;
        self.in_lane(wave, lane, |session| {
            if let ("var-assign", [_, value]) = (command.operation.as_str(), &mut arguments[..]) {
                *value = session.rewrite(value, focus)?;
            }
            let reply = session.pass(&Command::new(&command.operation, join_arguments(&arguments)), focus)?;
            Ok(session.present_variable_object(reply, &root, wave))
        })
    }

    fn create_variable_object(&mut self, mut arguments: Vec<String>, focus: Focus) -> Result<Fields> {
        let wave = self.stopped_wave(focus)?;
        let rewritten = self.rewrite(&arguments[2], focus)?;
        let written = std::mem::replace(&mut arguments[2], rewritten.clone());
        let mut reply = self.pass(&Command::new("var-create", join_arguments(&arguments)), focus)?;
        let root = Root { lane: wave.map(|wave| (wave, self.wave(wave).current_lane)), written, rewritten };
        if let Some(wave) = wave {
            reply = self.present_variable_object(reply, &root, wave);
        }
        self.variable_objects.insert(reply.str("name").unwrap_or_default().into(), root);
        Ok(reply)
    }

    fn update_all(&mut self, mut arguments: Vec<String>, focus: Focus) -> Result<Fields> {
        let mut names: Vec<String> = self.variable_objects.keys().cloned().collect();
        names.sort();
        let mut changes = Vec::new();
        for name in names {
            arguments.pop();
            arguments.push(name);
            let reply = self.variable_object_command(&Command::new("var-update", join_arguments(&arguments)), focus)?;
            changes.extend(reply.rows("changelist").cloned());
        }
        Ok(fields().with_rows("changelist", changes))
    }

    fn present_variable_object(&self, mut reply: Fields, root: &Root, wave: u64) -> Fields {
        self.present_spelt(wave, &mut reply, self.spellings(&root.written));
        reply.rewrite(&mut |name, text| {
            matches!(name, "path_expr" | "exp").then(|| text.replace(&root.rewritten, &root.written))
        });
        let wave = self.wave(wave);
        let lane = if self.options.is_intel() { "lane" } else { "lane-id" };
        name_lane(reply, &fields().with_some("thread-id", wave.thread).with(lane, wave.current_lane))
    }
}

/// Puts `owner` in place of each `thread-id`.
fn name_lane(reply: Fields, owner: &Fields) -> Fields {
    let replace = |Field { name, value }| match value {
        Value::Const(_) if name.as_deref() == Some("thread-id") => owner.0.clone(),
        Value::Const(_) => vec![Field { name, value }],
        Value::Tuple(inner) => vec![Field { name, value: Value::Tuple(name_lane(inner, owner)) }],
        Value::List(inner) => vec![Field { name, value: Value::List(name_lane(inner, owner)) }],
    };
    Fields(reply.0.into_iter().flat_map(replace).collect())
}
