//! The console lines of `--eval`.

use super::report::Evaluated;
use crate::console::text;
use crate::engine::{Change, Engine};

/// Runs them in order at the present stop, so that one can move the focus for the next.
pub async fn run(engine: &Engine, lines: &[String]) -> Vec<Evaluated> {
    let (mut all, mut has_resumed) = (Vec::new(), false);
    for line in lines {
        if has_resumed {
            all.push(Evaluated::failed(line, "An earlier line has resumed the program."));
            continue;
        }
        let _turn = engine.turn().await;
        all.push(match Box::pin(engine.console(line, None, &|_, _| {})).await {
            Ok(outcome) => {
                has_resumed = matches!(outcome.change, Change::Resumed);
                Evaluated { line: line.clone(), result: Some(text::full(&outcome.reply)), error: None }
            }
            Err(cause) => Evaluated::failed(line, &cause.to_string()),
        });
    }
    all
}
