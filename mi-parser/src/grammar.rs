use crate::c_string::c_string;
use crate::error::{Failure, Parsed};
use crate::{AsyncKind, Field, Fields, ParseError, ParseErrorKind, Record, ResultClass, StreamKind, Value};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{char, u64 as token};
use nom::combinator::{all_consuming, cut, opt, value as constant, verify};
use nom::multi::{many0, separated_list1};
use nom::sequence::{preceded, terminated};

/// How deep tuples and lists may nest. gdb's own output stays under ten.
pub const MAX_DEPTH: usize = 64;

/// Parses one line of output, with or without its line ending.
///
/// ```
/// use mi_parser::{Record, parse_line};
///
/// let Ok(Record::Result { token, fields, .. }) = parse_line(b"7^done,value=\"42\"\n") else {
///     unreachable!()
/// };
/// assert_eq!((token, fields.str("value")), (Some(7), Some("42")));
/// ```
pub fn parse_line(line: &[u8]) -> Result<Record, ParseError> {
    let line = line.trim_ascii_end();
    let prompt = constant(Record::Prompt, tag("(gdb)"));
    match all_consuming(alt((stream_record, result_record, async_record, prompt))).parse(line) {
        Ok((_, record)) => Ok(record),
        Err(nom::Err::Error(failure) | nom::Err::Failure(failure)) => {
            Err(ParseError { kind: failure.kind, offset: line.len() - failure.remaining })
        }
        Err(nom::Err::Incomplete(_)) => Err(ParseError { kind: ParseErrorKind::Syntax, offset: line.len() }),
    }
}

fn stream_record(input: &[u8]) -> Parsed<'_, Record> {
    let kind = alt((
        constant(StreamKind::Console, char('~')),
        constant(StreamKind::Target, char('@')),
        constant(StreamKind::Log, char('&')),
    ));
    (kind, c_string).map(|(kind, text)| Record::Stream { kind, text }).parse(input)
}

fn result_record(input: &[u8]) -> Parsed<'_, Record> {
    let class = alt((
        constant(ResultClass::Done, tag("done")),
        constant(ResultClass::Running, tag("running")),
        constant(ResultClass::Connected, tag("connected")),
        constant(ResultClass::Error, tag("error")),
        constant(ResultClass::Exit, tag("exit")),
    ));
    (opt(token), preceded(char('^'), class), record_fields)
        .map(|(token, class, fields)| Record::Result { token, class, fields })
        .parse(input)
}

fn async_record(input: &[u8]) -> Parsed<'_, Record> {
    let kind = alt((
        constant(AsyncKind::Exec, char('*')),
        constant(AsyncKind::Status, char('+')),
        constant(AsyncKind::Notify, char('=')),
    ));
    // Without this, a program that prints `2+2` would seem to be gdb.
    let class = verify(name, |name: &str| name.starts_with(|first: char| first.is_ascii_alphabetic()));
    (opt(token), kind, class, record_fields)
        .map(|(token, kind, class, fields)| Record::Async { token, kind, class, fields })
        .parse(input)
}

fn record_fields(input: &[u8]) -> Parsed<'_, Fields> {
    many0(preceded(char(','), cut(|input| field(input, 0)))).map(Fields).parse(input)
}

fn name(input: &[u8]) -> Parsed<'_, String> {
    take_while1(|byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        .map(|bytes| String::from_utf8_lossy(bytes).into_owned())
        .parse(input)
}

/// The manual wants a name on every item of a record or tuple; gdb does not keep to that.
fn field(input: &[u8], depth: usize) -> Parsed<'_, Field> {
    let (input, name) = opt(terminated(name, char('='))).parse(input)?;
    let (input, value) = match input {
        [b'{', rest @ ..] => nested(rest, '}', depth).map(|(rest, items)| (rest, Value::Tuple(items))),
        [b'[', rest @ ..] => nested(rest, ']', depth).map(|(rest, items)| (rest, Value::List(items))),
        _ => c_string.map(Value::Const).parse(input),
    }?;
    Ok((input, Field { name, value }))
}

fn nested(input: &[u8], close: char, depth: usize) -> Parsed<'_, Fields> {
    if depth >= MAX_DEPTH {
        return Err(Failure::fatal(ParseErrorKind::TooDeep, input));
    }
    let empty = char(close).map(|_| Vec::new());
    let items = separated_list1(char(','), cut(|input| field(input, depth + 1)));
    cut(alt((empty, terminated(items, char(close))))).map(Fields).parse(input)
}
