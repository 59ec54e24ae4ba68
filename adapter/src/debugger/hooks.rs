//! Watching what the host does: the arguments of a call, and the libraries that are loaded.

use super::{Debugger, FailedCall, RawStop, stack};
use crate::Result;
use crate::mi::{Command, Pace};
use crate::model::{Address, Expr, FrameContext};
use mi_parser::Fields;
use regex::Regex;
use std::sync::LazyLock;

/// On x86-64 and on Arm. A release build of a library has no names for its arguments.
const ARGUMENT_REGISTERS: [[&str; 6]; 2] =
    [["$rdi", "$rsi", "$rdx", "$rcx", "$r8", "$r9"], ["$x0", "$x1", "$x2", "$x3", "$x4", "$x5"]];
const PAGE: u64 = 4096;
const MAX_CHUNK: u64 = 64 * PAGE;
/// Deeper than a function that copies its arguments goes, and well inside the stack of a thread that runs a compiler.
const UNUSED_STACK: u64 = 32 << 10;
/// The symbol of a Fortran program unit: gfortran's and ifx's, then flang's.
const FORTRAN_MAINS: [&str; 2] = ["MAIN__", "_QQmain"];

/// How many frames up from a failure the call that the program made is looked for.
const MAX_RUNTIME_DEPTH: u32 = 8;

static API_FUNCTION: LazyLock<Regex> = regex!(r"^(?:hip::)?(hip[A-Z][[:alnum:]]*)(?:$|[(<])");

/// Something that the host does, which the adapter can stop at for its own ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostEvent {
    /// A call of the function of exactly this name, whenever that is loaded.
    Call(&'static str),
    /// A call of a function of this name in any namespace.
    CallInAnyScope(&'static str),
    LibraryLoad,
    /// A call of HIP that is about to return an error.
    FailedCall,
}

impl HostEvent {
    /// A condition for [`Self::FailedCall`]. Programs poll with calls that return 600, `hipErrorNotReady`.
    pub const IS_REAL_FAILURE: &str = "$_hiperr != 600";

    pub(super) fn insertion(self) -> Command {
        match self {
            Self::Call(name) => Command::new("-break-insert -f --qualified --function").arg(name),
            Self::CallInAnyScope(name) => Command::new("-break-insert -f --function").arg(name),
            Self::LibraryLoad => Command::new("-catch-load ."),
            Self::FailedCall => Command::new("-catch-hiperr"),
        }
    }
}

/// A host thread at the start of a function.
pub struct HostCall<'a> {
    debugger: &'a Debugger,
    context: FrameContext,
    registers: [&'static str; 6],
    pub arguments: [u64; 6],
}

impl RawStop {
    pub fn address(&self) -> Option<u64> {
        self.fields.fields("frame").map(|frame| stack::frame(frame).pc)
    }

    pub fn loaded_libraries(&self) -> Vec<String> {
        self.fields.strings("added").map(str::to_owned).collect()
    }
}

impl Debugger {
    /// The function in which the user's program begins. A Fortran compiler writes a `main` of its own, which calls it.
    pub async fn main_function(&self) -> &'static str {
        let lookups = FORTRAN_MAINS.map(|name| Command::console(&format!("info address {name}")));
        let found = self.mi.send_all(lookups).await.iter().position(Result::is_ok);
        found.map_or("main", |at| FORTRAN_MAINS[at])
    }

    /// At [`HostEvent::FailedCall`].
    pub async fn failed_call_at(&self, stop: &RawStop, context: FrameContext) -> FailedCall {
        let frames = self.frames(context, 1..MAX_RUNTIME_DEPTH).await.unwrap_or_default();
        let names = frames.iter().map(|frame| frame.location.function_name());
        let function = names.filter_map(|name| Some(API_FUNCTION.captures(name)?.get(1)?.as_str())).next();
        let error = stop.fields.str("hiperr-name").unwrap_or("an error");
        let meaning = stop.fields.str("hiperr-text");
        let summary = format!("{} returned {error}", function.unwrap_or("A HIP call"));
        FailedCall {
            warning: format!("{summary}{}.\n", meaning.map_or(String::new(), |meaning| format!(": {meaning}"))),
            is_launch: summary.contains("Launch"),
            is_routine: error.ends_with("NotReady") || error.ends_with("AlreadyEnabled"),
            summary,
        }
    }

    pub async fn call_at(&self, context: FrameContext) -> Result<HostCall<'_>> {
        for registers in ARGUMENT_REGISTERS {
            let readings = self.evaluate(context, &registers.map(Expr::from), Default::default()).await?;
            let numbers: Vec<_> =
                readings.iter().flatten().filter_map(|value| Some(value.number()?.integer()? as u64)).collect();
            if let Ok(arguments) = <[u64; 6]>::try_from(numbers) {
                return Ok(HostCall { debugger: self, context, registers, arguments });
            }
        }
        fail!("The arguments of a call cannot be read on this processor")
    }

    /// Each file with code, and its sources as the debugger knows them.
    pub async fn sources_by_module(&self) -> Result<Vec<(String, Vec<String>)>> {
        let command = Command::new("-file-list-exec-source-files --group-by-objfile").at_pace(Pace::Laborious);
        let module = |row: &Fields| {
            let sources = row.rows("sources").filter_map(|source| source.str("fullname")).map(str::to_owned);
            Some((row.str("filename")?.to_owned(), sources.collect()))
        };
        Ok(self.mi.send(command).await?.fields.rows("files").filter_map(module).collect())
    }

    /// Whether the program would start with this variable.
    pub async fn has_variable(&self, name: &str) -> Result<bool> {
        let shown = self.mi.send(Command::console(&format!("show environment {name}"))).await?.console;
        Ok(shown.starts_with(&format!("{name} =")))
    }
}

impl HostCall<'_> {
    /// A condition for later calls of the same function.
    pub fn argument_differs(&self, argument: usize, value: u64) -> String {
        format!("{} != {value:#x}", self.registers[argument])
    }

    pub async fn bytes(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        self.debugger.read_bytes(self.context, &format!("{address:#x}"), length).await
    }

    pub async fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.debugger.write_bytes(self.context, Address::global(address), |at| at.to_string(), bytes).await
    }

    /// A C string. A null pointer gives an empty one.
    pub async fn string(&self, address: u64, limit: usize) -> Result<Vec<u8>> {
        if address == 0 {
            return Ok(Vec::new());
        }
        let (mut text, mut chunk) = (Vec::new(), PAGE - address % PAGE);
        loop {
            let bytes = self.bytes(address.saturating_add(text.len() as u64), chunk as usize).await?;
            text.extend(bytes.iter().take_while(|byte| **byte != 0));
            if bytes.contains(&0) {
                return Ok(text);
            }
            if bytes.is_empty() || text.len() > limit {
                fail!("The string at {address:#x} has no end");
            }
            chunk = (chunk * 2).next_multiple_of(PAGE).min(MAX_CHUNK);
        }
    }

    /// An array of pointers, whose length is an `int` argument.
    pub async fn pointers(&self, address: u64, count: u64, limit: usize) -> Result<Vec<u64>> {
        let count = usize::try_from(count as i32).unwrap_or(0).min(limit);
        let bytes = if count == 0 { Vec::new() } else { self.bytes(address, count * size_of::<u64>()).await? };
        Ok(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }

    /// Passes another string to a function that copies it at once. Nothing is called in the program to make room.
    pub async fn replace_string(&self, argument: usize, text: &str) -> Result<()> {
        let top = self.debugger.read_number(self.context, "(unsigned long)$sp").await?;
        let address = top.saturating_sub(UNUSED_STACK + text.len() as u64);
        self.write(address, &[text.as_bytes(), &[0]].concat()).await?;
        self.debugger.store(self.context, &self.registers[argument].into(), Expr::hex(address)).await
    }
}
