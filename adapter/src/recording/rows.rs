//! A recorded stop's scopes and watches. Nothing here asks the debugger.

use super::{Call, Moment, Past};
use crate::Result;
use crate::lanes::{Cell, Entry, LaneValues, Remark};
use crate::model::expression::Node as Syntax;
use crate::model::{Expr, Frame, Lane, LaneState, Part, Role, Unavailable, Value, counted};
use crate::view::{Node, Row, Scope, ScopeKind, Viewer, lane_row};
use async_trait::async_trait;
use std::ops::Range;
use std::rc::Rc;

pub const NOT_RECORDED: &str = "not recorded";
/// The one member of a `std::array`, in libstdc++ and in libc++.
const ARRAY_MEMBERS: [&str; 2] = ["_M_elems", "__elems_"];

/// A row's value in a lane, with all of it that was read.
pub fn cell(row: &Row, lane: u32) -> Option<&Value> {
    match (&row.lanes, &row.remark) {
        (Some(lanes), _) => lanes.entry(lane)?.compared(),
        (None, Some(Remark::OneLane { lane: read, .. })) if *read != lane => None,
        (None, _) => row.cell.as_ref()?.value(),
    }
}

fn not_recorded(name: &str) -> Row {
    Row::new(name, format!("<{NOT_RECORDED}>"))
}

/// A row as it is with the focus on a lane.
fn in_lane(row: &Row, lane: u32) -> Row {
    let mut shown = match (&row.lanes, &row.remark) {
        (Some(lanes), _) => {
            let own = lanes.entry(lane).map_or(&Cell::NotInScope, |entry| &entry.cell);
            Row { value: own.to_string(), remark: lanes.remark(lane), ..row.clone() }
        }
        (None, Some(Remark::OneLane { lane: read, .. })) if *read != lane => return not_recorded(&row.name),
        (None, _) => row.clone(),
    };
    if cell(row, lane).is_some_and(|value| !value.parts().is_empty()) {
        shown.children = Some(Rc::new(Parts { whole: row.clone(), lane }));
    } else if let Some(lanes) = &row.lanes {
        shown.children = Some(Rc::new(Listed(lanes.0.iter().map(lane_row).collect())));
    }
    shown
}

/// A row for what `select` finds in each lane that `whole` was read in.
fn derived<'a>(whole: &Row, name: String, lane: u32, select: impl Fn(u32) -> Option<&'a Value>) -> Row {
    let unknown = || Cell::Unreadable(Unavailable { is_placeholder: true, ..Unavailable::other(NOT_RECORDED) });
    let cell = |lane| select(lane).map_or_else(unknown, |value| Cell::of(Some(value.clone().into_reading())));
    let entry = |entry: &Entry| {
        Entry::new(&entry.lane, None, if entry.cell.is_absent() { entry.cell.clone() } else { cell(entry.lane.index) })
    };
    let row = Row {
        lanes: whole.lanes.as_ref().map(|lanes| LaneValues(lanes.0.iter().map(entry).collect()).into()),
        cell: Some(cell(lane)),
        remark: whole.remark.clone().filter(|remark| matches!(remark, Remark::OneLane { .. })),
        ..Row::new(name, cell(lane).to_string())
    };
    in_lane(&row, lane)
}

fn nth_part(value: &Value, mut index: usize) -> Option<&Part> {
    value.parts().iter().find(|part| index.checked_sub(part.repeats).map(|rest| index = rest).is_none())
}

fn member<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    let own = value.parts().iter().find(|part| matches!(&part.role, Role::Member(own) if own == name));
    let mut inherited = value.parts().iter().filter(|part| matches!(part.role, Role::Base(_) | Role::Anonymous));
    own.map(|part| &part.value).or_else(|| inherited.find_map(|part| member(&part.value, name)))
}

impl Call {
    /// The value in a lane of a local, or of a member or an element of one.
    pub fn value(&self, expression: &Expr, lane: u32) -> Option<&Value> {
        match expression.ungrouped().parts() {
            (Syntax::Name(name), _) => cell(self.local(name)?, lane),
            (Syntax::Member { name, is_indirect: false }, [whole]) => member(self.value(whole, lane)?, name),
            (Syntax::Index, [array, index]) => {
                let index = match &index.node {
                    Syntax::Literal(number) => number.parse().ok().filter(|at| *at == 0 || !number.starts_with('0'))?,
                    _ => usize::try_from(self.value(index, lane)?.number()?.integer()?).ok()?,
                };
                let array = self.value(array, lane)?;
                let array = ARRAY_MEMBERS.iter().find_map(|name| member(array, name)).unwrap_or(array);
                nth_part(array, index).filter(|part| part.role == Role::Element).map(|part| &part.value)
            }
            _ => None,
        }
    }
}

impl Past {
    pub fn stack(&self) -> &[Frame] {
        self.moment.stack(self.lane).unwrap_or_default()
    }

    /// `3 steps back`.
    pub fn distance(&self) -> String {
        format!("{} back", counted(self.steps_back, "step"))
    }

    /// The rows of one of a frame's scopes.
    pub fn scope(&self, scope: &Scope, index: usize) -> Rc<dyn Node> {
        Rc::new(Listed(match scope.kind {
            ScopeKind::Locals => locals(&self.moment, self.lane, index),
            ScopeKind::Lanes => self.lanes(index),
            _ => vec![not_recorded(&scope.name.to_lowercase())],
        }))
    }

    pub fn lanes(&self, index: usize) -> Vec<Row> {
        let row = |(lane, stack): &(Lane, Rc<[Frame]>)| {
            let state = match lane.state {
                LaneState::Active => format!("active at {}", stack[0].location),
                LaneState::Divergent => format!("divergent at {}", stack[0].location),
                LaneState::Inactive => "inactive".into(),
            };
            let state = if lane.index == self.lane { format!("{state}, focused") } else { state };
            let index = crate::model::frame::same_call(self.stack(), index, stack);
            let locals = |index| Rc::new(LaneLocals { moment: self.moment.clone(), lane: lane.index, index }) as _;
            Row { children: index.map(locals), ..Row::new(format!("lane {}", lane.index), state) }
        };
        self.moment.lanes.iter().map(row).collect()
    }

    pub fn evaluate(&self, index: usize, text: &str) -> Result<Row> {
        let (text, expression) = (text.trim(), Expr::c(text));
        let found = self.moment.call(self.lane, index).and_then(|call| {
            if let Some(row) = call.local(text).or(call.watched(text)) {
                return Some(in_lane(row, self.lane));
            }
            call.value(&expression, self.lane)?;
            let rows: Vec<_> = expression.variables().iter().filter_map(|name| call.local(name)).collect();
            let widest = rows.iter().max_by_key(|row| row.lanes.is_some())?;
            Some(derived(widest, text.into(), self.lane, |lane| call.value(&expression, lane)))
        });
        found.ok_or_else(|| error!("`{text}` was {NOT_RECORDED} at this stop. Continue returns to the present."))
    }

    /// A value, and a row for each lane.
    pub fn in_each_lane(&self, index: usize, text: &str) -> Result<(Row, Vec<Row>)> {
        let row = self.evaluate(index, text)?;
        let lanes = row.lanes.iter().flat_map(|values| &values.0).map(lane_row).collect();
        Ok((row, lanes))
    }
}

fn locals(moment: &Moment, lane: u32, index: usize) -> Vec<Row> {
    match moment.call(lane, index).and_then(|call| call.locals.as_ref()) {
        Some(rows) => rows.iter().map(|row| in_lane(row, lane)).collect(),
        None => vec![not_recorded("locals")],
    }
}

struct Listed(Vec<Row>);

#[async_trait(?Send)]
impl Node for Listed {
    async fn rows(&self, _: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        Ok(self.0.clone())
    }
}

struct LaneLocals {
    moment: Rc<Moment>,
    lane: u32,
    index: usize,
}

#[async_trait(?Send)]
impl Node for LaneLocals {
    async fn rows(&self, _: Viewer<'_>, _: Range<usize>) -> Result<Vec<Row>> {
        let own = |row: Row| {
            let Some(entry) = row.lanes.as_ref().and_then(|lanes| lanes.entry(self.lane)) else { return row };
            let remark = entry.may_be_stale().then_some(Remark::Stale);
            let alone = Row { cell: Some(entry.cell.clone()), remark, lanes: None, children: None, ..row.clone() };
            in_lane(&Row { expression: None, ..alone }, self.lane)
        };
        Ok(locals(&self.moment, self.lane, self.index).into_iter().map(own).collect())
    }
}

/// The members or elements of a value.
struct Parts {
    whole: Row,
    lane: u32,
}

#[async_trait(?Send)]
impl Node for Parts {
    fn length(&self) -> Option<usize> {
        let array = cell(&self.whole, self.lane).filter(|value| !value.is_cut)?;
        (array.parts().first()?.role == Role::Element).then(|| array.each_part().count())
    }

    async fn rows(&self, _: Viewer<'_>, page: Range<usize>) -> Result<Vec<Row>> {
        let Some(value) = cell(&self.whole, self.lane) else { return Ok(Vec::new()) };
        let page = if self.length().is_some() { page } else { 0..usize::MAX };
        let row = |(index, part): (usize, &Part)| {
            let name = match &part.role {
                Role::Member(name) => name.clone(),
                Role::Base(name) => format!("<{name}>"),
                Role::Anonymous => "<anonymous>".into(),
                Role::Element => format!("[{index}]"),
            };
            derived(&self.whole, name, self.lane, |lane| Some(&nth_part(cell(&self.whole, lane)?, index)?.value))
        };
        let rest = value.text.ends_with("...}").then(|| not_recorded("[more]"));
        Ok(value.each_part().enumerate().take(page.end).skip(page.start).map(row).chain(rest).collect())
    }
}
