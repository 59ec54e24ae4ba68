//! A condition in a wave's lanes, without asking the debugger lane by lane.

use super::lanes::Lanes;
use super::memory;
use super::path::Path;
use super::term::{Column, Site, Source, UNDECIDED};
use crate::Result;
use crate::model::expression::arithmetic::{Doubt, Operand};
use crate::model::expression::formula::Formula;
use crate::model::number::Scalar;
use crate::model::{Address, Expr, Space};
use futures_util::future::join_all;
use std::cell::RefCell;
use std::collections::BTreeMap;

type Value = Result<Operand, Doubt>;

pub struct InBulk {
    formula: Formula,
    /// One for each of the formula's terms.
    sources: Vec<Source>,
}

impl InBulk {
    /// A source that gives another value than the debugger does in the lanes of `site` is not used.
    pub async fn make(site: &Site<'_>, condition: &Expr) -> Result<Option<Self>> {
        let Some(formula) = Formula::of(condition) else { return Ok(None) };
        let mut bulk = Self { formula, sources: Vec::new() };
        while let Some(term) = bulk.formula.terms.get(bulk.sources.len()).cloned() {
            bulk.sources.push(Box::pin(Source::of(site, &term, &mut bulk.formula)).await);
        }
        // The pointers and indices come after the terms that they lead to.
        for term in (0..bulk.sources.len()).rev() {
            if matches!(bulk.sources[term], Source::PerLane(..) | Source::InMemory(..))
                && !Box::pin(bulk.agrees(site, term)).await?
            {
                bulk.sources[term] = UNDECIDED;
            }
        }
        Ok(Some(bulk))
    }

    async fn agrees(&self, site: &Site<'_>, term: usize) -> Result<bool> {
        let sample = site.lanes;
        let (Source::PerLane(layout, _) | Source::InMemory(layout, _)) = self.sources[term] else { return Ok(true) };
        let mut table = Table::read(self, sample).await;
        let values = table.evaluate(|table, row| table.value(term, row)).await?;
        let agrees = async |(row, own): (usize, Value)| {
            let (lane, expression) = (&sample.lanes[row], &self.formula.terms[term]);
            // Buffers are full of zeros, so that equal values say little.
            if let Source::InMemory(_, path) = &self.sources[term]
                && let Ok(address) = table.address(path, row)
                && (Site { lane, ..*site }).address(&expression.address()).await != Some(address)
            {
                return false;
            }
            match (own, sample.read(lane, expression, layout).await) {
                (Ok(own), Ok(told)) => told.is_same_as(own),
                (Err(Doubt::Unknown(_)), Err(Doubt::Unknown(_))) => true,
                _ => false,
            }
        };
        Ok(join_all(values.into_iter().enumerate().map(agrees)).await.into_iter().all(|agrees| agrees))
    }

    pub async fn decide(&self, lanes: Lanes<'_>) -> Result<Vec<Result<bool, Doubt>>> {
        let mut table = Table::read(self, lanes).await;
        table.evaluate(|table, row| self.formula.holds(&|term| table.value(term, row))).await
    }
}

/// The terms' values in some lanes of a wave, with a row for each lane.
///
/// Memory is read only once an evaluation has wanted it, so `&&`, `||` and `?:` guard a read as they do in C.
struct Table<'a> {
    bulk: &'a InBulk,
    lanes: Lanes<'a>,
    columns: Vec<Column>,
    /// By term, the rows and their addresses.
    wanted: RefCell<BTreeMap<usize, Vec<(usize, Address)>>>,
}

impl<'a> Table<'a> {
    async fn read(bulk: &'a InBulk, lanes: Lanes<'a>) -> Self {
        let sources = bulk.sources.iter().zip(&bulk.formula.terms);
        let columns = join_all(sources.map(|(source, term)| source.column(term, lanes))).await;
        Self { bulk, lanes, columns, wanted: RefCell::default() }
    }

    async fn evaluate<T>(
        &mut self,
        in_row: impl Fn(&Self, usize) -> Result<T, Doubt>,
    ) -> Result<Vec<Result<T, Doubt>>> {
        let mut results: Vec<_> = (0..self.lanes.lanes.len()).map(|row| in_row(self, row)).collect();
        while !self.wanted.get_mut().is_empty() {
            for (term, wanted) in self.wanted.take() {
                for (row, value) in Box::pin(self.load(term, &wanted)).await? {
                    if let Column::Loaded(values) = &mut self.columns[term] {
                        values[row] = Some(value);
                    }
                    results[row] = in_row(self, row);
                }
            }
        }
        Ok(results)
    }

    fn value(&self, term: usize, row: usize) -> Value {
        match (&self.columns[term], &self.bulk.sources[term]) {
            (Column::Coordinate(coordinate), _) => {
                let at = self.lanes.position(&self.lanes.lanes[row]).get(*coordinate).ok_or(Doubt::Undecided)?;
                Ok(Operand::integer(at.into(), Scalar::Unsigned(4)))
            }
            (Column::Shared(value), _) => value.clone(),
            (Column::Each(values), _) => values.get(row).copied().ok_or(Doubt::Undecided),
            (Column::Loaded(values), Source::InMemory(_, path)) => values[row].clone().unwrap_or_else(|| {
                let address = self.address(path, row)?;
                self.wanted.borrow_mut().entry(term).or_default().push((row, address));
                Err(Doubt::Undecided)
            }),
            (Column::Loaded(_), _) => Err(Doubt::Undecided),
        }
    }

    fn address(&self, path: &Path, row: usize) -> Result<Address, Doubt> {
        let bulk = self.lanes.bulk().ok_or(Doubt::Undecided)?;
        path.address(&|term| self.value(term, row), &|generic| bulk.place(generic))
    }

    async fn load(&self, term: usize, wanted: &[(usize, Address)]) -> Result<Vec<(usize, Value)>> {
        let Source::InMemory(layout, _) = self.bulk.sources[term] else { return Ok(Vec::new()) };
        let expression = &self.bulk.formula.terms[term];
        let mut values = Vec::new();
        for space in [Space::Global, Space::Local, Space::Private] {
            let within = wanted.iter().filter(|(_, address)| address.space == space);
            let (rows, offsets): (Vec<_>, Vec<_>) = within.map(|(row, address)| (*row, address.offset)).unzip();
            let numbers = match space {
                _ if rows.is_empty() => continue,
                Space::Local => memory::read_local(self.lanes, &offsets, layout).await?,
                Space::Private => memory::read_private(self.lanes, &rows, &offsets, layout).await,
                _ => self.lanes.memory.read_global(self.lanes, &offsets, layout).await?,
            };
            for ((row, offset), number) in rows.into_iter().zip(offsets).zip(numbers) {
                let value = match number {
                    Some(number) => Ok(number),
                    // Only some ways to a lane's own memory are known, so a failure there says nothing.
                    None if space == Space::Private => Err(Doubt::Undecided),
                    None => {
                        let ask = self.lanes.read(&self.lanes.lanes[row], expression, layout);
                        Err(self.lanes.memory.doubt(self.lanes.wave, Address { space, offset }, ask).await)
                    }
                };
                values.push((row, value));
            }
        }
        Ok(values)
    }
}
