//! What a kernel's code tells of itself where there is no debug information.

use super::Stop;
use crate::Result;
use crate::debugger::dialect::MachineCode;
use crate::model::frame::{show_fault, with_inlined_calls};
use crate::model::{Argument, Fault, Frame, Location, ThreadKey, WaveKey};
use std::rc::Rc;

impl Stop {
    pub fn machine_code(&self) -> Option<&dyn MachineCode> {
        self.debugger.gpu().ok()?.machine_code()
    }

    pub async fn kernel_arguments(&self, key: WaveKey) -> Result<Rc<[Argument]>> {
        let read = async {
            let (wave, thread) = (self.wave(key).await?, ThreadKey::Wave(key));
            let stack = self.stack(thread, wave.known_lane).await?;
            Ok(match self.machine_code().zip(stack.last()) {
                Some((code, kernel)) => code.arguments(&self.debugger, &wave, kernel.pc).await.into(),
                None => Rc::default(),
            })
        };
        self.arguments.get(key, read).await
    }

    /// A lane's stack at its fault, if it has one, and with the inlined calls that only the line table knows.
    pub(super) async fn with_inlined_calls(&self, mut frames: Vec<Frame>, fault: Option<&Fault>) -> Vec<Frame> {
        let site = fault.and_then(|fault| fault.site.as_ref());
        let exact = [frames.first().map(|frame| frame.pc), site.map(|site| site.pc)];
        if let Some(mut fault) = fault.cloned() {
            if let Some(site) = &mut fault.site
                && let Some(real) = self.inlined_calls(site.pc).await.last()
            {
                site.location = real.clone();
            }
            frames = show_fault(frames, &fault);
        }
        let mut all = Vec::new();
        for alike in frames.chunk_by(|a, b| a.pc == b.pc) {
            // A caller's pc is that of the instruction after the call.
            let is_caller = !exact.contains(&Some(alike[0].pc));
            let calls = match alike[0].location.has_source() {
                true => self.inlined_calls(alike[0].pc.saturating_sub(is_caller.into())).await,
                false => Rc::default(),
            };
            all.extend(with_inlined_calls(alike, &calls));
        }
        all
    }

    async fn inlined_calls(&self, pc: u64) -> Rc<[Location]> {
        let Some(code) = self.machine_code() else { return Rc::default() };
        let read = async { Ok(code.inlined_calls(&self.debugger, pc).await.into()) };
        self.inlined_calls.get(pc, read).await.unwrap_or_default()
    }
}
