//! The grammar of gdb's manual, and the lines that are outside it.

use mi_parser::{AsyncKind, Fields, ParseError, ParseErrorKind, Record, ResultClass, StreamKind, parse_line};

#[test]
fn result_records_have_a_class_and_perhaps_a_token() {
    for (line, token, class) in [
        ("^done", None, ResultClass::Done),
        ("0^running", Some(0), ResultClass::Running),
        ("007^connected", Some(7), ResultClass::Connected),
        ("18446744073709551615^error", Some(u64::MAX), ResultClass::Error),
        ("^exit", None, ResultClass::Exit),
    ] {
        assert_eq!(parse_line(line.as_bytes()), Ok(Record::Result { token, class, fields: Fields::default() }));
    }
}

#[test]
fn async_records_have_a_kind_and_any_class() {
    for (line, token, kind, class) in [
        ("3*stopped", Some(3), AsyncKind::Exec, "stopped"),
        ("+download", None, AsyncKind::Status, "download"),
        ("=not-yet-invented", None, AsyncKind::Notify, "not-yet-invented"),
    ] {
        let expected = Record::Async { token, kind, class: class.into(), fields: Fields::default() };
        assert_eq!(parse_line(line.as_bytes()), Ok(expected));
    }
}

#[test]
fn stream_records_are_unescaped() {
    for (prefix, kind) in [('~', StreamKind::Console), ('@', StreamKind::Target), ('&', StreamKind::Log)] {
        let line = format!(r#"{prefix}"\a\b\t\n\v\f\r\"\'\\ \0\12\1011""#);
        let text = "\x07\x08\t\n\x0b\x0c\r\"'\\ \0\nA1".into();
        assert_eq!(parse_line(line.as_bytes()), Ok(Record::Stream { kind, text }));
    }
}

#[test]
fn the_line_ending_does_not_matter() {
    for line in ["(gdb)", "(gdb) ", "(gdb) \n", "(gdb) \r\n"] {
        assert_eq!(parse_line(line.as_bytes()), Ok(Record::Prompt));
    }
}

#[test]
fn values_nest_and_are_found_by_name() {
    let line = br#"^done,none=[],empty={},ids=["1","2"],stack=[frame={line="8",text="},]"},frame={line="24"}]"#;
    let Ok(Record::Result { fields, .. }) = parse_line(line) else { panic!("not a result") };
    assert_eq!(fields.fields("none"), Some(&Fields::default()));
    assert_eq!(fields.fields("empty"), Some(&Fields::default()));
    assert_eq!(fields.strings("ids").collect::<Vec<_>>(), ["1", "2"]);
    let frames: Vec<_> = fields.rows("stack").map(|frame| (frame.parse("line"), frame.str("text"))).collect();
    assert_eq!(frames, [(Some(8), Some("},]")), (Some(24), None)]);
    assert_eq!((fields.str("ids"), fields.get("missing"), fields.rows("missing").count()), (None, None, 0));
}

#[test]
fn a_programs_output_is_not_a_record() {
    for line in ["", "hello", "42", "2+2", "+1", "=--", "*** done ***", "^doneness", "~/file", "(gdb) run"] {
        assert_eq!(parse_line(line.as_bytes()).map_err(|error| error.kind), Err(ParseErrorKind::Syntax), "{line}");
    }
}

#[test]
fn an_error_says_what_and_where() {
    for (line, kind, offset) in [
        (r#"^done,a="1"#, ParseErrorKind::UnterminatedString, 8),
        (r#"~"a\"#, ParseErrorKind::UnterminatedString, 1),
        (r#"^done,a=1"#, ParseErrorKind::Syntax, 8),
        (r#"^done,a={b="1",c=2}"#, ParseErrorKind::Syntax, 17),
        (r#"^done,a=["1"}"#, ParseErrorKind::Syntax, 12),
        (r#"^done,a="1" b"#, ParseErrorKind::Syntax, 11),
    ] {
        assert_eq!(parse_line(line.as_bytes()), Err(ParseError { kind, offset }), "{line}");
    }
    assert_eq!(parse_line(b"~\"a").unwrap_err().to_string(), "unterminated string at byte 1");
}
