//! A failed device `assert`. The tool reports only `__assertfail`; the line is in the kernel's own message.

use crate::text::{self, after};
use crate::{Dim3, Finding, Frame, Role, Stack, Tool};

const MAX_MESSAGES: usize = 256;

#[derive(Default)]
pub struct Assertions {
    messages: Vec<Message>,
}

struct Message {
    block: Dim3,
    thread: Dim3,
    frame: Frame,
    condition: String,
}

impl Assertions {
    pub fn remember(&mut self, text: &str) {
        if self.messages.len() < MAX_MESSAGES {
            self.messages.extend(parse(text));
        }
    }

    pub fn attach(&self, findings: &mut [Finding]) {
        let is_assert = |finding: &Finding| finding.tool == Tool::ComputeSanitizer && finding.kind.contains("assert");
        for finding in findings.iter_mut().filter(|finding| is_assert(finding)) {
            let culprit = (finding.workgroup, finding.local_id);
            if let Some(message) = self.messages.iter().find(|it| (Some(it.block), Some(it.thread)) == culprit) {
                let frames = vec![message.frame.clone()];
                finding.add_stack(Stack { frames, ..Stack::of_device(Role::Assertion, "failed assertion") });
                finding.message = format!("{}: {}", finding.message, message.condition);
                finding.kernel = finding.kernel.take().or_else(|| message.frame.function.clone());
            }
        }
    }
}

/// ``FILE:LINE: FUNC: block: [X,Y,Z], thread: [X,Y,Z] Assertion `CONDITION` failed.``
fn parse(text: &str) -> Option<Message> {
    let (place, rest) = text::split(text, ": block: [")?;
    let (location, function) = text::split(place, ": ")?;
    let coordinates = |text: &str| text::triple(&format!("({})", text::before(text, "]")));
    Some(Message {
        block: coordinates(rest)?,
        thread: coordinates(after(rest, "thread: [")?)?,
        frame: Frame { function: text::known(function), ..Frame::at(location)? },
        condition: text::clipped(after(rest, "Assertion ")?.trim_end_matches('.')),
    })
}
