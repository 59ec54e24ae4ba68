//! What a search asks: whether a condition holds in a lane, and what its variables are.

use super::Debugger;
use crate::mi::Command;
use crate::model::{FrameContext, Radix, Reading};
use crate::{Error, Result};

impl Debugger {
    /// The inner error is the debugger's reason why the lane has no answer.
    pub async fn holds(&self, context: FrameContext, condition: &str) -> Result<Result<bool, String>> {
        let question = format!("({condition}) ? 1 : 0");
        let told = self.read_plain(context, question.clone()).await?;
        let answer = self.without_false_zeros(Some(context), &question, told, Radix::Natural).await;
        Ok(answer.and_then(|answer| ["0", "1"].contains(&&*answer).then(|| answer == "1").ok_or(answer)))
    }

    /// One command, with none of the checks of [`read`](Self::read). A lane that cannot be reached has no value.
    pub async fn read_plain(&self, context: FrameContext, expression: String) -> Result<Reading> {
        match self.read_as_told(Some(context), &[expression], Radix::Natural).await {
            Ok(mut readings) => readings.pop().ok_or(Error::Cancelled),
            Err(Error::Refused(why)) => Ok(Err(why)),
            Err(other) => Err(other),
        }
    }

    /// The expression's type with no typedef, and with its members if it has any.
    pub async fn definition(&self, context: FrameContext, expression: &str) -> Option<String> {
        self.type_by("ptype/mt", context, expression).await
    }

    /// The expression's type as it was declared.
    pub async fn declared_type(&self, context: FrameContext, expression: &str) -> Option<String> {
        self.type_by("whatis", context, expression).await
    }

    async fn type_by(&self, command: &str, context: FrameContext, expression: &str) -> Option<String> {
        let text = self.at(context, Command::console(&format!("{command} {expression}"))).await.ok()?.console;
        Some(text.split_once("type = ")?.1.trim().to_owned())
    }
}
