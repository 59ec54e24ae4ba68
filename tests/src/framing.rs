//! DAP's framing, read as strictly as the strictest editor reads it.

use serde_json::Value;
use std::io::{BufRead, Read};

const PREFIX: &str = "Content-Length: ";

pub(crate) fn encode(message: &Value) -> Vec<u8> {
    let body = message.to_string();
    format!("{PREFIX}{}\r\n\r\n{body}", body.len()).into_bytes()
}

/// The next message, or `None` at a clean end. Any byte outside a message is an error.
pub(crate) fn read(input: &mut impl BufRead) -> Result<Option<Value>, String> {
    let mut header = Vec::new();
    input.read_until(b'\n', &mut header).map_err(|error| error.to_string())?;
    if header.is_empty() {
        return Ok(None);
    }
    let length = content_length(&header).ok_or_else(|| format!("stray output: \"{}\"", header.escape_ascii()))?;
    if take(input, 2)? != b"\r\n" {
        return Err("no blank line after Content-Length".into());
    }
    let body = take(input, length)?;
    if !(body.starts_with(b"{") && body.ends_with(b"}")) {
        return Err(format!("the body is not exactly one object: \"{}\"", body.escape_ascii()));
    }
    serde_json::from_slice(&body).map(Some).map_err(|error| format!("{error} in \"{}\"", body.escape_ascii()))
}

fn content_length(header: &[u8]) -> Option<u64> {
    str::from_utf8(header).ok()?.strip_prefix(PREFIX)?.strip_suffix("\r\n")?.parse().ok()
}

fn take(input: &mut impl Read, length: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    input.take(length).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if (bytes.len() as u64) < length {
        return Err(format!("the output ends inside a message: \"{}\"", bytes.escape_ascii()));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn messages_follow_each_other_and_lengths_are_bytes() {
        let bytes = [encode(&json!({"a": "é"})), encode(&json!({}))].concat();
        let mut input = bytes.as_slice();
        assert_eq!(read(&mut input), Ok(Some(json!({"a": "é"}))));
        assert_eq!(read(&mut input), Ok(Some(json!({}))));
        assert_eq!(read(&mut input), Ok(None));
    }

    #[test]
    fn any_stray_or_missing_byte_is_an_error() {
        for (bytes, complaint) in [
            ("\r\nContent-Length: 2\r\n\r\n{}", "stray output"),
            ("hello", "stray output"),
            ("Content-Length: 2\n\n{}", "stray output"),
            ("Content-Length: 2\r\n{}", "no blank line"),
            ("Content-Length: 4\r\n\r\n{}\r\n", "exactly one object"),
            ("Content-Length: 3\r\n\r\n{}", "ends inside"),
            ("Content-Length: 3\r\n\r\n{x}", "key must be a string"),
        ] {
            let error = read(&mut bytes.as_bytes()).unwrap_err();
            assert!(error.contains(complaint), "{bytes:?}: {error}");
        }
    }
}
