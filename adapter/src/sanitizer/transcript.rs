//! Listens to a program's output for sanitizers' reports, and for the symptoms of a lost one.

use gpusan_reports::{Finding, Parser, advice_for_output};
use std::cell::RefCell;
use std::collections::HashSet;

/// No symptom is on a longer line.
const MAX_LINE: usize = 1 << 16;

pub struct Transcript {
    /// Absent for a program that has no sanitizer.
    parser: Option<RefCell<Parser>>,
    unfinished_line: RefCell<String>,
    advised: RefCell<HashSet<String>>,
}

impl Transcript {
    pub fn new(expects_reports: bool) -> Self {
        Self {
            parser: expects_reports.then(RefCell::default),
            unfinished_line: RefCell::default(),
            advised: RefCell::default(),
        }
    }

    /// Returns the advice that has not been given before.
    pub fn hear(&self, output: &str) -> Vec<String> {
        self.parser.iter().for_each(|parser| parser.borrow_mut().feed(output.as_bytes()));
        let mut lines = self.unfinished_line.take() + output;
        let rest = lines.split_off(lines.rfind('\n').map_or(0, |end| end + 1));
        if rest.len() < MAX_LINE {
            self.unfinished_line.replace(rest);
        }
        advice_for_output(&lines)
            .into_iter()
            .filter(|advice| self.advised.borrow_mut().insert(advice.clone()))
            .collect()
    }

    /// Those that were printed since the last call.
    pub fn take_findings(&self) -> Vec<Finding> {
        self.parser.as_ref().map(|parser| parser.take().finish().findings).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::Transcript;

    #[test]
    fn a_symptom_is_advised_on_once_even_if_it_comes_in_pieces() {
        let transcript = Transcript::new(false);
        assert!(transcript.hear("Hostcall: no handler fou").is_empty());
        assert!(transcript.hear("nd for service ID 4\n")[0].contains("LD_LIBRARY_PATH"));
        assert!(transcript.hear("Hostcall: no handler found for service ID 4\n").is_empty());
    }
}
