//! Locals, and describing and assigning expressions.

use super::{Debugger, parse};
use crate::mi::{Command, Pace};
use crate::model::expression::declarations::{Declaration, Declarations};
use crate::model::{Expr, Frame, FrameContext, Radix, Shape, Type, TypeKind, Unavailable, Value, Variable};
use crate::{Error, Result};
use futures_util::future::join_all;
use mi_parser::Fields;
use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::LazyLock;

static UNLISTED: LazyLock<Regex> = regex!(r"(?m)^Symbol (\w+) is (optimized out|a constant|constant bytes)");
static PRINTED_LOCAL: LazyLock<Regex> = regex!(r"(?m)^(\w+) = ");

/// The root variable objects that exist in the debugger.
#[derive(Default)]
pub(super) struct Objects {
    alive: Vec<String>,
    made: u64,
    /// Functions whose locals are all in MI's listing.
    fully_listed: HashSet<String>,
    /// By source file.
    declarations: HashMap<String, Declarations>,
}

impl Debugger {
    /// Innermost block first.
    pub async fn locals(&self, context: FrameContext) -> Result<Vec<Variable>> {
        if self.refuses_variables(context).is_some() {
            return Ok(Vec::new());
        }
        // A lane that cannot be read has the wave's variables, and none of the values.
        let refusal = self.dialect.gpu().and_then(|gpu| gpu.refuses_lane(context));
        let context = if refusal.is_some() { self.dialect.whole_wave(context) } else { context };
        let reply = self.at(context, Command::new("-stack-list-variables --simple-values")).await?;
        let mut seen = HashSet::new();
        let mut locals = Vec::new();
        for (row, name) in reply.fields.rows("variables").filter_map(|row| Some((row, row.str("name")?))) {
            let expression = Expr::variable(name).filter(|_| seen.insert(name));
            let value = row.str("value").filter(|text| !parse::is_bare_reference(text)).map(|text| match refusal {
                Some(why) => Err(Unavailable::other(why)),
                None => parse::reading(text, context.language),
            });
            let declared = self.type_named(row.str("type").unwrap_or(""), context.language);
            locals.push(Variable::new(name.into(), declared, value, expression));
        }
        Ok(locals)
    }

    /// The variables that are declared around a frame's line, innermost first. No debugger tells where one is.
    pub async fn declarations(&self, context: FrameContext, frame: &Frame) -> Vec<Declaration> {
        let (Some(file), Some(line)) = (&frame.location.file, frame.location.line) else { return Vec::new() };
        if !self.objects.borrow().declarations.contains_key(file)
            && let Some(text) = self.sources.text(file)
        {
            self.objects.borrow_mut().declarations.insert(file.clone(), Declarations::of(&text, context.language));
        }
        let in_source = self.objects.borrow().declarations.get(file).map(|all| all.around(line));
        match (in_source, context.thread.wave().and(self.dialect.gpu()).and_then(|gpu| gpu.machine_code())) {
            (None, Some(code)) => {
                code.declarations(self, frame.pc.saturating_sub((context.level > 0).into()), line).await
            }
            (in_source, _) => in_source.unwrap_or_default(),
        }
    }

    /// The locals that MI leaves out of its listing: those that the optimiser removed or made constants.
    pub async fn unlisted_locals(&self, context: FrameContext, frame: &Frame) -> Vec<String> {
        let function = frame.location.function_name();
        if self.objects.borrow().fully_listed.contains(function) || self.refuses_variables(context).is_some() {
            return Vec::new();
        }
        if context.thread.wave().is_some() && self.dialect.gpu().is_some_and(|gpu| !gpu.describes_scopes()) {
            return self.locals_only_printed(context).await.unwrap_or_default();
        }
        let pc = frame.pc.saturating_sub(u64::from(context.level > 0));
        let scope = self.mi.send(Command::console(&format!("info scope *{pc:#x}"))).await.unwrap_or_default().console;
        let variable = async |symbol: regex::Captures<'_>| {
            let is_enumerator = &symbol[2] == "a constant" && self.is_enumerator(context, &symbol[1]).await;
            (!is_enumerator).then(|| symbol[1].to_owned())
        };
        let names: Vec<_> =
            join_all(UNLISTED.captures_iter(&scope).map(variable)).await.into_iter().flatten().collect();
        // Only optimised code has such locals, and it moves others about. The rest need not be asked twice.
        if names.is_empty() && !scope.contains("multi-location") {
            self.objects.borrow_mut().fully_listed.insert(function.to_owned());
        }
        names
    }

    /// The command line's listing has them, at the price of reading the scalars.
    async fn locals_only_printed(&self, context: FrameContext) -> Option<Vec<String>> {
        let print = |what| Command::console(&format!("with max-value-size 16 -- info {what}"));
        let commands = vec![Command::new("-stack-list-variables --no-values"), print("args"), print("locals")];
        let mut replies = self.all_at(Some(context), commands).await.ok()?.into_iter();
        let listing = replies.next()?.ok()?.fields;
        let listed: HashSet<_> = listing.rows("variables").filter_map(|row| row.str("name")).collect();
        let printed: String = replies.flatten().map(|reply| reply.console).collect();
        let variable = async |name: String| (!self.is_enumerator(context, &name).await).then_some(name);
        let names = PRINTED_LOCAL.captures_iter(&printed).map(|found| found[1].to_owned());
        Some(
            join_all(names.filter(|name| !listed.contains(&**name)).map(variable))
                .await
                .into_iter()
                .flatten()
                .collect(),
        )
    }

    async fn is_enumerator(&self, context: FrameContext, name: &str) -> bool {
        let Some(constant) = Expr::variable(name) else { return false };
        let lists_it = |own: Rc<Type>| matches!(&own.kind, TypeKind::Enum { enumerators, .. } if enumerators.iter().any(|it| it == name));
        self.definition(context, &constant).await.is_ok_and(lists_it)
    }

    /// A host thread's registers. Vectors are left unread, as they print at great length.
    pub async fn host_registers(&self, context: FrameContext) -> Result<Vec<Variable>> {
        let names = self.at(context, Command::new("-data-list-register-names")).await?.fields;
        let names: Vec<_> = names.strings("register-names").collect();
        let values = self.at(context, Command::new("-data-list-register-values --skip-unavailable N")).await?.fields;
        let register = |row: &Fields| {
            let name = *names.get(row.parse::<usize>("number")?).filter(|name| !name.is_empty())?;
            let (shape, value) = match row.str("value")? {
                vector if vector.starts_with('{') => (Shape::Record, Value::other("{...}")),
                scalar => (Shape::Scalar, parse::value(scalar, context.language)),
            };
            let unread = Variable::new(name.into(), Rc::default(), None, Expr::convenience(name));
            Some(Variable { shape, value: Some(Ok(value)), ..unread })
        };
        Ok(values.rows("register-values").filter_map(register).collect())
    }

    /// Evaluates an expression exactly once, and learns its type.
    pub async fn describe(&self, context: FrameContext, expression: &Expr) -> Result<Variable> {
        let object = {
            let mut objects = self.objects.borrow_mut();
            objects.made += 1;
            let object = format!("v{}", objects.made);
            objects.alive.push(object.clone());
            object
        };
        let is_repeatable = !expression.has_effects();
        // Creating an object hides why an expression failed, and this one cannot be tried again to find out.
        let source = if is_repeatable { expression.clone() } else { self.evaluate_once(context, expression).await? };
        let create = Command::new("-var-create").arg(&object).flag("*").arg(self.spell(context, &source));
        let created = match self.at(context, create.clone()).await {
            // It was made once already, when a cheaper way to the lane was tried and may have missed.
            Err(Error::Refused(why)) if why.starts_with("Duplicate variable object") => {
                self.mi.post(Command::new("-var-delete").arg(&object));
                self.change(context, create).await
            }
            created => created,
        };
        match created {
            Ok(reply) => {
                let name = expression.print(context.language);
                Ok(self.variable(context, &reply.fields, name, is_repeatable.then_some(source)))
            }
            // This command's own message often says only that it failed.
            Err(Error::Refused(why)) if is_repeatable => {
                Err(self.read(context, source).await?.err().map_or(Error::Refused(why), Error::from))
            }
            Err(other) => Err(other),
        }
    }

    /// Returns a name for the result.
    async fn evaluate_once(&self, context: FrameContext, expression: &Expr) -> Result<Expr> {
        let result = Expr::c("$gpusan_result");
        let keep = self.evaluation(context, &result.assigned(expression.clone()), Radix::Natural);
        let reply = self.change(context, keep.at_pace(Pace::Interruptible)).await;
        self.after_call(reply).map(|_| result)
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

    pub async fn assign(&self, context: FrameContext, variable: &Variable, value: Expr) -> Result<()> {
        let command = match (&variable.expression, &variable.object) {
            (Some(expression), _) => self.evaluation(context, &expression.assigned(value), Radix::Natural),
            (None, Some(object)) => Command::new("-var-assign").arg(object).arg(self.spell(context, &value)),
            (None, None) => fail!("`{}` cannot be set from here", variable.name),
        };
        let reply = self.change(context, command).await?;
        // ROCgdb only warns.
        match reply.log.lines().find(|line| line.contains("Couldn't write")) {
            Some(warning) => Err(Error::Refused(warning.into())),
            None => Ok(()),
        }
    }

    /// Call before the program resumes.
    pub fn forget_objects(&self) {
        self.forget_snapshot();
        for object in self.objects.borrow_mut().alive.drain(..) {
            self.mi.post(Command::new("-var-delete").arg(object));
        }
    }

    /// `row` is a variable object.
    pub(super) fn variable(
        &self,
        context: FrameContext,
        row: &Fields,
        name: String,
        expression: Option<Expr>,
    ) -> Variable {
        let (printed, declared) =
            (row.str("value").unwrap_or(""), self.type_named(row.str("type").unwrap_or(""), context.language));
        let length = printed.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.parse().ok());
        let is_container = row.str("dynamic") == Some("1") && row.str("displayhint") != Some("string");
        let is_whole = length.is_none() && printed != "{...}" && !is_container && !parse::is_bare_reference(printed);
        let reading = || Some(parse::reading(printed, context.language));
        let mut variable = Variable::new(name, declared, reading().filter(|_| is_whole), expression);
        if !matches!(variable.declared.kind, TypeKind::FortranArray(..)) {
            variable.shape = length.map_or(variable.shape, Shape::Array);
        }
        variable.is_container = is_container;
        variable.object = row.str("name").map(str::to_owned);
        match (&variable.expression, printed) {
            // An empty value hides an error, which reading the expression will show.
            (Some(_), "") => variable.value = None,
            (None, "") if variable.declared.kind == TypeKind::Void => variable.value = Some(Ok(Value::other("void"))),
            (None, "") => variable.value = Some(Err(Unavailable::other("cannot be read"))),
            (None, _) => variable.value = reading(),
            (Some(_), _) => {}
        }
        variable
    }
}
