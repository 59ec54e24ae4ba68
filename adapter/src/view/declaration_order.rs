//! Puts a frame's locals in the order of their declarations. gdb lists those of a block in the order of a hash table.

use super::Row;
use crate::model::{Frame, FrameContext};
use crate::stop::Stop;
use std::collections::HashMap;

/// What a variable is called that so many inner ones of its name hide.
pub fn distinct_name(name: &str, hidden_by: usize) -> String {
    match hidden_by {
        0 => name.to_owned(),
        1 => format!("{name} (outer)"),
        depth => format!("{name} (outer {depth})"),
    }
}

/// Those whose declaration is not found come last, in the debugger's order.
pub async fn sorted(stop: &Stop, context: FrameContext, mut rows: Vec<Row>) -> Vec<Row> {
    let Some(frame) = frame(stop, context).await.filter(|_| rows.len() > 1) else { return rows };
    let (mut places, mut counts) = (HashMap::from([("this".to_owned(), 0)]), HashMap::<_, usize>::new());
    for (name, place) in stop.debugger.declarations(context, &frame).await {
        let hidden_by = counts.entry(name.clone()).or_default();
        places.entry(distinct_name(&name, *hidden_by)).or_insert(place);
        *hidden_by += 1;
    }
    rows.sort_by_key(|row| places.get(&row.name).copied().unwrap_or(usize::MAX));
    rows
}

async fn frame(stop: &Stop, context: FrameContext) -> Option<Frame> {
    let stack = stop.stack(context.thread, context.lane).await.ok()?;
    match stack.iter().find(|frame| frame.level == Some(context.level)) {
        Some(frame) => Some(frame.clone()),
        None => stop.debugger.frames(context, context.level..context.level + 1).await.ok()?.pop(),
    }
}
