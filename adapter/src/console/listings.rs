//! `lanes`, `waves`, `registers` and `memory`.

use super::{Reply, viewer};
use crate::Result;
use crate::model::{Address, Location, NumberFormat, Value, Wave, WaveName, counted, wave_list};
use crate::stop::{FrameRef, Stop};
use crate::view::{self, Row, ScopeKind};

const EXAMPLES_PER_LINE: usize = 3;
const MAX_MEMORY_COUNT: usize = 16_384;
const BYTES_PER_LINE: usize = 32;

/// All resident waves by source line, the rarest line first.
pub struct WaveCensus {
    /// The vendor's word for a wave.
    noun: &'static str,
    lines: Vec<WavesOnLine>,
}

struct WavesOnLine {
    location: Location,
    count: usize,
    examples: Vec<WaveName>,
}

pub struct MemoryDump {
    address: Address,
    format: NumberFormat,
    /// As many as could be read, of the `count` that were asked for.
    numbers: Vec<Value>,
    count: usize,
}

async fn scope_rows(stop: &Stop, call: FrameRef, kind: ScopeKind) -> Result<Vec<Row>> {
    view::children(&view::scope(stop, call, kind).node, viewer(stop), None).await
}

pub async fn lanes(stop: &Stop, call: FrameRef, expression: Option<&str>) -> Result<Reply> {
    let Some(expression) = expression else { return scope_rows(stop, call, ScopeKind::Lanes).await.map(Reply::Lanes) };
    let (value, lanes) = view::watch::in_each_lane(viewer(stop), call, expression).await?;
    Ok(Reply::LaneValues { expression: expression.to_owned(), value, lanes })
}

pub async fn registers(stop: &Stop, call: FrameRef) -> Result<Reply> {
    scope_rows(stop, call, ScopeKind::Registers).await.map(Reply::Registers)
}

pub async fn waves(stop: &Stop) -> Result<Reply> {
    stop.debugger.gpu()?;
    let waves = stop.all_waves().await?;
    let on_line = |line: Vec<&Wave>| WavesOnLine {
        location: line[0].location.clone(),
        count: line.len(),
        examples: line.iter().take(EXAMPLES_PER_LINE).map(|wave| stop.name(wave)).collect(),
    };
    let lines = wave_list::by_line(&waves).into_iter().map(on_line).collect();
    Ok(Reply::Waves(WaveCensus { noun: stop.debugger.words().wave, lines }))
}

pub async fn memory(stop: &Stop, call: FrameRef, address: &str, count: usize, format: NumberFormat) -> Result<Reply> {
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
    Ok(Reply::Memory(MemoryDump { address, format, numbers, count }))
}

impl WaveCensus {
    pub(super) fn lines(&self, rank: Option<u32>) -> Vec<String> {
        let total = self.lines.iter().map(|line| line.count).sum();
        let line = |WavesOnLine { location, count, examples }: &WavesOnLine| {
            let names: Vec<_> = examples.iter().map(|name| name.without_noun().in_rank(rank).to_string()).collect();
            let more = if *count > names.len() { ", …" } else { "" };
            format!("{location}: {} ({}{more})", counted(*count, self.noun), names.join(", "))
        };
        [format!("{} resident", counted(total, self.noun))].into_iter().chain(self.lines.iter().map(line)).collect()
    }
}

impl MemoryDump {
    pub(super) fn lines(&self) -> Vec<String> {
        let Self { address, format, ref numbers, count } = *self;
        let address_of = |index: usize| address.plus((index * format.size()) as i64).unwrap_or(address);
        let per_line = (BYTES_PER_LINE / format.size()).clamp(1, 16);
        let line = |(at, numbers): (usize, &[Value])| {
            let texts: Vec<_> = numbers.iter().map(Value::to_string).collect();
            format!("{}: {}", address_of(at * per_line), texts.join(" "))
        };
        let unreadable = (numbers.len() < count).then(|| format!("{}: unreadable", address_of(numbers.len())));
        numbers.chunks(per_line).enumerate().map(line).chain(unreadable).collect()
    }
}
