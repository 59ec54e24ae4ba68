//! What holds for any input. The seed is fixed, so a failure repeats on every machine.

use mi_parser::{Field, Fields, MAX_DEPTH, ParseErrorKind, Record, ResultClass, StreamKind, Value, parse_line, quote};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};

fn fields_of(value: impl Strategy<Value = Value>) -> impl Strategy<Value = Fields> {
    let field = (option::of("[a-zA-Z][a-z0-9_-]{0,6}"), value).prop_map(|(name, value)| Field { name, value });
    vec(field, 0..4).prop_map(Fields)
}

fn value() -> impl Strategy<Value = Value> {
    let constant = vec(any::<u8>(), 0..8).prop_map(|bytes| Value::Const(bytes.into()));
    constant.prop_recursive(5, 32, 4, |inner| {
        prop_oneof![fields_of(inner.clone()).prop_map(Value::Tuple), fields_of(inner).prop_map(Value::List)]
    })
}

/// Mostly bytes that mean something to the parser: uniform ones rarely get past its first step.
fn byte() -> impl Strategy<Value = u8> {
    prop_oneof![3 => select(&br#"{}[]",=\^*+~@&0179ae"#[..]), 1 => any::<u8>()]
}

fn reply(fields: &Fields) -> String {
    if fields.0.is_empty() { "^done".into() } else { format!("^done,{fields}") }
}

/// Besides not panicking: an error points into the line, and what was accepted can be written back.
fn assert_handled(line: &[u8]) {
    match parse_line(line) {
        Err(error) => assert!(error.offset <= line.len()),
        Ok(Record::Result { fields, .. } | Record::Async { fields, .. }) => assert_round_trip(fields),
        Ok(Record::Stream { .. } | Record::Prompt) => {}
    }
}

fn assert_round_trip(fields: Fields) {
    let line = reply(&fields);
    assert_eq!(parse_line(line.as_bytes()), Ok(Record::Result { token: None, class: ResultClass::Done, fields }));
}

fn nested(is_tuple: &[bool]) -> String {
    let opening: String = is_tuple.iter().map(|&is_tuple| if is_tuple { "a={" } else { "[" }).collect();
    let closing: String = is_tuple.iter().rev().map(|&is_tuple| if is_tuple { '}' } else { ']' }).collect();
    format!("^done,{opening}{closing}")
}

proptest! {
    #[test]
    fn written_fields_parse_to_themselves(fields in fields_of(value())) {
        assert_round_trip(fields);
    }

    #[test]
    fn quoted_bytes_are_printable_and_parse_to_themselves(bytes in vec(byte(), 0..64)) {
        let quoted = quote(&bytes);
        prop_assert!(quoted.bytes().all(|byte| matches!(byte, b' '..=b'~')));
        let expected = Record::Stream { kind: StreamKind::Console, text: bytes.into() };
        prop_assert_eq!(parse_line(format!("~{quoted}").as_bytes()), Ok(expected));
    }

    #[test]
    fn arbitrary_bytes_are_handled(start in select(&["", "^done,", "*stopped,a=", "~\""][..]), rest in vec(byte(), 0..64)) {
        assert_handled(&[start.as_bytes(), &rest].concat());
    }

    #[test]
    fn damaged_lines_are_handled(
        fields in fields_of(value()),
        edits in vec((any::<Index>(), 0..4usize, vec(byte(), 0..3)), 1..4),
        cut in any::<Index>(),
    ) {
        let mut line = reply(&fields).into_bytes();
        for (place, removed, inserted) in edits {
            let start = place.index(line.len() + 1);
            line.splice(start..line.len().min(start + removed), inserted);
        }
        assert_handled(&line);
        assert_handled(&line[..cut.index(line.len() + 1)]);
    }

    #[test]
    fn nesting_is_accepted_up_to_the_limit(levels in vec(any::<bool>(), MAX_DEPTH - 3..MAX_DEPTH + 4)) {
        let expected = (levels.len() > MAX_DEPTH).then_some(ParseErrorKind::TooDeep);
        prop_assert_eq!(parse_line(nested(&levels).as_bytes()).err().map(|error| error.kind), expected);
    }
}

#[test]
fn a_million_levels_do_not_overflow_the_stack() {
    let error = parse_line(nested(&vec![true; 1_000_000]).as_bytes()).unwrap_err();
    assert_eq!(error.kind, ParseErrorKind::TooDeep);
}
