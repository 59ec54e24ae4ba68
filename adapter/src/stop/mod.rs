//! One stop of the program. It reads lazily, and remembers until the program resumes.

mod kernel;
mod lines;
mod local_memory;
mod memo;
mod stacks;
mod thread_list;

pub use local_memory::LocalVariable;
pub use memo::Memo;
pub use stacks::FrameRef;
pub use thread_list::ThreadList;

use crate::Result;
use crate::debugger::Debugger;
use crate::model::BreakpointId;
use crate::model::{
    Argument, Dispatch, Expr, FrameContext, Lane, LaneState, Location, Register, StopInfo, StopReason, ThreadKey, Type,
    Variable, Wave, WaveKey, lane_set,
};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use tokio_util::sync::CancellationToken;

/// What a stop has to tell the user.
pub enum Notice {
    Advice(String),
    /// More waves are resident than the thread list holds.
    WavesUnlisted {
        resident: usize,
        listed: usize,
    },
}

pub type Listener = Rc<dyn Fn(Notice)>;

pub struct Stop {
    pub debugger: Rc<Debugger>,
    pub info: StopInfo,
    /// The user's breakpoint that caused it.
    pub breakpoint: Option<BreakpointId>,
    /// Cancelled when the program resumes or ends.
    pub over: CancellationToken,
    thread_list: Rc<RefCell<ThreadList>>,
    listener: Listener,
    edition: Cell<u32>,
    focus: Cell<ThreadKey>,
    focused_lanes: RefCell<HashMap<WaveKey, u32>>,
    /// Waves that the user has named at this stop.
    pinned: RefCell<Vec<Wave>>,
    listed: Memo<(), ()>,
    resident_waves: Memo<(), Rc<[Wave]>>,
    all_waves: Memo<(), Rc<[Wave]>>,
    lanes: Memo<WaveKey, Rc<[Lane]>>,
    dispatches: Memo<Option<u64>, Option<Dispatch>>,
    stacks: Memo<(ThreadKey, u32), stacks::Stack>,
    locals: Memo<FrameContext, Rc<[Variable]>>,
    definitions: Memo<(FrameContext, Expr), Option<Rc<Type>>>,
    workgroup_names: Memo<(FrameContext, String), Option<(LocalVariable, Expr)>>,
    registers: Memo<WaveKey, Rc<[Register]>>,
    local_variables: Memo<(WaveKey, u32, bool), Rc<[LocalVariable]>>,
    arguments: Memo<WaveKey, Rc<[Argument]>>,
    inlined_calls: Memo<u64, Rc<[Location]>>,
}

impl Stop {
    pub fn new(
        debugger: Rc<Debugger>,
        thread_list: Rc<RefCell<ThreadList>>,
        listener: Listener,
        info: StopInfo,
    ) -> Self {
        Self {
            focus: Cell::new(info.thread),
            debugger,
            info,
            breakpoint: None,
            over: CancellationToken::new(),
            thread_list,
            listener,
            edition: Cell::default(),
            focused_lanes: RefCell::default(),
            pinned: RefCell::default(),
            listed: Memo::default(),
            resident_waves: Memo::default(),
            all_waves: Memo::default(),
            lanes: Memo::default(),
            dispatches: Memo::default(),
            stacks: Memo::default(),
            locals: Memo::default(),
            definitions: Memo::default(),
            workgroup_names: Memo::default(),
            registers: Memo::default(),
            local_variables: Memo::default(),
            arguments: Memo::default(),
            inlined_calls: Memo::default(),
        }
    }

    pub fn focus(&self) -> ThreadKey {
        self.focus.get()
    }

    /// Makes it another thread's stop, before anyone has seen it.
    pub fn set_stopping_thread(&mut self, info: StopInfo) {
        self.focus.set(info.thread);
        self.pinned.take();
        self.info = info;
    }

    /// Lists a wave for the rest of this stop.
    pub fn pin_wave(&self, wave: &Wave) {
        if !self.pinned.borrow().iter().any(|known| known.key == wave.key) {
            self.pinned.borrow_mut().push(wave.clone());
        }
    }

    /// Gives up on a read as soon as the program leaves this stop.
    pub async fn while_current<T>(&self, read: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            // A read that is polled once more can send the debugger its next commands.
            biased;
            () = self.over.cancelled() => Err(crate::Error::Cancelled),
            result = read => if self.over.is_cancelled() { Err(crate::Error::Cancelled) } else { result },
        }
    }

    /// Tells the user something, unless this target has before.
    pub fn advise_once(&self, advice: &str) {
        if self.thread_list.borrow_mut().advice_given.insert(advice.to_owned()) {
            (self.listener)(Notice::Advice(advice.to_owned()));
        }
    }

    pub fn focus_host(&self, number: u32) {
        self.focus.set(ThreadKey::Host(number));
    }

    /// Focuses a wave, which is listed from then on, and one of its lanes unless it keeps the one it had.
    pub async fn focus_wave(&self, wave: &Wave, lane: Option<u32>) -> Result<()> {
        self.pin_wave(wave);
        if let Some(lane) = lane {
            let present: Vec<_> = self.lanes(wave.key).await?.iter().map(|lane| lane.index).collect();
            if !present.contains(&lane) {
                fail!("There is no lane {lane} in {}: it has {}", self.name(wave), lane_set::describe(&present));
            }
            self.focused_lanes.borrow_mut().insert(wave.key, lane);
        }
        self.focus.set(ThreadKey::Wave(wave.key));
        Ok(())
    }

    /// Whether the user has gone to another thread or lane than the one that stopped.
    pub async fn has_focus_moved(&self) -> bool {
        self.focus() != self.info.thread || self.focused_lane(self.focus()).await != self.first_lane(self.focus()).await
    }

    pub async fn focused_lane(&self, thread: ThreadKey) -> Result<u32> {
        let chosen = thread.wave().and_then(|key| self.focused_lanes.borrow().get(&key).copied());
        match chosen {
            Some(lane) => Ok(lane),
            None => self.first_lane(thread).await,
        }
    }

    /// The focus until the user moves it: the lane that hit or is known to have faulted, else the first active one.
    pub async fn first_lane(&self, thread: ThreadKey) -> Result<u32> {
        let ThreadKey::Wave(key) = thread else { return Ok(0) };
        let at_stop = match &self.info.reason {
            _ if thread != self.info.thread => None,
            StopReason::Fault(fault) => fault.lane_to_focus(),
            StopReason::Pause => None,
            StopReason::Breakpoint { .. } | StopReason::Step | StopReason::Entry | StopReason::Goto => {
                Some(self.info.lane)
            }
        };
        if let Some(lane) = at_stop {
            return Ok(lane);
        }
        let lanes = self.lanes(key).await?;
        Ok(lanes.iter().find(|lane| lane.state == LaneState::Active).or(lanes.first()).map_or(0, |lane| lane.index))
    }

    pub async fn focus_context(&self) -> Result<FrameContext> {
        Ok(FrameContext::innermost(self.focus(), self.focused_lane(self.focus()).await?))
    }

    /// The lanes that have a work-item.
    pub async fn lanes(&self, key: WaveKey) -> Result<Rc<[Lane]>> {
        let read = async { self.debugger.gpu()?.lanes(&self.debugger, &self.wave(key).await?).await };
        self.lanes.get(key, async { read.await.map(Rc::from) }).await
    }

    pub async fn active_lanes(&self, key: WaveKey) -> Result<Vec<u32>> {
        Ok(self
            .lanes(key)
            .await?
            .iter()
            .filter(|lane| lane.state == LaneState::Active)
            .map(|lane| lane.index)
            .collect())
    }

    pub async fn dispatch(&self, key: WaveKey) -> Result<Option<Dispatch>> {
        self.dispatch_of(&self.wave(key).await?).await
    }

    pub async fn dispatch_of(&self, wave: &Wave) -> Result<Option<Dispatch>> {
        self.dispatches.get(wave.dispatch, async { self.debugger.gpu()?.dispatch(&self.debugger, wave).await }).await
    }

    /// An expression's type with no typedef.
    pub async fn definition(&self, context: FrameContext, expression: &Expr) -> Option<Rc<Type>> {
        let ask = async { Ok(self.debugger.definition(context, expression).await.ok()) };
        self.definitions.get((context, expression.clone()), ask).await.ok()?
    }

    /// As the debugger lists them. `lanes::locals` checks them.
    pub async fn locals(&self, context: FrameContext) -> Result<Rc<[Variable]>> {
        let read = async { self.debugger.follow_references(context, self.debugger.locals(context).await?).await };
        self.locals.get(context, async { read.await.map(Rc::from) }).await
    }

    /// Has the debugger list the stack and the locals while the editor is still taking in the stop.
    pub fn read_ahead(self: &Rc<Self>) {
        let (stop, context) = (self.clone(), self.info.context());
        tokio::task::spawn_local(async move {
            tokio::join!(stop.stack(context.thread, context.lane), stop.locals(context))
        });
    }

    pub async fn registers(&self, key: WaveKey) -> Result<Rc<[Register]>> {
        let read = async {
            self.debugger.gpu()?.registers(&self.debugger, &self.wave(key).await?, &self.lanes(key).await?).await
        };
        self.registers.get(key, async { read.await.map(Rc::from) }).await
    }

    /// Call after the fault's site has changed.
    pub fn forget_stacks(&self) {
        self.stacks.clear();
    }

    /// Changes whenever the values are forgotten, for those who keep some of their own.
    pub fn edition(&self) -> u32 {
        self.edition.get()
    }

    /// Call after anything that may have changed the program's state.
    pub fn forget_values(&self) {
        self.edition.set(self.edition.get() + 1);
        self.debugger.forget_snapshot();
        self.lanes.clear();
        self.stacks.clear();
        self.locals.clear();
        self.definitions.clear();
        self.workgroup_names.clear();
        self.registers.clear();
        self.local_variables.clear();
    }
}
