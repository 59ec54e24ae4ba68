use super::{Dim3, Frame, Role, Stack, WorkItem};
use crate::text;

const MAX_STACKS: usize = 32;
const MAX_NOTES: usize = 16;
const MAX_WORK_ITEMS: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tool {
    RocmAsan,
    RocmRuntime,
    IntelDeviceSanitizer,
    MsSanitizer,
    ComputeSanitizer,
    HostSanitizer,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::RocmAsan => "rocm-asan",
            Self::RocmRuntime => "rocm-runtime",
            Self::IntelDeviceSanitizer => "intel-device-sanitizer",
            Self::MsSanitizer => "mssanitizer",
            Self::ComputeSanitizer => "compute-sanitizer",
            Self::HostSanitizer => "host-sanitizer",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
}

impl Access {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
        }
    }

    /// The first of the words that names a direction. An atomic has none.
    pub(crate) fn among(words: &str) -> Option<Self> {
        let is = |word: &str, name: &str| word.eq_ignore_ascii_case(name);
        match words.split(' ').find(|word| is(word, "read") || is(word, "write") || is(word, "atomic"))? {
            word if is(word, "read") => Some(Self::Read),
            word if is(word, "write") => Some(Self::Write),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// The allocation or variable that the address is in, or nearest to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Region {
    pub base: u64,
    pub size: u64,
    pub variable: Option<String>,
}

impl Region {
    /// Bytes from the base; negative before it. Unlike an address, this usually holds in the next run.
    pub fn offset_of(&self, address: u64) -> i128 {
        i128::from(address) - i128::from(self.base)
    }

    pub(crate) fn new(base: u64, size: u64) -> Self {
        Self { base, size, variable: None }
    }

    /// From `… [0xBEGIN, 0xEND)`.
    pub(crate) fn from_range(line: &str) -> Option<Self> {
        let (begin, end) = text::after(line, "region [")?.split_once(',')?;
        let base = text::hex(begin)?;
        Some(Self::new(base, text::hex(end)?.checked_sub(base)?))
    }

    /// From `… allocation at 0xBASE of size N`.
    pub(crate) fn from_nearest_allocation(line: &str) -> Option<Self> {
        let rest = text::after(line, "allocation at ")?;
        Some(Self::new(text::hex(rest)?, text::byte_count(text::after(rest, "of size ")?)?))
    }
}

/// One fault. Where repeats were merged, the fields are those of the first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// For a crash that no sanitizer printed, its vendor's tool. [`Finding::reporter`] says who printed it.
    pub tool: Tool,
    /// A stable name such as `heap-buffer-overflow` or `data-race`.
    pub kind: String,
    pub severity: Severity,
    /// One line: what happened, to whom, and how far from which allocation.
    pub message: String,
    pub access: Option<Access>,
    pub size: Option<u64>,
    pub address: Option<u64>,
    /// The tool's name for the memory: `__shared__`, `Device USM`, `UB`.
    pub memory: Option<String>,
    pub region: Option<Region>,
    /// ROCm's ASan and compute-sanitizer name no kernel; for them, the outermost device function in the log.
    pub kernel: Option<String>,
    /// As printed. To match a running wave, use the methods of [`WorkItem`].
    pub workgroup: Option<Dim3>,
    pub local_id: Option<Dim3>,
    pub global_id: Option<Dim3>,
    /// The first 128 distinct guilty work-items, those of merged repeats included.
    pub work_items: Vec<WorkItem>,
    pub device: Option<u64>,
    /// From the launcher's line prefix.
    pub rank: Option<u32>,
    /// The first 128 ranks that reported it, in order.
    pub ranks: Vec<u32>,
    /// How many reports this stands for; at least 1.
    pub count: u64,
    /// The first is the faulting access, bad call or leaked allocation, even if it has no frames.
    pub stacks: Vec<Stack>,
    /// The report's other statements, in its own words.
    pub notes: Vec<String>,
    /// An API call that failed only because of an earlier finding. Not worth a breakpoint.
    pub is_echo: bool,
    /// Where it starts in the log, from 1.
    pub log_line: u64,
}

impl Finding {
    /// The innermost frame of the fault that has a file and a line, even in an SDK's header.
    pub fn location(&self) -> Option<&Frame> {
        self.frames().iter().find(|frame| frame.has_location())
    }

    pub fn file(&self) -> Option<&str> {
        self.location()?.file.as_deref()
    }

    pub fn line(&self) -> Option<u32> {
        self.location()?.line
    }

    /// Where to break: the innermost frame of the fault that is the user's. It may have a function and no line.
    pub fn user_frame(&self) -> Option<&Frame> {
        let own = self.stacks.first()?.user_frame();
        own.or_else(|| self.stack(Role::Assertion)?.user_frame())
    }

    /// The frames of the fault, innermost first.
    pub fn frames(&self) -> &[Frame] {
        self.stacks.first().map_or(&[], |stack| &stack.frames)
    }

    pub fn stack(&self, role: Role) -> Option<&Stack> {
        self.stacks.iter().find(|stack| stack.role == role)
    }

    /// Whether the fault's own stack is device code.
    pub fn is_on_device(&self) -> bool {
        self.stacks.first().is_some_and(|stack| stack.on_device)
    }

    /// Bytes from the region's base to the address.
    pub fn offset(&self) -> Option<i128> {
        Some(self.region.as_ref()?.offset_of(self.address?))
    }

    pub(crate) fn new(tool: Tool, kind: impl Into<String>, message: &str) -> Self {
        Self {
            tool,
            kind: kind.into(),
            severity: Severity::Error,
            message: text::clipped(message),
            access: None,
            size: None,
            address: None,
            memory: None,
            region: None,
            kernel: None,
            workgroup: None,
            local_id: None,
            global_id: None,
            work_items: Vec::new(),
            device: None,
            rank: None,
            ranks: Vec::new(),
            count: 1,
            stacks: vec![Stack::new(Role::Access, "access")],
            notes: Vec::new(),
            is_echo: false,
            log_line: 0,
        }
    }

    pub(crate) fn relabel_fault(&mut self, role: Role, label: &str) {
        if let Some(stack) = self.stacks.first_mut() {
            (stack.role, stack.label) = (role, text::clipped(label));
        }
    }

    pub(crate) fn mark_on_device(&mut self) {
        if let Some(stack) = self.stacks.first_mut() {
            stack.on_device = true;
        }
    }

    /// The new stack's index, unless there are too many.
    pub(crate) fn add_stack(&mut self, stack: Stack) -> Option<usize> {
        (self.stacks.len() < MAX_STACKS).then(|| {
            self.stacks.push(stack);
            self.stacks.len() - 1
        })
    }

    pub(crate) fn stack_mut(&mut self, index: Option<usize>) -> Option<&mut Stack> {
        self.stacks.get_mut(index?)
    }

    pub(crate) fn add_note(&mut self, note: &str) {
        if self.notes.len() < MAX_NOTES && !note.is_empty() {
            self.notes.push(text::clipped(note));
        }
    }

    pub(crate) fn add_work_item(&mut self, item: WorkItem) {
        if self.work_items.len() < MAX_WORK_ITEMS {
            self.work_items.push(item);
        }
    }

    pub(crate) fn merge_work_items(&mut self, items: Vec<WorkItem>) {
        for (index, item) in items.into_iter().enumerate() {
            if self.work_items.len() == MAX_WORK_ITEMS {
                return;
            }
            // A repeat mostly lists the same work-items in the same order, so the search starts there.
            let (head, tail) = self.work_items.split_at(index.min(self.work_items.len()));
            if !tail.iter().chain(head).any(|known| known.is_same_as(&item)) {
                self.work_items.push(item);
            }
        }
    }
}
