//! The values of expressions, checked for the ways in which debuggers mislead.

use super::Debugger;
use super::dialect::Gpu;
use crate::mi::{Command, Reply};
use crate::model::address::parse_unsigned;
use crate::model::expression::reads_through_pointer;
use crate::model::{FrameContext, Radix, Reading, Variable, printed};
use crate::{Error, Result};
use futures_util::future::join_all;

impl Debugger {
    /// The value of each expression. None may have side effects, as it can be evaluated again.
    pub async fn read_all(
        &self,
        context: Option<FrameContext>,
        expressions: &[String],
        radix: Radix,
    ) -> Result<Vec<Reading>> {
        let readings = self.read_as_told(context, expressions, radix).await?;
        let checked = async |(expression, reading): (&String, Reading)| match &reading {
            Ok(text) if text.starts_with('@') && !text.contains(": ") => {
                self.referent(context, expression, radix).await
            }
            _ => self.without_false_zeros(context, expression, reading, radix).await,
        };
        Ok(join_all(expressions.iter().zip(readings).map(checked)).await)
    }

    /// Whether a value that came with a listing or a description must be read again, in the way that checks it.
    pub fn needs_check(&self, variable: &Variable) -> bool {
        let may_hide = |(gpu, expression): (&dyn Gpu, &str)| gpu.may_hide_false_zeros(expression);
        matches!(&variable.value, Some(Ok(text)) if printed::is_all_zero(text))
            || self.dialect.gpu().zip(variable.expression.as_deref()).is_some_and(may_hide)
    }

    pub(super) async fn without_false_zeros(
        &self,
        context: Option<FrameContext>,
        expression: &str,
        reading: Reading,
        radix: Radix,
    ) -> Reading {
        match self.dialect.gpu().zip(context) {
            Some((gpu, context)) if reads_through_pointer(expression) => {
                gpu.correct_zeros(self, context, expression, &reading, radix).await.unwrap_or(reading)
            }
            _ => reading,
        }
    }

    /// MI prints a reference as an address alone. cuda-gdb cannot take the address of every one.
    async fn referent(&self, context: Option<FrameContext>, reference: &str, radix: Radix) -> Reading {
        let ways = [format!("*&({reference})"), format!("({reference})@1")];
        match &self.read_as_told(context, &ways, radix).await.map_err(|cause| cause.to_string())?[..] {
            [Err(_), Ok(one)] => {
                Ok(one.strip_prefix('{').and_then(|one| one.strip_suffix('}')).unwrap_or(one).to_owned())
            }
            readings => readings[0].clone(),
        }
    }

    /// What the debugger says of each expression, in one batch.
    pub(super) async fn read_as_told(
        &self,
        context: Option<FrameContext>,
        expressions: &[String],
        radix: Radix,
    ) -> Result<Vec<Reading>> {
        if expressions.is_empty() {
            return Ok(Vec::new());
        }
        let command = |expression: &String| match (radix, self.in_lane(context, expression)) {
            (Radix::Natural, expression) => Command::new("-data-evaluate-expression").arg(expression),
            (Radix::Hex, expression) => Command::console(&format!("output/x {expression}")),
        };
        let replies = self.all_at(context, expressions.iter().map(command).collect()).await?;
        let reading = |reply: Result<Reply>| match reply {
            Ok(reply) => Ok(Ok(reply.fields.str("value").unwrap_or(reply.console.trim_end()).to_owned())),
            Err(Error::Refused(why)) => Ok(Err(self.dialect.plain_words(&why))),
            Err(other) => Err(other),
        };
        replies.into_iter().map(reading).collect()
    }

    pub async fn read(
        &self,
        context: impl Into<Option<FrameContext>>,
        expression: &str,
        radix: Radix,
    ) -> Result<String> {
        let readings = self.read_all(context.into(), &[expression.to_owned()], radix).await?;
        readings.into_iter().next().ok_or(Error::Cancelled)?.map_err(Error::Refused)
    }

    pub async fn read_number(&self, context: FrameContext, expression: &str) -> Result<u64> {
        let text = self.read(context, expression, Radix::Natural).await?;
        parse_unsigned(&text).ok_or_else(|| error!("`{expression}` is {text}, not a number"))
    }
}
