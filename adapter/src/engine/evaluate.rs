//! Watches and hovers, and what each may do to the program.

use super::{AtFrame, Engine};
use crate::Result;
use crate::model::Radix;
use crate::model::expression::may_have_effects;
use crate::stop::Stop;
use crate::view::{self, Row, Viewer};

/// What an expression is evaluated for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Watch,
    /// The user has only pointed at the expression, so it must call and change nothing.
    Hover,
    /// The value is to be copied.
    Clipboard,
}

impl Purpose {
    /// Whether evaluating can go on beside other reads, without the turn.
    pub fn only_reads(self, expression: &str) -> bool {
        // A hover changes a setting of the debugger for as long as it takes.
        self != Self::Hover && !may_have_effects(expression)
    }
}

/// How a front wants values.
#[derive(Clone, Copy)]
pub struct ValueStyle {
    pub radix: Radix,
    /// The front shows only one level, so groups are dissolved.
    pub is_flat: bool,
}

impl ValueStyle {
    pub fn viewer(self, stop: &Stop) -> Viewer<'_> {
        Viewer { stop, radix: self.radix, is_flat: self.is_flat }
    }
}

impl Engine {
    pub async fn evaluate(&self, at: &AtFrame, expression: &str, purpose: Purpose, style: ValueStyle) -> Result<Row> {
        let has_effects = has_effects(at, expression).await;
        match purpose {
            Purpose::Hover if has_effects => fail!("A hover cannot call a function or change a value"),
            Purpose::Clipboard if has_effects => fail!("Copy Value cannot call a function or change a value"),
            Purpose::Clipboard => {
                let whole = Box::pin(view::watch::whole(style.viewer(&at.stop), at.frame, expression));
                return Ok(Row::new(expression, at.stop.while_current(whole).await?));
            }
            Purpose::Hover | Purpose::Watch => {}
        }
        let _no_calls = if purpose == Purpose::Hover { at.stop.debugger.forbid_calls().await? } else { None };
        let read = Box::pin(at.stop.while_current(read(at, expression, style)));
        if has_effects { self.targets.get(at.target)?.without_breakpoints(read).await } else { read.await }
    }

    /// Assigns to an expression, and returns its new value.
    pub async fn assign(&self, at: &AtFrame, expression: &str, value: &str, style: ValueStyle) -> Result<Row> {
        if has_effects(at, expression).await {
            fail!("`{expression}` assigns or calls, so it cannot be set");
        }
        read(at, expression, style).await?.assign(&at.stop, value).await?;
        read(at, expression, style).await
    }
}

async fn read(at: &AtFrame, expression: &str, style: ValueStyle) -> Result<Row> {
    view::watch::evaluate(style.viewer(&at.stop), at.frame, expression).await
}

async fn has_effects(at: &AtFrame, expression: &str) -> bool {
    Box::pin(view::watch::has_effects(&at.stop, at.frame, expression)).await
}
