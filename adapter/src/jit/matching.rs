//! Which lines of a compiled text are which lines of a file. Only the content counts.

use regex::Regex;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

static RAW_STRING: LazyLock<Regex> =
    regex!(r#"//.*|/\*(?s:.*?)\*/|\b(?:u8|[uUL])?R"([^\s()\\]{0,16})\(|'\\?"'|"(?:[^"\\\n]|\\.)*""#);
static TRIPLE_QUOTED: LazyLock<Regex> = regex!(r#"(?s)"""(?:\\\n)?(.*?)"""|'''(?:\\\n)?(.*?)'''"#);
static LINE_DIRECTIVE: LazyLock<Regex> = regex!(r#"(?m)^[ \t]*#[ \t]*(?:line[ \t]+)?(\d+)(?:[ \t]+"(.*?)")?.*\n?"#);

/// Anything shorter could be in the middle of other code by chance.
const TELLING_LINES: usize = 3;
const MAX_LINE_NUMBER: usize = 1 << 20;

/// A run of lines that a compiled text and a file have in common. Lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    compiled: u32,
    original: u32,
    length: u32,
}

impl Segment {
    pub fn to_original(self, line: u32) -> Option<u32> {
        line.checked_sub(self.compiled).filter(|offset| *offset < self.length).map(|offset| self.original + offset)
    }

    pub fn to_compiled(self, line: u32) -> Option<u32> {
        Self { compiled: self.original, original: self.compiled, ..self }.to_original(line)
    }
}

/// Line endings and a byte-order mark do not survive every way of reading a file.
pub fn normalise(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// The text with its lines where `#line` puts them. `None` if two lines of code could share a number.
pub fn as_numbered(text: String, name: &str) -> Option<String> {
    let is_own = |named: &str| Path::new(named).file_name() == Path::new(name).file_name();
    let renumberings = LINE_DIRECTIVE.captures_iter(&text);
    let Some(last) = renumberings.filter(|found| found.get(2).is_none_or(|named| is_own(named.as_str()))).last() else {
        return Some(text);
    };
    let (directive, number) = (last.get(0)?, last[1].parse::<usize>().ok().filter(|line| *line < MAX_LINE_NUMBER)?);
    has_no_code(&text[..directive.start()]).then(|| "\n".repeat(number.saturating_sub(1)) + &text[directive.end()..])
}

/// Where `text` holds the whole of the file at `path`, or string literals of it.
pub fn segments(text: &str, path: &Path, content: &str) -> Vec<Segment> {
    let whole = find(text, content, 0..content.len(), has_no_code);
    let in_literals = || literals(path, content).into_iter().filter_map(|piece| find(text, content, piece, |_| true));
    whole.map_or_else(|| in_literals().collect(), |whole| vec![whole])
}

/// Whether a line is part of a string literal that has several.
pub fn is_in_literal(path: &Path, content: &str, line: u32) -> bool {
    literals(path, content).into_iter().map(|piece| trimmed(content, piece)).any(|piece| {
        let (first, last) = (line_at(content, piece.start), line_at(content, piece.end));
        first < last && (first..=last).contains(&line)
    })
}

fn find(text: &str, content: &str, piece: Range<usize>, may_follow: fn(&str) -> bool) -> Option<Segment> {
    let piece = trimmed(content, piece);
    let wanted = Some(&content[piece.clone()]).filter(|wanted| !wanted.is_empty())?;
    let is_telling = || wanted.lines().filter(|line| !line.trim().is_empty()).count() >= TELLING_LINES;
    let fits = |at: &usize| {
        let (before, after) = (&text[..*at], &text[at + wanted.len()..]);
        let is_whole_lines = [before.rsplit('\n').next(), after.split('\n').next()]
            .iter()
            .all(|rest| rest.is_none_or(|rest| rest.trim().is_empty()));
        is_whole_lines && ((has_no_code(before) && has_no_code(after)) || (is_telling() && may_follow(after)))
    };
    let mut places = text.match_indices(wanted).map(|(at, _)| at).filter(fits);
    let only = places.next().filter(|_| places.next().is_none())?;
    let length = line_at(wanted, wanted.len());
    Some(Segment { compiled: line_at(text, only), original: line_at(content, piece.start), length })
}

/// The insides of C++'s raw strings, or of Python's triple-quoted ones.
fn literals(path: &Path, content: &str) -> Vec<Range<usize>> {
    if path.extension().is_some_and(|extension| extension == "py") {
        let inside = |found: regex::Captures| Some(found.get(1).or(found.get(2))?.range());
        return TRIPLE_QUOTED.captures_iter(content).filter_map(inside).collect();
    }
    let (mut pieces, mut at) = (Vec::new(), if content.contains("R\"") { 0 } else { content.len() });
    // Comments and plain strings are found only to be passed over.
    while let Some(found) = RAW_STRING.captures_at(content, at) {
        at = found.get(0).map_or(content.len(), |token| token.end());
        if let Some(closing) = found.get(1).map(|delimiter| format!("){}\"", delimiter.as_str())) {
            let Some(length) = content[at..].find(&closing) else { break };
            pieces.push(at..at + length);
            at += length + closing.len();
        }
    }
    pieces
}

/// Only directives, comments and blank lines.
fn has_no_code(text: &str) -> bool {
    let mut is_continued = false;
    text.lines().map(str::trim).all(|line| {
        let is_comment = line.starts_with("//") || (line.starts_with("/*") && line.ends_with("*/"));
        let is_idle = is_continued || is_comment || line.is_empty() || line.starts_with('#');
        is_continued = line.ends_with('\\');
        is_idle
    })
}

fn trimmed(content: &str, piece: Range<usize>) -> Range<usize> {
    let start = piece.end - content[piece.clone()].trim_start().len();
    start..start + content[piece].trim().len()
}

fn line_at(text: &str, offset: usize) -> u32 {
    text[..offset].matches('\n').count() as u32 + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: &str = "void k() {\n  work();\n}\n";

    /// The line of the file that each line of the text is, or 0.
    fn lines(text: &str, name: &str, content: &str) -> Vec<u32> {
        let found = segments(text, Path::new(name), &normalise(content.as_bytes()));
        let original = |line| found.iter().find_map(|segment| segment.to_original(line)).unwrap_or(0);
        (1..=text.lines().count() as u32).map(original).collect()
    }

    #[test]
    fn a_file_is_found_after_a_prologue() {
        assert_eq!(lines(KERNEL, "k.cu", &KERNEL.replace('\n', "\r\n")), [1, 2, 3]);
        assert_eq!(lines(&format!("#define A \\\n 1\n{KERNEL}"), "k.cu", &format!("\n{KERNEL}")), [0, 0, 2, 3, 4]);
        assert_eq!(lines(&format!("typedef int T;\n{KERNEL}"), "k.cu", KERNEL), [0, 1, 2, 3]);
    }

    #[test]
    fn a_changed_or_trivial_file_is_not_found() {
        assert_eq!(lines(KERNEL, "k.cu", &KERNEL.replace("work", "rest")), [0; 3]);
        assert_eq!(lines(&format!("{KERNEL}int cut;\n"), "k.cu", KERNEL), [0; 4]);
        assert_eq!([lines(KERNEL, "k.cu", "}\n"), lines(KERNEL, "k.cu", "")], [[0; 3]; 2]);
    }

    #[test]
    fn literals_are_found_among_comments_and_strings() {
        let helper = "int f() {\n  return \")\"[0];\n}\n";
        let host = format!("// R\"(\nauto u = \"a://R\"; auto k = R\"(\n{KERNEL})\";\nauto h = R\"x({helper})x\";\n");
        assert_eq!(lines(&format!("{helper}{KERNEL}"), "m.cpp", &host), [7, 8, 9, 3, 4, 5]);
        assert_eq!(
            [2, 3, 9, 10].map(|line| is_in_literal(Path::new("m.cpp"), &host, line)),
            [false, true, true, false]
        );
        assert_eq!(lines(KERNEL, "m.py", &format!("import cupy\nk = r'''\n{KERNEL}'''\n")), [3, 4, 5]);
    }

    #[test]
    fn a_line_directive_moves_the_text_or_spoils_it() {
        let numbered = |before: &str| as_numbered(format!("{before}\n{KERNEL}"), "a/k.cu");
        assert_eq!(numbered("#define A\n#line 3"), Some(format!("\n\n{KERNEL}")));
        assert_eq!(numbered("int a;\n#line 1 \"k.cu\""), None);
        assert_eq!(numbered("#line 1 \"other.cu\""), Some(format!("#line 1 \"other.cu\"\n{KERNEL}")));
    }
}
