//! A logpoint's line: text with `{expressions}`. On a GPU it names the wave, and each value is summarised.

use super::{Viewer, watch};
use crate::model::{FrameContext, Radix};
use crate::stop::{FrameRef, Stop};
use regex::Regex;
use std::sync::LazyLock;

static PARTS: LazyLock<Regex> = regex!(r"\\([{}])|\{([^{}]+)\}|[^{\\]+|.");

pub async fn write(stop: &Stop, context: FrameContext, template: &str) -> String {
    let mut line = String::new();
    if let Some(key) = context.thread.wave()
        && let Ok(wave) = stop.wave(key).await
    {
        let _ = stop.focus_wave(&wave, Some(context.lane)).await;
        line = format!("{} lane {}: ", stop.name(&wave), context.lane);
    }
    let (viewer, call) = (
        Viewer { stop, radix: Radix::Natural, is_flat: true },
        FrameRef { thread: context.thread, lane: context.lane, index: 0 },
    );
    for part in PARTS.captures_iter(template) {
        line.push_str(&match (part.get(1), part.get(2)) {
            (_, Some(expression)) => watch::evaluate(viewer, call, expression.as_str())
                .await
                .map_or_else(|why| format!("<{why}>"), |row| row.text()),
            (escaped, None) => escaped.map_or(&part[0], |brace| brace.as_str()).to_owned(),
        });
    }
    line
}
