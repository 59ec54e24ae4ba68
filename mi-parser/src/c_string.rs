use crate::error::{Failure, Parsed};
use crate::{ParseErrorKind, Text};
use nom::Parser;
use nom::bytes::complete::{take_till, take_while_m_n};
use nom::character::complete::char;

/// Writes `bytes` as an MI C string, quotes included. The result is one line of ASCII, so it is
/// safe as an argument of any MI command that unquotes its arguments.
///
/// ```
/// assert_eq!(mi_parser::quote("é \"a\"\n"), r#""\303\251 \"a\"\n""#);
/// ```
pub fn quote(bytes: impl AsRef<[u8]>) -> String {
    let mut quoted = String::from('"');
    for &byte in bytes.as_ref() {
        match byte {
            b'"' => quoted.push_str("\\\""),
            b'\\' => quoted.push_str("\\\\"),
            b'\n' => quoted.push_str("\\n"),
            b' '..=b'~' => quoted.push(char::from(byte)),
            _ => quoted.push_str(&format!("\\{byte:03o}")),
        }
    }
    quoted.push('"');
    quoted
}

pub(crate) fn c_string(start: &[u8]) -> Parsed<'_, Text> {
    let (mut input, _) = char('"').parse(start)?;
    let mut bytes = Vec::new();
    loop {
        let (rest, plain) = take_till(|byte| byte == b'"' || byte == b'\\').parse(input)?;
        bytes.extend_from_slice(plain);
        input = match rest {
            [b'"', rest @ ..] => return Ok((rest, bytes.into())),
            [b'\\', b'0'..=b'7', ..] => {
                let (rest, digits) = take_while_m_n(1, 3, is_octal).parse(&rest[1..])?;
                bytes.push(digits.iter().fold(0u8, |sum, d| sum.wrapping_mul(8) + (d - b'0')));
                rest
            }
            [b'\\', letter, rest @ ..] => {
                match unescape(*letter) {
                    Some(byte) => bytes.push(byte),
                    None => bytes.extend([b'\\', *letter]),
                }
                rest
            }
            _ => return Err(Failure::fatal(ParseErrorKind::UnterminatedString, start)),
        };
    }
}

fn is_octal(byte: u8) -> bool {
    matches!(byte, b'0'..=b'7')
}

fn unescape(letter: u8) -> Option<u8> {
    Some(match letter {
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => b'\r',
        b'e' => 0x1b,
        b'"' | b'\'' | b'\\' => letter,
        _ => return None,
    })
}
