//! The workgroup's variables, as the memory panel lists them.

use crate::Result;
use crate::model::{Address, Shape, Space, WaveKey};
use crate::stop::{FrameRef, LocalVariable, Stop};
use crate::view::local_memory::segment_size;
use serde::Serialize;

const SEGMENT: Address = Address { space: Space::Local, offset: 0 };

#[derive(Serialize)]
pub struct Choice {
    pub source: String,
    pub detail: String,
    /// `None` for the raw segment.
    #[serde(skip)]
    pub variable: Option<LocalVariable>,
}

impl Choice {
    pub fn has_elements(&self) -> bool {
        self.variable.as_ref().is_none_or(|local| matches!(local.variable.shape, Shape::Array(_) | Shape::Record))
    }
}

/// Arrays come first, and the raw segment last. A host thread has none.
pub async fn choices(stop: &Stop, call: FrameRef) -> Result<Vec<Choice>> {
    let Some(key) = call.thread.wave() else { return Ok(Vec::new()) };
    let variables = stop.local_variables(key, call.lane, true).await?;
    let mut trusted: Vec<_> = variables.iter().filter(|local| local.doubt.is_none()).collect();
    trusted.sort_by_key(|local| !matches!(local.variable.shape, Shape::Array(_)));
    let named = trusted.into_iter().map(|local| Choice {
        source: local.variable.name.clone(),
        detail: format!("{} at {}", local.variable.declared.name, local.address),
        variable: Some(local.clone()),
    });
    let raw = segment_size(stop, key).await?.filter(|size| *size > 0).map(|size| Choice {
        source: SEGMENT.to_string(),
        detail: format!("the raw segment, {size} bytes"),
        variable: None,
    });
    Ok(named.chain(raw).collect())
}

/// The frame in which a variable's name means it. In a callee it may be a parameter's.
pub async fn home(stop: &Stop, local: &LocalVariable) -> Result<FrameRef> {
    let (thread, lane) = (local.context.thread, local.context.lane);
    let index = stop.stack(thread, lane).await?.iter().position(|frame| frame.level == Some(local.context.level));
    index.map(|index| FrameRef { thread, lane, index }).ok_or_else(|| error!("That frame is gone"))
}

/// `block (2,0,0)`.
pub async fn group_name(stop: &Stop, key: WaveKey) -> Result<String> {
    let group = stop.wave(key).await?.group.map_or("(?,?,?)".into(), |group| group.to_string());
    Ok(format!("{} {group}", stop.debugger.words().group))
}
