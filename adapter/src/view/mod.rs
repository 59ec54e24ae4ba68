//! What the user sees at a stop: scopes and watches, as a tree of rows. Knows neither DAP nor MI.

mod aggregates;
mod declaration_order;
mod dispatch;
mod fortran_arrays;
mod lane_list;
mod local_memory;
pub mod logpoint;
mod machine;
mod paging;
pub mod panels;
mod raw_memory;
mod registers;
mod scopes;
mod shaped;
mod values;
pub mod watch;

pub use machine::code_around;
pub use paging::{children, find};
pub use raw_memory::read_numbers;
pub use scopes::{Scope, ScopeKind, scope, scopes};
pub use values::lane_row;

use crate::Result;
use crate::lanes::{self, Cell, LaneValues, Remark};
use crate::model::{Address, FrameContext, Lack, Radix, Variable};
use crate::stop::Stop;
use async_trait::async_trait;
use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub struct Viewer<'a> {
    pub stop: &'a Stop,
    pub radix: Radix,
    /// The editor shows only one level, so groups are dissolved.
    pub is_flat: bool,
}

/// What a row is, for a front that has little room and must choose or merge rows.
#[derive(Clone, Default, PartialEq)]
pub enum RowKind {
    #[default]
    Other,
    /// One lane's part of a value.
    LaneValue { lane: u32, has_value: bool },
    /// A row of the Lanes scope. `state` is its text without the coordinates, in which every lane differs.
    LaneState { lane: u32, state: String },
    /// A register that does not tell lanes apart, as a mask or one with a summary does.
    UniformRegister,
}

#[derive(Clone, Default)]
pub struct Row {
    pub kind: RowKind,
    pub name: String,
    /// In the focused lane.
    pub value: String,
    /// The same, as it was read.
    pub cell: Option<Cell>,
    /// Why it has no value there.
    pub lack: Option<Lack>,
    /// How the other lanes compare. On a wave it is absent only if all were read, and agree.
    pub remark: Option<Remark>,
    /// The value in each lane, if it was read there.
    pub lanes: Option<Rc<LaneValues>>,
    pub type_name: Option<String>,
    /// A watch that shows the same.
    pub expression: Option<String>,
    /// The memory that it points to or lies in, and the lane that sees it there.
    pub memory: Option<(Address, FrameContext)>,
    pub children: Option<Rc<dyn Node>>,
    /// What setting this row assigns to.
    pub storage: Option<(FrameContext, Variable)>,
}

impl Row {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: value.into(), ..Self::default() }
    }

    fn expanding_to(self, children: impl Node + 'static) -> Self {
        Self { children: Some(Rc::new(children)), ..self }
    }

    /// Editors offer the whole text for editing, so a summary that was left in place is ignored.
    pub async fn assign(&self, stop: &Stop, typed: &str) -> Result<()> {
        let (context, variable) = self.storage.as_ref().ok_or_else(|| error!("`{}` cannot be set", self.name))?;
        lanes::assign(stop, *context, variable, typed.strip_suffix(&self.suffix()).unwrap_or(typed)).await
    }

    /// The value, and the remark if there is one.
    pub fn text(&self) -> String {
        self.value.clone() + &self.suffix()
    }

    fn suffix(&self) -> String {
        self.remark.as_ref().map(|remark| format!(" ({remark})")).unwrap_or_default()
    }
}

/// Something that expands. It holds how to read its rows, never their values, so it stays right after a write.
#[async_trait(?Send)]
pub trait Node {
    /// The number of rows, if they are elements that can be read a page at a time.
    fn length(&self) -> Option<usize> {
        None
    }

    /// The index of an element, as its language writes it.
    fn label(&self, position: usize) -> String {
        position.to_string()
    }

    /// The position of the element whose row has this name.
    fn position(&self, name: &str) -> Option<usize> {
        name.trim_matches(['[', ']']).parse().ok()
    }

    /// `page` is within [`length`](Self::length). Other nodes ignore it.
    async fn rows(&self, viewer: Viewer<'_>, page: Range<usize>) -> Result<Vec<Row>>;
}
