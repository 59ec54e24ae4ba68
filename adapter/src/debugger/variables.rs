//! Locals, and describing and assigning expressions.

use super::Debugger;
use crate::mi::{Command, Pace};
use crate::model::expression::{is_identifier, may_have_effects};
use crate::model::{Frame, FrameContext, Radix, Shape, Variable};
use crate::{Error, Result};
use mi_parser::Fields;
use regex::Regex;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::LazyLock;

static UNLISTED: LazyLock<Regex> = regex!(r"(?m)^Symbol (\w+) is (?:optimized out|a constant|constant bytes)");

const RESULT: &str = "$gpusan_result";

/// The root variable objects that exist in the debugger.
#[derive(Default)]
pub(super) struct Objects {
    alive: Vec<String>,
    made: u64,
    /// Functions whose locals are all in MI's listing.
    fully_listed: HashSet<String>,
}

impl Debugger {
    /// Innermost block first.
    pub async fn locals(&self, context: FrameContext) -> Result<Vec<Variable>> {
        // A lane that cannot be read has the wave's variables, and none of the values.
        let refusal = self.dialect.gpu().and_then(|gpu| gpu.refuses_lane(context));
        let context = if refusal.is_some() { self.dialect.whole_wave(context) } else { context };
        let reply = self.at(context, Command::new("-stack-list-variables --simple-values")).await?;
        let mut seen = HashSet::new();
        let local = |row: &Fields| {
            let name = row.str("name")?.to_owned();
            let expression = (seen.insert(name.clone()) && is_identifier(&name)).then(|| name.clone());
            Some(Variable::new(
                name,
                row.str("type").unwrap_or("").into(),
                row.str("value").map(|value| refusal.map_or(Ok(value.into()), |why| Err(why.into()))),
                expression,
            ))
        };
        Ok(reply.fields.rows("variables").filter_map(local).collect())
    }

    /// The locals that MI leaves out of its listing: those that the optimiser removed or made constants.
    pub async fn unlisted_locals(&self, context: FrameContext, frame: &Frame) -> Vec<String> {
        let function = frame.location.function_name();
        if self.objects.borrow().fully_listed.contains(function) {
            return Vec::new();
        }
        let pc = frame.pc.saturating_sub(u64::from(context.level > 0));
        let scope = self.mi.send(Command::console(&format!("info scope *{pc:#x}"))).await.unwrap_or_default().console;
        let names: Vec<_> = UNLISTED.captures_iter(&scope).map(|symbol| symbol[1].to_owned()).collect();
        // Only optimised code has such locals, and it moves others about. The rest need not be asked twice.
        if names.is_empty() && !scope.contains("multi-location") {
            self.objects.borrow_mut().fully_listed.insert(function.to_owned());
        }
        names
    }

    /// A host thread's registers. Vectors are left unread, as they print at great length.
    pub async fn host_registers(&self, context: FrameContext) -> Result<Vec<Variable>> {
        let names = self.at(context, Command::new("-data-list-register-names")).await?.fields;
        let names: Vec<_> = names.strings("register-names").collect();
        let values = self.at(context, Command::new("-data-list-register-values --skip-unavailable N")).await?.fields;
        let register = |row: &Fields| {
            let name = *names.get(row.parse::<usize>("number")?).filter(|name| !name.is_empty())?;
            let value =
                row.str("value").map(|value| Ok(if value.starts_with('{') { "{...}" } else { value }.to_owned()));
            let shape = if row.str("value")?.starts_with('{') { Shape::Record } else { Shape::Scalar };
            Some(Variable { shape, value, ..Variable::new(name.into(), String::new(), None, Some(format!("${name}"))) })
        };
        Ok(values.rows("register-values").filter_map(register).collect())
    }

    /// Evaluates an expression exactly once, and learns its type.
    pub async fn describe(&self, context: Option<FrameContext>, expression: &str) -> Result<Variable> {
        let object = {
            let mut objects = self.objects.borrow_mut();
            objects.made += 1;
            let object = format!("v{}", objects.made);
            objects.alive.push(object.clone());
            object
        };
        let is_repeatable = !may_have_effects(expression);
        // Creating an object hides why an expression failed, and this one cannot be tried again to find out.
        let source = if is_repeatable {
            self.in_lane(context, expression)
        } else {
            self.evaluate_once(context, expression).await?
        };
        let created = self.at(context, Command::new("-var-create").arg(&object).flag("*").arg(source)).await;
        match created {
            Ok(reply) => {
                Ok(variable(&reply.fields, expression.to_owned(), is_repeatable.then(|| expression.to_owned())))
            }
            // This command's own message often says only that it failed.
            Err(Error::Refused(why)) if is_repeatable => {
                Err(self.read(context, expression, Radix::Natural).await.err().unwrap_or(Error::Refused(why)))
            }
            Err(other) => Err(other),
        }
    }

    /// Returns a name for the result.
    async fn evaluate_once(&self, context: Option<FrameContext>, expression: &str) -> Result<String> {
        let keep = format!("{RESULT} = ({})", self.in_lane(context, expression));
        self.call_program(context, Command::new("-data-evaluate-expression").arg(keep).at_pace(Pace::Interruptible))
            .await
            .map(|_| RESULT.to_owned())
    }

    /// While the guard lives the debugger calls nothing in the program, not even an overloaded operator.
    pub async fn forbid_calls(self: &Rc<Self>) -> Result<Option<impl Drop + use<>>> {
        struct Guard(Rc<Debugger>);
        impl Drop for Guard {
            fn drop(&mut self) {
                self.0.mi.post(Command::new("-gdb-set may-call-functions on"));
            }
        }
        let is_allowed =
            self.mi.send(Command::new("-gdb-show may-call-functions")).await?.fields.str("value") == Some("on");
        self.mi.post(Command::new("-gdb-set may-call-functions off"));
        Ok(is_allowed.then(|| Guard(self.clone())))
    }

    pub async fn assign(&self, context: FrameContext, variable: &Variable, value: &str) -> Result<()> {
        let command = match (&variable.expression, &variable.object) {
            (Some(expression), _) => Command::new("-data-evaluate-expression")
                .arg(self.in_lane(Some(context), &format!("({expression}) = ({value})"))),
            (None, Some(object)) => Command::new("-var-assign").arg(object).arg(value),
            (None, None) => fail!("`{}` cannot be set from here", variable.name),
        };
        let reply = self.change(context, command).await?;
        // ROCgdb only warns.
        match reply.log.lines().find(|line| line.contains("Couldn't write")) {
            Some(warning) => Err(Error::Refused(warning.into())),
            None => Ok(()),
        }
    }

    pub(super) fn in_lane(&self, context: Option<FrameContext>, expression: &str) -> String {
        match (self.dialect.gpu(), context.filter(|context| context.thread.wave().is_some())) {
            (Some(gpu), Some(context)) => gpu.lane_expression(expression, context.lane),
            _ => expression.to_owned(),
        }
    }

    pub fn forget_objects(&self) {
        for object in self.objects.borrow_mut().alive.drain(..) {
            self.mi.post(Command::new("-var-delete").arg(object));
        }
    }
}

pub(super) fn variable(row: &Fields, name: String, expression: Option<String>) -> Variable {
    let printed = row.str("value").unwrap_or("");
    let length = printed.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.parse().ok());
    let is_container = row.str("dynamic") == Some("1") && row.str("displayhint") != Some("string");
    let is_whole = length.is_none() && printed != "{...}" && !is_container;
    let mut variable =
        Variable::new(name, row.str("type").unwrap_or("").into(), is_whole.then(|| Ok(printed.into())), expression);
    variable.shape = length.map_or(variable.shape, Shape::Array);
    variable.is_container = is_container;
    variable.object = row.str("name").map(str::to_owned);
    match (&variable.expression, printed) {
        // An empty value hides an error, which reading the expression will show.
        (Some(_), "") => variable.value = None,
        (None, "") if variable.type_name == "void" => variable.value = Some(Ok("void".into())),
        (None, "") => variable.value = Some(Err("cannot be read".into())),
        (None, _) => variable.value = Some(Ok(printed.into())),
        (Some(_), _) => {}
    }
    variable
}
