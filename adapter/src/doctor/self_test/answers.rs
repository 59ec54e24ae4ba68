//! What the bundled kernels must show. Each function returns what it saw, or fails with the difference.

use super::build::Built;
use super::client::{Client, Frame, Row};
use crate::Result;
use base64::Engine;
use serde_json::json;
use std::ops::Range;

pub const GROUP_SIZE: i64 = 64;
/// In the second workgroup, and in its second wave if waves have 32 lanes, so that no coordinate is 0 by luck.
pub const ITEM: i64 = 101;
const OTHER_LANE: i64 = 3;

pub fn tile(item: i64) -> i64 {
    1000 + item
}

fn mirror(item: i64) -> i64 {
    tile(item ^ (GROUP_SIZE - 1))
}

fn named<'a>(rows: &'a [Row], name: &str) -> Result<&'a Row> {
    rows.iter().find(|row| row.name == name).ok_or_else(|| error!("There is no row `{name}`"))
}

pub fn expect_value(row: &Row, wanted: i64) -> Result<()> {
    if row.own() != wanted.to_string() {
        fail!("`{}` is {}, and should be {wanted}", row.name, row.own());
    }
    Ok(())
}

pub async fn expect_children(client: &mut Client, row: &Row, wanted: impl Iterator<Item = i64>) -> Result<()> {
    let (children, wanted) = (client.children(row).await?, wanted.collect::<Vec<_>>());
    if children.len() != wanted.len() {
        fail!("`{}` has {} rows, and should have {}", row.name, children.len(), wanted.len());
    }
    let outcome = children.iter().zip(wanted).try_for_each(|(child, value)| expect_value(child, value));
    outcome.map_err(|cause| error!("In `{}`, {cause}", row.name))
}

async fn expect_lanes(client: &mut Client, frame: &Frame, name: &str, wanted: impl Iterator<Item = i64>) -> Result<()> {
    let locals = client.scope(frame, &["Locals"]).await?;
    expect_children(client, named(&locals, name)?, wanted).await
}

pub fn expect_line(frame: &Frame, built: &Built, mark: &str, after: &str) -> Result<()> {
    let line = built.line(mark)?;
    if frame.path != built.source || frame.line != line {
        let (shown, source) = (frame.path.display(), built.source.display());
        fail!("{after} led to {shown}:{}, and should lead to {source}:{line}", frame.line);
    }
    Ok(())
}

/// The work-items of the wave that stopped.
pub async fn items(client: &mut Client, frame: &Frame) -> Result<Range<i64>> {
    let width = client.scope(frame, &["Lanes"]).await?.len() as i64;
    if width != 32 && width != 64 {
        fail!("The wave has {width} lanes, and should have 32 or 64");
    }
    let first = ITEM - ITEM % width;
    Ok(first..first + width)
}

pub async fn breakpoint(client: &mut Client, built: &Built) -> Result<String> {
    let breakpoints = json!([{"line": built.line("stop")?, "condition": format!("item {ITEM}")}]);
    client.set_breakpoints(&built.source, breakpoints).await?;
    client.request("configurationDone", json!({})).await?;
    let frame = client.stopped().await?;
    expect_line(&frame, built, "stop", "The breakpoint")?;
    expect_value(&client.evaluate(&frame, "watch", "gid").await?, ITEM)?;
    Ok(format!("stopped in work-item {ITEM}: {}", client.thread_name().await?))
}

pub async fn lanes(client: &mut Client) -> Result<String> {
    let frame = client.top().await?;
    let items = items(client, &frame).await?;
    expect_lanes(client, &frame, "gid", items.clone()).await?;
    for lane in [OTHER_LANE, ITEM - items.start] {
        let frame = client.top().await?;
        client.evaluate(&frame, "repl", &format!("lane {lane}")).await?;
        let frame = client.stopped().await?;
        expect_value(&client.evaluate(&frame, "watch", "gid").await?, items.start + lane)?;
    }
    Ok(format!("`gid` is right in all {} lanes, and follows the focus", items.count()))
}

pub async fn registers(client: &mut Client) -> Result<String> {
    let frame = client.top().await?;
    let items = items(client, &frame).await?;
    let groups = client.scope(&frame, &["Registers"]).await?;
    let vectors = client.children(named(&groups, "Vector")?).await?;
    for register in vectors.iter().filter(|register| register.own() == (ITEM % GROUP_SIZE).to_string()) {
        if expect_children(client, register, items.clone().map(|item| item % GROUP_SIZE)).await.is_ok() {
            return Ok(format!("{} holds threadIdx.x in every lane", register.name));
        }
    }
    fail!("None of the {} vector registers holds threadIdx.x in every lane", vectors.len())
}

pub async fn local_memory(client: &mut Client) -> Result<String> {
    let frame = client.top().await?;
    let rows = client.scope(&frame, &["Local Memory", "Shared Memory"]).await?;
    let (array, first) = (named(&rows, "tile")?, ITEM - ITEM % GROUP_SIZE);
    let values = (first..first + GROUP_SIZE).map(tile);
    expect_children(client, array, values.clone()).await?;
    let address = array.memory_reference.as_ref().ok_or_else(|| error!("`tile` has no address"))?;
    let wanted: Vec<_> = values.flat_map(|value| (value as i32).to_le_bytes()).collect();
    let read = client.request("readMemory", json!({"memoryReference": address, "count": wanted.len()})).await?;
    if read["data"] != base64::prelude::BASE64_STANDARD.encode(&wanted) {
        fail!("`tile` is right by name, but the {} bytes at {address} are not its bytes", wanted.len());
    }
    Ok(format!("`tile` has its {GROUP_SIZE} values, by name and at {address}"))
}

pub async fn stepping(client: &mut Client, built: &Built) -> Result<String> {
    let frame = client.step("next").await?;
    expect_line(&frame, built, "call", "A step")?;
    let items = items(client, &frame).await?;
    let frame = client.step("stepIn").await?;
    expect_line(&frame, built, "callee", "A step in")?;
    expect_lanes(client, &frame, "value", items.clone().map(mirror)).await?;
    let mut frame = client.step("stepOut").await?;
    // The call's line may still have the assignment to do.
    if frame.line == built.line("call")? {
        frame = client.step("next").await?;
    }
    expect_line(&frame, built, "store", "A step out")?;
    expect_lanes(client, &frame, "result", items.map(|item| 2 * mirror(item) + item % GROUP_SIZE)).await?;
    Ok("over a line, into a call and out of it, with every lane's values right".into())
}

/// The programs check their own results.
pub async fn exit(client: &mut Client, built: &Built) -> Result<String> {
    client.set_breakpoints(&built.source, json!([])).await?;
    client.resume("continue").await?;
    let event = client.outcome().await?;
    if event["event"] != "exited" || event["body"]["exitCode"] != 0 {
        fail!(
            "The program should exit with 0, and this came: {} {}{}",
            event["event"],
            event["body"],
            client.last_output()
        );
    }
    Ok("the program ran on, and its results are right".into())
}

pub async fn run_time_source(client: &mut Client, built: &Built) -> Result<String> {
    client.set_breakpoints(&built.source, json!([{"line": built.line("stop")?}])).await?;
    client.request("configurationDone", json!({})).await?;
    let frame = client.stopped().await?;
    expect_line(&frame, built, "stop", "The breakpoint in the string")?;
    expect_lanes(client, &frame, "square", (0..32).map(|item| item * item)).await?;
    exit(client, built).await?;
    Ok("stopped on a line inside the host's string, with every lane's values right".into())
}
