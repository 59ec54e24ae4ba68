//! The Registers scope. These are the hardware's registers now, whichever frame is selected.

use super::values::lane_row;
use super::{Node, Row, RowKind, Viewer};
use crate::Result;
use crate::lanes::{Cell, Entry, LaneValues};
use crate::model::register::split_name;
use crate::model::{
    Expr, FrameContext, NumberFormat, Radix, Register, RegisterClass, RegisterValue, ThreadKey, Unavailable, Variable,
    WaveKey, lane_set,
};
use crate::stop::Stop;
use async_trait::async_trait;
use std::ops::Range;

const CLASSES: [(RegisterClass, &str); 3] =
    [(RegisterClass::Vector, "Vector"), (RegisterClass::Scalar, "Scalar"), (RegisterClass::Status, "Status")];

pub async fn rows(viewer: Viewer<'_>, wave: WaveKey) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (class, name) in CLASSES {
        let group = Group { wave, class };
        if viewer.is_flat {
            rows.extend(group.rows(viewer, 0..0).await?);
        } else {
            let count = viewer.stop.registers(wave).await?.iter().filter(|register| register.class == class).count();
            rows.push(Row::new(name, format!("{count} registers")).expanding_to(group));
        }
    }
    Ok(rows)
}

struct Group {
    wave: WaveKey,
    class: RegisterClass,
}

#[async_trait(?Send)]
impl Node for Group {
    async fn rows(&self, viewer: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for register in viewer.stop.registers(self.wave).await?.iter().filter(|register| register.class == self.class) {
            rows.push(Viewed::new(self.wave, register, None, viewer.radix).row(viewer.stop).await?);
        }
        Ok(rows)
    }
}

/// A register, or a run of them, read as one type.
#[derive(Clone)]
pub struct Viewed {
    wave: WaveKey,
    register: Register,
    format: NumberFormat,
}

impl Viewed {
    pub fn new(wave: WaveKey, register: &Register, format: Option<NumberFormat>, radix: Radix) -> Self {
        let plain = if radix == Radix::Hex { NumberFormat::HEX_WORD } else { NumberFormat::SIGNED_WORD };
        Self { wave, register: register.clone(), format: format.unwrap_or(plain) }
    }

    pub async fn row(self, stop: &Stop) -> Result<Row> {
        let focus = stop.focused_lane(ThreadKey::Wave(self.wave)).await?;
        let row = Row {
            kind: RowKind::UniformRegister,
            expression: Some(format!("${}", self.register.name)),
            ..Row::new(&self.register.name, "")
        };
        let values = match &self.register.value {
            RegisterValue::Text(text) => return Ok(Row { value: text.clone(), ..row }),
            RegisterValue::Flag(is_set) => return Ok(Row { value: is_set.to_string(), ..row }),
            RegisterValue::Mask(mask) => {
                return Ok(Row {
                    kind: RowKind::Other,
                    value: format!("{} ({mask:#x})", lane_set::describe(&lane_set::from_mask(*mask))),
                    ..row
                });
            }
            RegisterValue::Word(_) | RegisterValue::PerLane(_) => self.in_lanes(stop).await?,
        };
        let value = values.entry(focus).map(|entry| entry.cell.to_string()).unwrap_or_default();
        let row = Row { value, type_name: Some(self.format.to_string()), storage: self.storage(focus), ..row };
        Ok(if self.register.class == RegisterClass::Vector {
            let remark = values.remark(focus);
            let kind = if remark.is_none() { RowKind::UniformRegister } else { RowKind::Other };
            Row { kind, remark, lanes: Some(values.into()), ..row }.expanding_to(self)
        } else {
            row
        })
    }

    /// The debugger would convert a float, not store its bits, so only integer views can be set.
    fn storage(&self, lane: u32) -> Option<(FrameContext, Variable)> {
        let name = &self.register.name;
        let variable = Variable::new(name.clone(), Default::default(), None, Expr::convenience(name));
        [NumberFormat::HEX_WORD, NumberFormat::SIGNED_WORD]
            .contains(&self.format)
            .then(|| (FrameContext::innermost(ThreadKey::Wave(self.wave), lane), variable))
    }

    async fn in_lanes(&self, stop: &Stop) -> Result<LaneValues> {
        let all = stop.registers(self.wave).await?;
        let (bank, first) = split_name(&self.register.name).unwrap_or((&self.register.name, 0));
        let part = |number: u32| {
            let found = all.iter().find(|register| split_name(&register.name) == Some((bank, number)));
            found.ok_or_else(|| {
                error!(
                    "{} needs {bank}{number} too, which this {} does not have",
                    self.format,
                    stop.debugger.words().wave
                )
            })
        };
        let parts = (first..).take(self.format.size().div_ceil(4)).map(part).collect::<Result<Vec<_>>>()?;
        let cell = |lane: u32| match parts
            .iter()
            .map(|part| part.word(lane).map(u32::to_le_bytes))
            .collect::<Option<Vec<_>>>()
        {
            Some(words) => Cell::Value(self.format.value(words.as_flattened())),
            None => Cell::Unreadable(Unavailable { is_placeholder: true, ..Unavailable::other("unavailable") }),
        };
        Ok(LaneValues(
            stop.lanes(self.wave).await?.iter().map(|lane| Entry::new(lane, None, cell(lane.index))).collect(),
        ))
    }
}

#[async_trait(?Send)]
impl Node for Viewed {
    async fn rows(&self, viewer: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        let row = |entry: &Entry| Row { storage: self.storage(entry.lane.index), ..lane_row(entry) };
        Ok(self.in_lanes(viewer.stop).await?.0.iter().map(row).collect())
    }
}
