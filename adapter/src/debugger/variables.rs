//! Locals, expressions and the members of structs.

use super::Debugger;
use crate::mi::{Command, Pace, Reply};
use crate::model::address::parse_unsigned;
use crate::model::expression::{may_have_effects, operand, reads_through_pointer};
use crate::model::{Frame, Place, Radix, Reading, Shape, Variable, printed, type_name};
use crate::{Error, Result};
use futures_util::future::join_all;
use mi_parser::Fields;
use regex::Regex;
use std::collections::HashSet;
use std::ops::Range;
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
    pub async fn locals(&self, place: Place) -> Result<Vec<Variable>> {
        let reply = self.at(place, Command::new("-stack-list-variables --simple-values")).await?;
        let mut seen = HashSet::new();
        let local = |row: &Fields| {
            let name = row.str("name")?.to_owned();
            let expression = seen.insert(name.clone()).then(|| name.clone());
            Some(Variable::new(
                name,
                row.str("type").unwrap_or("").into(),
                row.str("value").map(|value| Ok(value.into())),
                expression,
            ))
        };
        Ok(reply.fields.rows("variables").filter_map(local).collect())
    }

    /// The locals that MI leaves out of its listing: those that the optimiser removed or made constants.
    pub async fn unlisted_locals(&self, place: Place, frame: &Frame) -> Vec<String> {
        let function = frame.location.function_name();
        if self.objects.borrow().fully_listed.contains(function) {
            return Vec::new();
        }
        let pc = frame.pc.saturating_sub(u64::from(place.level > 0));
        let scope = self.mi.send(Command::console(&format!("info scope *{pc:#x}"))).await.unwrap_or_default().console;
        let names: Vec<_> = UNLISTED.captures_iter(&scope).map(|symbol| symbol[1].to_owned()).collect();
        // Only optimised code has such locals, and it moves others about. The rest need not be asked twice.
        if names.is_empty() && !scope.contains("multi-location") {
            self.objects.borrow_mut().fully_listed.insert(function.to_owned());
        }
        names
    }

    /// A host thread's registers. Vectors are left unread, as they print at great length.
    pub async fn host_registers(&self, place: Place) -> Result<Vec<Variable>> {
        let names = self.at(place, Command::new("-data-list-register-names")).await?.fields;
        let names: Vec<_> = names.strings("register-names").collect();
        let values = self.at(place, Command::new("-data-list-register-values --skip-unavailable N")).await?.fields;
        let register = |row: &Fields| {
            let name = *names.get(row.parse::<usize>("number")?).filter(|name| !name.is_empty())?;
            let value =
                row.str("value").map(|value| Ok(if value.starts_with('{') { "{...}" } else { value }.to_owned()));
            let shape = if row.str("value")?.starts_with('{') { Shape::Record } else { Shape::Scalar };
            Some(Variable { shape, value, ..Variable::new(name.into(), String::new(), None, Some(format!("${name}"))) })
        };
        Ok(values.rows("register-values").filter_map(register).collect())
    }

    /// The value of each expression. None may have side effects, as it can be evaluated again.
    pub async fn read_all(&self, place: Option<Place>, expressions: &[String], radix: Radix) -> Result<Vec<Reading>> {
        let readings = self.read_as_told(place, expressions, radix).await?;
        let checked = async |(expression, reading): (&String, Reading)| match (&reading, self.dialect.gpu().zip(place))
        {
            (Ok(text), _) if text.starts_with('@') && !text.contains(": ") => {
                self.referent(place, expression, radix).await
            }
            (Ok(text), Some((gpu, place))) if printed::is_all_zero(text) && reads_through_pointer(expression) => {
                gpu.correct_zeros(self, place, expression, radix).await.unwrap_or(reading)
            }
            _ => reading,
        };
        Ok(join_all(expressions.iter().zip(readings).map(checked)).await)
    }

    /// MI prints a reference as an address alone. cuda-gdb cannot take the address of every one.
    async fn referent(&self, place: Option<Place>, reference: &str, radix: Radix) -> Reading {
        let ways = [format!("*&({reference})"), format!("({reference})@1")];
        match &self.read_as_told(place, &ways, radix).await.map_err(|cause| cause.to_string())?[..] {
            [Err(_), Ok(one)] => {
                Ok(one.strip_prefix('{').and_then(|one| one.strip_suffix('}')).unwrap_or(one).to_owned())
            }
            readings => readings[0].clone(),
        }
    }

    /// What the debugger says of each expression, in one batch.
    pub(super) async fn read_as_told(
        &self,
        place: Option<Place>,
        expressions: &[String],
        radix: Radix,
    ) -> Result<Vec<Reading>> {
        if expressions.is_empty() {
            return Ok(Vec::new());
        }
        let command = |expression: &String| match (radix, self.in_lane(place, expression)) {
            (Radix::Natural, expression) => Command::new("-data-evaluate-expression").arg(expression),
            (Radix::Hex, expression) => Command::console(&format!("output/x {expression}")),
        };
        let replies = self.all_at(place, expressions.iter().map(command).collect()).await?;
        let reading = |reply: Result<Reply>| match reply {
            Ok(reply) => Ok(Ok(reply.fields.str("value").unwrap_or(reply.console.trim_end()).to_owned())),
            Err(Error::Refused(why)) => Ok(Err(self.dialect.plain_words(&why))),
            Err(other) => Err(other),
        };
        replies.into_iter().map(reading).collect()
    }

    pub async fn read(&self, place: impl Into<Option<Place>>, expression: &str, radix: Radix) -> Result<String> {
        let readings = self.read_all(place.into(), &[expression.to_owned()], radix).await?;
        readings.into_iter().next().ok_or(Error::Cancelled)?.map_err(Error::Refused)
    }

    pub async fn read_number(&self, place: Place, expression: &str) -> Result<u64> {
        let text = self.read(place, expression, Radix::Natural).await?;
        parse_unsigned(&text).ok_or_else(|| error!("`{expression}` is {text}, not a number"))
    }

    /// Evaluates an expression exactly once, and learns its type.
    pub async fn describe(&self, place: Option<Place>, expression: &str) -> Result<Variable> {
        let object = {
            let mut objects = self.objects.borrow_mut();
            objects.made += 1;
            let object = format!("v{}", objects.made);
            objects.alive.push(object.clone());
            object
        };
        let is_repeatable = !may_have_effects(expression);
        // Creating an object hides why an expression failed, and this one cannot be tried again to find out.
        let source =
            if is_repeatable { self.in_lane(place, expression) } else { self.evaluate_once(place, expression).await? };
        let created = self.at(place, Command::new("-var-create").arg(&object).flag("*").arg(source)).await;
        match created {
            Ok(reply) => {
                Ok(variable(&reply.fields, expression.to_owned(), is_repeatable.then(|| expression.to_owned())))
            }
            // This command's own message often says only that it failed.
            Err(Error::Refused(why)) if is_repeatable => {
                Err(self.read(place, expression, Radix::Natural).await.err().unwrap_or(Error::Refused(why)))
            }
            Err(other) => Err(other),
        }
    }

    /// Returns a name for the result.
    async fn evaluate_once(&self, place: Option<Place>, expression: &str) -> Result<String> {
        let keep = format!("{RESULT} = ({})", self.in_lane(place, expression));
        self.call_program(place, Command::new("-data-evaluate-expression").arg(keep).at_pace(Pace::Interruptible))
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

    pub async fn assign(&self, place: Place, variable: &Variable, value: &str) -> Result<()> {
        let command = match (&variable.expression, &variable.object) {
            (Some(expression), _) => Command::new("-data-evaluate-expression")
                .arg(self.in_lane(Some(place), &format!("({expression}) = ({value})"))),
            (None, Some(object)) => Command::new("-var-assign").arg(object).arg(value),
            (None, None) => fail!("`{}` cannot be set from here", variable.name),
        };
        let reply = self.change(place, command).await?;
        // ROCgdb only warns.
        match reply.log.lines().find(|line| line.contains("Couldn't write")) {
            Some(warning) => Err(Error::Refused(warning.into())),
            None => Ok(()),
        }
    }

    /// The members of a struct, with those of its base classes and anonymous unions; or what a pointer points to.
    /// `page` applies to containers alone, and the flag says whether one has more.
    pub async fn members(&self, place: Place, parent: &Variable, page: Range<usize>) -> Result<(Vec<Variable>, bool)> {
        let object = parent
            .object
            .as_deref()
            .ok_or_else(|| error!("`{}` is hidden by an inner variable of that name", parent.name))?;
        let listing = self.children(place, object, parent.is_container.then_some(page.clone())).await?;
        if parent.is_container {
            return Ok((container_items(&listing, page.start), listing.str("has_more") == Some("1")));
        }
        let mut found = Vec::new();
        self.flatten(place, &listing, None, &mut found).await?;
        let access = |name: &str| {
            let parent_operand = operand(parent.expression.as_deref()?);
            Some(match parent.shape {
                _ if name.starts_with('*') => format!("*{parent_operand}"),
                _ if name.parse::<usize>().is_ok() => format!("{parent_operand}[{name}]"),
                Shape::Pointer => format!("{parent_operand}->{name}"),
                _ => format!("{parent_operand}.{name}"),
            })
        };
        let member = |(row, base): &(Fields, Option<String>)| {
            let own = row.str("exp").unwrap_or("");
            let is_repeated = found.iter().filter(|(other, _)| other.str("exp") == Some(own)).count() > 1;
            let name = base.as_ref().filter(|_| is_repeated).map_or(own.to_owned(), |base| format!("{base}::{own}"));
            let expression = access(&name).filter(|_| !names_its_type(row) || row.str("dynamic").is_none());
            variable(row, name, expression)
        };
        Ok((found.iter().map(member).collect(), false))
    }

    async fn children(&self, place: Place, object: &str, page: Option<Range<usize>>) -> Result<Fields> {
        let list = Command::new("-var-list-children --all-values").arg(object);
        Ok(self.at(place, page.map_or(list.clone(), |page| list.arg(page.start).arg(page.end))).await?.fields)
    }

    async fn flatten(
        &self,
        place: Place,
        listing: &Fields,
        base: Option<&str>,
        found: &mut Vec<(Fields, Option<String>)>,
    ) -> Result<()> {
        let is_access_label = |row: &Fields| row.str("type").is_none();
        // In C++ every member is under an access label, and only base classes stand beside those.
        let lists_bases = listing.rows("children").all(|row| is_access_label(row) || names_its_type(row))
            && !listing.rows("children").any(|row| row.str("name").is_some_and(is_under_access_label));
        for row in listing.rows("children") {
            let name = row.str("exp").unwrap_or("");
            let is_base = lists_bases && !is_access_label(row) && row.str("dynamic").is_none();
            if is_base || is_access_label(row) || name.starts_with("<anonymous ") {
                let inner = self.children(place, row.str("name").unwrap_or(""), None).await?;
                Box::pin(self.flatten(place, &inner, if is_base { Some(name) } else { base }, found)).await?;
            } else {
                found.push((row.clone(), base.map(str::to_owned)));
            }
        }
        Ok(())
    }

    fn in_lane(&self, place: Option<Place>, expression: &str) -> String {
        match (self.dialect.gpu(), place.filter(|place| place.thread.wave().is_some())) {
            (Some(gpu), Some(place)) => gpu.lane_expression(expression, place.lane),
            _ => expression.to_owned(),
        }
    }

    pub fn forget_objects(&self) {
        for object in self.objects.borrow_mut().alive.drain(..) {
            self.mi.post(Command::new("-var-delete").arg(object));
        }
    }
}

fn names_its_type(row: &Fields) -> bool {
    row.str("type").map(type_name::plain).as_deref() == row.str("exp")
}

fn is_under_access_label(object: &str) -> bool {
    matches!(object.rsplit('.').nth(1), Some("public" | "private" | "protected"))
}

fn variable(row: &Fields, name: String, expression: Option<String>) -> Variable {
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

/// A pretty-printer gives a map's keys and values in turn.
fn container_items(listing: &Fields, first: usize) -> Vec<Variable> {
    let rows: Vec<_> = listing.rows("children").collect();
    if listing.str("displayhint") != Some("map") {
        return rows.iter().map(|row| variable(row, row.str("exp").unwrap_or("").into(), None)).collect();
    }
    let entry = |(at, pair): (usize, &[&Fields])| match pair[0].str("value").filter(|key| !key.contains("{...}")) {
        Some(key) => vec![variable(pair[1], format!("[{key}]"), None)],
        None => ["key", "value"]
            .iter()
            .zip(pair)
            .map(|(part, row)| variable(row, format!("[{}] {part}", first / 2 + at), None))
            .collect(),
    };
    rows.chunks_exact(2).enumerate().flat_map(entry).collect()
}
