//! What the adapter assumes of ROCgdb from its source alone. Each has a session of its own, so a failure hides no other.

use super::answers::{GROUP_SIZE, ITEM, exit, expect_children, expect_line, expect_value, items, tile};
use super::build::Built;
use super::client::{Client, Frame};
use crate::Result;
use serde_json::{Value, json};
use std::time::Duration;

/// The lane of `lone` that spins.
const LONE_LANE: usize = 5;
/// About one pause in three finds unoptimised code with all of its lanes switched on.
const PAUSES: usize = 10;
const BETWEEN_PAUSES: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
pub enum Pitfall {
    Advance,
    References,
    Headers,
    PausedLanes,
    Coordinates,
}

impl Pitfall {
    pub const ALL: [Self; 5] = [Self::Advance, Self::References, Self::Headers, Self::PausedLanes, Self::Coordinates];

    /// Of its check and its session.
    pub fn name(self) -> &'static str {
        match self {
            Self::Advance => "advance",
            Self::References => "references",
            Self::Headers => "headers",
            Self::PausedLanes => "pause",
            Self::Coordinates => "coordinates",
        }
    }

    pub fn kernel(self) -> &'static str {
        match self {
            Self::Advance => "detour",
            Self::Headers => "hang",
            Self::PausedLanes => "lone",
            Self::References | Self::Coordinates => "for_each",
        }
    }

    pub async fn check(self, client: &mut Client, built: &Built) -> Result<String> {
        match self {
            Self::Advance => advance(client, built).await,
            Self::References => references(client, built).await,
            Self::Headers => headers(client, built).await,
            Self::PausedLanes => paused_lanes(client, built).await,
            Self::Coordinates => coordinates(client, built).await,
        }
    }
}

fn in_item(built: &Built, mark: &str, item: i64) -> Result<Value> {
    Ok(json!({"line": built.line(mark)?, "condition": format!("item {item}")}))
}

/// Starts the program, and leaves it at `mark` with no breakpoint.
async fn run_to(client: &mut Client, built: &Built, mark: &str, breakpoints: Value) -> Result<Frame> {
    client.set_breakpoints(&built.source, breakpoints).await?;
    client.request("configurationDone", json!({})).await?;
    expect_line(&client.stopped().await?, built, mark, "The breakpoint")?;
    client.set_breakpoints(&built.source, json!([])).await?;
    client.top().await
}

async fn wave_size(client: &mut Client, frame: &Frame) -> Result<i64> {
    Ok(items(client, frame).await?.count() as i64)
}

async fn expect_waves_at(client: &mut Client, built: &Built, mark: &str, wanted: i64) -> Result<()> {
    let (names, place) = (client.thread_names().await?, built.place(mark)?);
    let waves: Vec<_> = names.into_iter().filter(|name| name.starts_with("wave ")).collect();
    if waves.iter().filter(|name| name.ends_with(&place)).count() as i64 != wanted {
        fail!("{wanted} of the waves should be at {place}, and they are: {}", waves.join(", "));
    }
    Ok(())
}

async fn advance(client: &mut Client, built: &Built) -> Result<String> {
    let frame = run_to(client, built, "fork", json!([{"line": built.line("fork")?}])).await?;
    let arriving = 128 / wave_size(client, &frame).await?;
    client.evaluate(&frame, "repl", &format!("advance {} group", built.line("join")?)).await?;
    expect_line(&client.stopped().await?, built, "join", "`advance`")?;
    expect_waves_at(client, built, "join", arriving).await?;
    exit(client, built).await?;
    Ok(format!("{arriving} waves reached a line, one through printf, and those that missed it ended"))
}

async fn references(client: &mut Client, built: &Built) -> Result<String> {
    let frame = run_to(client, built, "functor", json!([in_item(built, "functor", ITEM)?])).await?;
    let items = items(client, &frame).await?;
    let sums = || items.clone().map(|item| 2 * item + tile(item));
    expect_value(&client.evaluate(&frame, "watch", "this->factor").await?, 2)?;
    expect_watch(client, &frame, "at", items.clone()).await?;
    expect_watch(client, &frame, "staged[at % 64]", items.clone().map(tile)).await?;
    expect_watch(client, &frame, "factor * view.data[at] + staged[at % 64]", sums()).await?;

    client.set_breakpoints(&built.source, json!([in_item(built, "lambda", ITEM)?])).await?;
    let frame = client.step("continue").await?;
    expect_line(&frame, built, "lambda", "The breakpoint in the lambda")?;
    expect_value(&client.evaluate(&frame, "watch", "view.size + scale.factor + functor.factor").await?, 196)?;
    expect_watch(client, &frame, "view.data[item]", items.clone()).await?;
    expect_watch(client, &frame, "result", sums()).await?;
    Ok(format!("`this`, references, captures and a pointer into LDS are right in all {} lanes", items.count()))
}

async fn expect_watch(client: &mut Client, frame: &Frame, text: &str, wanted: impl Iterator<Item = i64>) -> Result<()> {
    let row = client.evaluate(frame, "watch", text).await?;
    expect_children(client, &row, wanted).await
}

async fn pause_again(client: &mut Client) -> Result<Frame> {
    client.resume("continue").await?;
    tokio::time::sleep(BETWEEN_PAUSES).await;
    client.step("pause").await
}

async fn headers(client: &mut Client, built: &Built) -> Result<String> {
    let frame = run_to(client, built, "first", json!([in_item(built, "first", ITEM)?])).await?;
    let half = 64 / wave_size(client, &frame).await?;
    expect_line(&client.step("stepIn").await?, built, "second", "A step into `threadIdx.x`")?;
    // An emulator may need more than one run to bring every wave to its place.
    for pauses_left in (0..PAUSES).rev() {
        let frame = pause_again(client).await?;
        let is_waiting = frame.line == built.line("barrier")?;
        let focus = expect_line(&frame, built, if is_waiting { "barrier" } else { "spin" }, "A pause");
        let spinning = expect_waves_at(client, built, "spin", half).await;
        match focus.and(spinning).and(expect_waves_at(client, built, "barrier", half).await) {
            Ok(()) => break,
            Err(cause) if pauses_left == 0 => return Err(cause),
            Err(_) => {}
        }
    }
    Ok("a step passes over HIP's headers, and waves in a barrier and an atomic are on the kernel's lines".into())
}

async fn paused_lanes(client: &mut Client, built: &Built) -> Result<String> {
    run_to(client, built, "alone", json!([{"line": built.line("alone")?}])).await?;
    for pause in 1..=PAUSES {
        let frame = pause_again(client).await?;
        expect_line(&frame, built, "alone", "A pause")?;
        let lanes = client.scope(&frame, &["Lanes"]).await?;
        let active: Vec<_> = (0..lanes.len()).filter(|lane| !lanes[*lane].has("inactive")).collect();
        if active != [LONE_LANE] {
            fail!("At pause {pause}, {} lanes are active, and only lane {LONE_LANE} should be", active.len());
        }
        expect_value(&client.evaluate(&frame, "watch", "tid").await?, LONE_LANE as i64)?;
    }
    Ok(format!("the one lane that spins is the only active one at each of {PAUSES} pauses"))
}

async fn coordinates(client: &mut Client, built: &Built) -> Result<String> {
    let (group, local) = (ITEM / GROUP_SIZE, ITEM % GROUP_SIZE);
    let mut logpoint = in_item(built, "log", ITEM)?;
    logpoint["logMessage"] = "at {blockIdx.x}/{threadIdx.x}".into();
    let condition = format!("blockIdx.x == {group} && threadIdx.x == {local}");
    let frame = run_to(client, built, "body", json!([logpoint, {"line": built.line("body")?, "condition": condition}]));
    let frame = frame.await?;
    expect_value(&client.evaluate(&frame, "watch", "gid").await?, ITEM)?;
    expect_value(&client.evaluate(&frame, "hover", "threadIdx.x").await?, local)?;
    let items = items(client, &frame).await?;
    expect_watch(client, &frame, "blockIdx.x * blockDim.x + threadIdx.x", items).await?;
    if !client.has_printed(&format!("at {group}/{local}")) {
        fail!("A logpoint should have printed `at {group}/{local}`{}", client.last_output());
    }
    Ok("`threadIdx` and `blockIdx` are right in a condition, a hover, a watch and a logpoint".into())
}
