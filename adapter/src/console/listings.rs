//! `lanes`, `waves`, `registers` and `memory`.

use super::viewer;
use crate::Result;
use crate::model::{Address, NumberFormat, counted, wave_list};
use crate::stop::{FrameRef, Stop};
use crate::view::{self, Row, ScopeKind};

const EXAMPLES_PER_LINE: usize = 3;
const MAX_MEMORY_COUNT: usize = 16_384;
const BYTES_PER_LINE: usize = 32;

fn lines(rows: &[Row], separator: &str) -> Vec<String> {
    rows.iter().map(|row| format!("{}{separator}{}", row.name, row.text())).collect()
}

async fn scope_rows(stop: &Stop, call: FrameRef, kind: ScopeKind) -> Result<Vec<Row>> {
    view::children(&view::scope(stop, call, kind).node, viewer(stop), None).await
}

pub async fn lanes(stop: &Stop, call: FrameRef, expression: Option<&str>) -> Result<String> {
    let Some(expression) = expression else {
        return Ok(lines(&scope_rows(stop, call, ScopeKind::Lanes).await?, ": ").join("\n"));
    };
    let (row, lanes) = view::watch::in_each_lane(viewer(stop), call, expression).await?;
    let remark = if lanes.is_empty() && row.summary.is_empty() { " in every lane" } else { "" };
    Ok([vec![format!("{expression} = {}{remark}", row.text())], lines(&lanes, ": ")].concat().join("\n"))
}

pub async fn registers(stop: &Stop, call: FrameRef) -> Result<String> {
    Ok(lines(&scope_rows(stop, call, ScopeKind::Registers).await?, " = ").join("\n"))
}

pub async fn waves(stop: &Stop) -> Result<String> {
    stop.debugger.gpu()?;
    let (waves, word) = (stop.all_waves().await?, stop.debugger.words().wave);
    let mut text = format!("{} resident", counted(waves.len(), word));
    for line in wave_list::by_line(&waves) {
        let names: Vec<_> =
            line.iter().take(EXAMPLES_PER_LINE).map(|wave| stop.name(wave).without_noun().to_string()).collect();
        let more = if line.len() > names.len() { ", …" } else { "" };
        text.push_str(&format!("\n{}: {} ({}{more})", line[0].location, counted(line.len(), word), names.join(", ")));
    }
    Ok(text)
}

pub async fn memory(stop: &Stop, call: FrameRef, address: &str, count: usize, format: NumberFormat) -> Result<String> {
    if count > MAX_MEMORY_COUNT {
        fail!("`memory` shows at most {MAX_MEMORY_COUNT} numbers");
    }
    let address = match Address::parse(address) {
        Some(address) => address,
        None if address.contains('#') => fail!(
            "`{address}` is not `SPACE#OFFSET [COUNT] [TYPE]`. Spaces: local, private, global. Types: {}.",
            NumberFormat::names()
        ),
        None => view::watch::address(stop, call, address).await?,
    };
    let numbers = view::read_numbers(stop, stop.context_or_caller(call).await?, address, format, count).await?;
    let address_of = |index: usize| address.plus((index * format.size()) as i64).unwrap_or(address);
    let per_line = (BYTES_PER_LINE / format.size()).clamp(1, 16);
    let line = |(at, numbers): (usize, &[String])| format!("{}: {}", address_of(at * per_line), numbers.join(" "));
    let unreadable = (numbers.len() < count).then(|| format!("{}: unreadable", address_of(numbers.len())));
    Ok(numbers.chunks(per_line).enumerate().map(line).chain(unreadable).collect::<Vec<_>>().join("\n"))
}
