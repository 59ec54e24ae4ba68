//! Recognises lines that have no fixed phrase, by the prefix of the line that announced them.

use super::cue::Cue;
use super::prefix::{MAX_PREFIX_BYTES, split_like};
use crate::families::Family;
use crate::text;

#[derive(Default)]
pub struct Unmarked {
    /// `<ComputeSanitizerOutput>`.
    xml: Section,
    /// The source listing of a wave dump.
    listing: Section,
    /// What compute-sanitizer's `--prefix` prints instead of nine `=`.
    nvidia_prefix: Option<String>,
}

/// Counts, because several ranks can be inside one at once.
#[derive(Default)]
struct Section {
    prefix: String,
    open: usize,
}

impl Section {
    fn enter(&mut self, prefix: String) {
        (self.prefix, self.open) = (prefix, self.open + 1);
    }

    fn leave(&mut self) {
        self.open = self.open.saturating_sub(1);
    }

    fn line<'a>(&self, line: &'a str, family: Family) -> Option<Cue<'a>> {
        if self.open > 0 { behind(&self.prefix, line, family) } else { None }
    }
}

impl Unmarked {
    pub fn learn(&mut self, cue: &Cue<'_>) {
        let prefix = || text::clip(cue.prefix, MAX_PREFIX_BYTES).to_owned();
        match cue.family {
            Family::NvidiaXml if cue.text.starts_with("</ComputeSanitizerOutput") => self.xml.leave(),
            Family::NvidiaXml if cue.text.starts_with("<ComputeSanitizerOutput") => self.xml.enter(prefix()),
            Family::RocmRuntime if cue.text.starts_with("End of disassembly") => self.listing.leave(),
            Family::RocmRuntime if cue.text.starts_with("Disassembly for") => self.listing.enter(prefix()),
            Family::Nvidia if cue.indent.is_some() => self.nvidia_prefix = None,
            Family::Nvidia if self.nvidia(cue.prefix).is_none() => self.nvidia_prefix = Some(prefix()),
            _ => {}
        }
    }

    /// Comes before the search for phrases, because XML quotes them.
    pub fn xml<'a>(&self, line: &'a str) -> Option<Cue<'a>> {
        self.xml.line(line, Family::NvidiaXml).filter(|cue| cue.text.starts_with('<'))
    }

    /// A phrase wins, unless it was found inside a listing's prefix, as the frame `#2` is in `worker #2 |`.
    pub fn or_better<'a>(&self, phrase: Option<Cue<'a>>, line: &'a str) -> Option<Cue<'a>> {
        match (phrase, self.listing.line(line, Family::RocmRuntime)) {
            (Some(phrase), Some(listed)) if phrase.prefix.len() < listed.prefix.len() => Some(listed),
            // compute-sanitizer quotes the runtime's errors.
            (Some(phrase), _) if phrase.family == Family::HostError => self
                .nvidia(line)
                .filter(|cue| text::starts_with_any(cue.text, &["Program hit", "CUDA API"]))
                .or(Some(phrase)),
            (phrase, listed) => phrase.or(listed).or_else(|| self.nvidia(line)),
        }
    }

    fn nvidia<'a>(&self, line: &'a str) -> Option<Cue<'a>> {
        behind(self.nvidia_prefix.as_ref()?, line, Family::Nvidia)
    }
}

fn behind<'a>(model: &str, line: &'a str, family: Family) -> Option<Cue<'a>> {
    let (prefix, text) = split_like(model, line)?;
    Some(Cue { family, prefix, text: text.trim_start(), indent: None })
}
