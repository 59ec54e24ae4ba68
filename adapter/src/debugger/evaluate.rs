//! The values of expressions, as the debugger gives them. `lanes` checks them before a user sees one.

use super::dialect::Gpu;
use super::{Debugger, Format, parse};
use crate::mi::{Command, Reply};
use crate::model::expression::coordinates::Position;
use crate::model::expression::{BinaryOp, Node};
use crate::model::{Expr, FrameContext, Lack, Language, Part, Radix, Reading, Role, Unavailable, Value, Variable};
use crate::{Error, Result};
use futures_util::future::try_join_all;

impl Debugger {
    /// The value of each expression. None may have side effects, as it can be evaluated again.
    pub async fn evaluate(&self, context: FrameContext, expressions: &[Expr], format: Format) -> Result<Vec<Reading>> {
        let told = self.evaluate_as_given(context, expressions, format).await?;
        let Some(pointers) = self.gpu_in_c(context).and_then(|gpu| gpu.pointers()) else { return Ok(told) };
        let again = async |(expression, told): (&Expr, Reading)| {
            if !told.as_ref().is_err_and(|why| pointers.is_lost(why)) {
                return Ok(told);
            }
            let mended = pointers.mend(self, context, expression, Position::default()).await;
            Box::pin(self.evaluate_as_given(context, &[mended], format)).await?.pop().ok_or(Error::Cancelled)
        };
        try_join_all(expressions.iter().zip(told).map(again)).await
    }

    /// Pointers can be helped only by C's casts.
    fn gpu_in_c(&self, context: FrameContext) -> Option<&dyn Gpu> {
        self.dialect.gpu().filter(|_| context.thread.wave().is_some() && context.language == Language::C)
    }

    /// The expression with what the debugger needs to follow its pointers in this lane, which is at `position`.
    pub async fn within_reach(&self, context: FrameContext, expression: Expr, position: Position) -> Expr {
        match self.gpu_in_c(context).and_then(|gpu| gpu.pointers()) {
            Some(pointers) => pointers.mend(self, context, &expression, position).await,
            None => expression,
        }
    }

    /// Gives values to the references in a frame's listing that the debugger could not follow.
    pub async fn follow_references(&self, context: FrameContext, mut locals: Vec<Variable>) -> Result<Vec<Variable>> {
        let Some(pointers) = self.gpu_in_c(context).and_then(|gpu| gpu.pointers()) else { return Ok(locals) };
        let is_lost = |local: &Variable| matches!(&local.value, Some(Err(why)) if pointers.is_lost(why));
        let lost = locals.iter_mut().filter(|local| is_lost(local));
        let (referents, lost): (Vec<_>, Vec<_>) =
            lost.filter_map(|local| Some((pointers.referent(local.expression.as_ref()?), local))).unzip();
        for (local, value) in
            lost.into_iter().zip(self.evaluate_as_given(context, &referents, Format::default()).await?)
        {
            *local = Variable::new(local.name.clone(), local.declared.clone(), Some(value), local.expression.take());
        }
        Ok(locals)
    }

    pub(super) async fn evaluate_as_given(
        &self,
        context: FrameContext,
        expressions: &[Expr],
        format: Format,
    ) -> Result<Vec<Reading>> {
        let finish = async |(expression, printed): (&Expr, Result<String, Unavailable>)| match printed {
            Ok(text) if parse::is_bare_reference(&text) => self.referent(context, expression, format).await,
            Ok(text) => match parse::reading(&text, context.language) {
                Ok(value) if has_vtable(&value) => self.as_most_derived(context, expression, value, format).await,
                other => Ok(other),
            },
            Err(why) if why.kind == Lack::NotInMemory => {
                Ok(Box::pin(self.slice_of_whole(context, expression, format)).await?.unwrap_or(Err(why)))
            }
            Err(why) => Ok(Err(why)),
        };
        try_join_all(expressions.iter().zip(self.print(context, expressions, format).await?).map(finish)).await
    }

    /// A lane that cannot be reached has no value.
    pub async fn read(&self, context: FrameContext, expression: impl Into<Expr>) -> Result<Reading> {
        match self.evaluate(context, &[expression.into()], Format::default()).await {
            Ok(mut readings) => readings.pop().ok_or(Error::Cancelled),
            Err(Error::Refused(why)) => Ok(Err(parse::unavailable(&why))),
            Err(other) => Err(other),
        }
    }

    pub async fn read_number(&self, context: FrameContext, expression: impl Into<Expr>) -> Result<u64> {
        let expression = expression.into();
        let value = self.read(context, expression.clone()).await??;
        value.unsigned().ok_or_else(|| error!("`{expression}` is {value}, not a number"))
    }

    /// Evaluates an assignment to one of the debugger's own variables, or to a register.
    pub async fn store(&self, context: FrameContext, to: &Expr, value: Expr) -> Result<()> {
        self.change(context, self.evaluation(context, &to.assigned(value), Radix::Natural)).await.map(drop)
    }

    /// gdb slices only memory, but it prints a whole array that is in registers or optimised out.
    async fn slice_of_whole(&self, context: FrameContext, slice: &Expr, format: Format) -> Result<Option<Reading>> {
        let Some((array, wanted)) = slice.as_slice() else { return Ok(None) };
        let mut printed = self.print(context, std::slice::from_ref(array), Format { is_whole: true, ..format }).await?;
        let whole = match printed.remove(0).and_then(|text| parse::reading(&text, context.language)) {
            Ok(whole) => whole,
            Err(why) => return Ok(Some(Err(why))),
        };
        let elements = whole.each_part().skip(wanted.start).take(wanted.len());
        let elements: Vec<_> = elements.map(|part| Part::element(part.value.clone())).collect();
        if elements.len() < wanted.len() {
            return Ok(None);
        }
        let mut readings = elements.iter().map(|element| element.value.clone().into_reading());
        Ok(Some(match readings.next() {
            Some(Err(why)) if readings.all(|other| other.as_ref() == Err(&why)) => Err(why),
            _ => Ok(Value::of_parts(elements, false)),
        }))
    }

    /// cuda-gdb cannot take the address of every reference.
    async fn referent(&self, context: FrameContext, reference: &Expr, format: Format) -> Result<Reading> {
        let grouped = Expr::new(Node::Group, [reference.clone()]);
        let ways = [grouped.address().pointee(), grouped.binary(BinaryOp::Repeat, Expr::integer(1))];
        let read = |printed: Result<String, _>| parse::reading(&printed?, context.language);
        let mut readings = self.print(context, &ways, format).await?.into_iter().map(read);
        match (readings.next(), readings.next()) {
            (Some(Err(_)), Some(Ok(one))) => Ok(Ok(one.parts().first().map_or(one.clone(), |only| only.value.clone()))),
            (Some(Ok(value)), _) if has_vtable(&value) => self.as_most_derived(context, reference, value, format).await,
            (first, _) => first.ok_or(Error::Cancelled),
        }
    }

    async fn as_most_derived(
        &self,
        context: FrameContext,
        object: &Expr,
        base: Value,
        format: Format,
    ) -> Result<Reading> {
        let Some(derived) = self.most_derived(context, object).await else { return Ok(Ok(base)) };
        let printed = self.print(context, &[derived], format).await?.pop().and_then(Result::ok);
        Ok(printed.map_or(Ok(base), |text| parse::reading(&text, context.language)))
    }

    /// What the debugger prints for each expression, in one batch.
    async fn print(
        &self,
        context: FrameContext,
        expressions: &[Expr],
        format: Format,
    ) -> Result<Vec<Result<String, Unavailable>>> {
        if expressions.is_empty() {
            return Ok(Vec::new());
        }
        let commands = expressions.iter().map(|expression| self.evaluation(context, expression, format.radix));
        let printed = |reply: Result<Reply>| match reply {
            Ok(reply) => Ok(Ok(reply.fields.str("value").unwrap_or(reply.console.trim_end()).to_owned())),
            Err(Error::Refused(why)) => Ok(Err(parse::unavailable(&self.dialect.plain_words(&why)))),
            Err(other) => Err(other),
        };
        self.all_with(context, &format.changes(), commands.collect()).await?.into_iter().map(printed).collect()
    }

    pub(super) fn evaluation(&self, context: FrameContext, expression: &Expr, radix: Radix) -> Command {
        match (radix, self.spell(context, expression)) {
            (Radix::Hex, text) => Command::console(&format!("output/x {text}")),
            (Radix::Natural | Radix::HexIntegers, text) => Command::new("-data-evaluate-expression").arg(text),
        }
    }

    /// The only place where a tree becomes the debugger's text.
    pub(super) fn spell(&self, context: FrameContext, expression: &Expr) -> String {
        let gpu = self.dialect.gpu().filter(|_| context.thread.wave().is_some());
        let narrowed = gpu.and_then(|gpu| gpu.lane_expression(expression, context.lane));
        narrowed.as_ref().unwrap_or(expression).print(context.language)
    }

    /// Runs commands as one batch, with some settings changed for them alone.
    pub(super) async fn all_with(
        &self,
        context: FrameContext,
        changes: &[(&str, String)],
        commands: Vec<Command>,
    ) -> Result<Vec<Result<Reply>>> {
        let ((before, after), count) = (self.settings.changing(changes), commands.len());
        let batch = before.into_iter().chain(commands).chain(after).collect();
        Ok(self.all_at(Some(context), batch).await?.into_iter().skip(changes.len()).take(count).collect())
    }
}

/// The expression that is 1 where a condition holds and 0 where it does not.
pub fn truth_of(condition: &Expr, language: Language) -> Expr {
    let choice = [Expr::new(Node::Group, [condition.clone()]), Expr::integer(1), Expr::integer(0)];
    if language == Language::Fortran { condition.clone() } else { Expr::new(Node::Conditional, choice) }
}

fn has_vtable(object: &Value) -> bool {
    object.parts().iter().any(|part| match &part.role {
        Role::Member(name) => name.starts_with("_vptr.") || name.starts_with("_vptr$"),
        Role::Base(_) => has_vtable(&part.value),
        Role::Anonymous | Role::Element => false,
    })
}
