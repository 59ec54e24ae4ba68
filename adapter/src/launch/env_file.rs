//! `envFile`, as people save it. Nothing in it is expanded or run, so a `$` in a password stays.

use crate::Result;
use crate::os::{Environment, files};
use regex::Regex;
use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

const MAX_SIZE: u64 = 1 << 20;
const READ_TIMEOUT: Duration = Duration::from_secs(10);

static ASSIGNMENT: LazyLock<Regex> = regex!(
    r#"(?x)\A (?:export[\ \t]+)? ([^\s=\#"']+) [\ \t]* =
    (?: [\ \t]* "((?s:[^"\\]|\\.)*)" [\ \t]* (?:\#.*)?
      | [\ \t]* '([^']*)' [\ \t]* (?:\#.*)?
      | [\ \t]+ \#.*
      | [\ \t]* ((?:[^\s"'].*?)??) (?:[\ \t]+\#.*|[\ \t]*)
    ) (?:\n|\z)"#
);
static UNSET: LazyLock<Regex> = regex!(r"\Aunset[ \t]+([^\s=]+)[ \t]*(?:#.*)?(?:\n|\z)");
static BLANK: LazyLock<Regex> = regex!(r"\A(?:\s|#.*)*");
static ESCAPE: LazyLock<Regex> = regex!(r#"\\([n"\\$])"#);

pub async fn read(path: PathBuf) -> Result<Environment> {
    let shown = path.display().to_string();
    let bytes = tokio::time::timeout(READ_TIMEOUT, files::unblock(move || read_bytes(&path))).await;
    let bytes = bytes.unwrap_or_else(|_| Err(files::stalled(READ_TIMEOUT)));
    let bytes = bytes.map_err(|cause| error!("Cannot read `envFile` {shown}: {cause}"))?;
    decode(&bytes).and_then(|text| parse(&text)).map_err(|why| error!("`envFile` {shown}: {why}"))
}

/// A FIFO will do if something writes to it, which is how some password managers serve secrets.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let file = files::open_stream(OpenOptions::new().read(true), path)?;
    let (own, input) = (file.metadata()?, nix::sys::stat::fstat(io::stdin()));
    let is_fifo = own.file_type().is_fifo();
    if is_fifo && input.is_ok_and(|input| (input.st_dev, input.st_ino) == (own.dev(), own.ino())) {
        return Err(io::Error::other("it is the adapter's own input"));
    }
    match files::read_to_end(file, MAX_SIZE)? {
        bytes if is_fifo && bytes.is_empty() => Err(io::Error::other("it is a FIFO that nothing writes to")),
        bytes => Ok(bytes),
    }
}

fn decode(bytes: &[u8]) -> Result<String, String> {
    // A byte order mark overrides UTF-8.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') {
        return Err("its encoding is unknown. Save it as UTF-8.".into());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn parse(text: &str) -> Result<Environment, String> {
    let (mut variables, mut rest) = (Vec::new(), text);
    loop {
        rest = &rest[BLANK.find(rest).map_or(0, |blank| blank.end())..];
        if rest.is_empty() {
            return Ok(variables);
        }
        let (found, value) = if let Some(found) = ASSIGNMENT.captures(rest) {
            let value = found.get(2).map(|quoted| unescape(quoted.as_str()));
            let value = value.or(found.get(3).or(found.get(4)).map(|plain| plain.as_str().to_owned()));
            (found, Some(value.unwrap_or_default()))
        } else {
            // The line is not shown, since it may hold a secret.
            let line = || text[..text.len() - rest.len()].matches('\n').count() + 1;
            let wrong = || format!("line {} is not `NAME=value`, or a quote in it is not closed", line());
            (UNSET.captures(rest).ok_or_else(wrong)?, None)
        };
        variables.push((found[1].to_owned(), value));
        rest = &rest[found[0].len()..];
    }
}

fn unescape(quoted: &str) -> String {
    ESCAPE.replace_all(quoted, |escape: &regex::Captures| escape[1].replace('n', "\n")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_value_is_read() {
        for (line, value) in [
            ("A=b c", "b c"),
            ("  export A = b  # why", "b"),
            ("A=", ""),
            ("A= # none", ""),
            ("A=#fff", "#fff"),
            ("A=a#b=$c", "a#b=$c"),
            (r"A=C:\new", r"C:\new"),
            (r#"A=" b # \"c\"\n\\n" # why"#, " b # \"c\"\n\\n"),
            ("A='one\n\\two'", "one\n\\two"),
            ("A=it's", "it's"),
        ] {
            let read = parse(&format!("# first\n\n{line}\nunset B"));
            assert_eq!(read, Ok(vec![("A".into(), Some(value.into())), ("B".into(), None)]), "{line}");
        }
    }

    #[test]
    fn windows_encodings_and_line_ends_are_read() {
        let text = "\u{feff}A=é\r\nB='2'\r\n";
        let little: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<_> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.as_bytes(), &little, &big] {
            assert_eq!(decode(bytes).as_deref(), Ok("A=é\nB='2'\n"));
        }
        assert!(decode(b"A=\xe9").unwrap_err().contains("UTF-8"));
    }

    #[test]
    fn a_bad_line_is_named_by_its_number() {
        for bad in ["secret", "B=\"open", "=1", "B='a' b"] {
            assert!(parse(&format!("A=1\n\n{bad}\n")).unwrap_err().starts_with("line 3 "), "{bad}");
        }
    }
}
