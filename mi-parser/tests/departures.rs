//! What gdb writes although its manual does not allow it.

use mi_parser::{Fields, Record, Text, parse_line};

fn fields(line: &str) -> Fields {
    match parse_line(line.as_bytes()) {
        Ok(Record::Result { fields, .. } | Record::Async { fields, .. }) => fields,
        other => panic!("{line} gave {other:?}"),
    }
}

fn text(line: &[u8]) -> Text {
    match parse_line(line) {
        Ok(Record::Stream { text, .. }) => text,
        other => panic!("{} gave {other:?}", line.escape_ascii()),
    }
}

/// Each breakpoint's number, then those of its locations.
fn numbers(fields: &Fields) -> Vec<Vec<&str>> {
    let rows = fields.breakpoints().into_iter().map(|(breakpoint, locations)| [vec![breakpoint], locations].concat());
    rows.map(|row| row.into_iter().filter_map(|item| item.str("number")).collect()).collect()
}

#[test]
fn locations_follow_their_breakpoint_or_are_inside_it() {
    let mi2 = fields(r#"=breakpoint-modified,bkpt={number="1"},{number="1.1"},{number="1.2"}"#);
    let mi3 = fields(r#"=breakpoint-modified,bkpt={number="1",locations=[{number="1.1"},{number="1.2"}]}"#);
    assert_eq!(numbers(&mi2), [["1", "1.1", "1.2"]]);
    assert_eq!(numbers(&mi3), [["1", "1.1", "1.2"]]);
}

#[test]
fn in_a_table_locations_belong_to_the_breakpoint_before_them() {
    let table = fields(r#"^done,body=[bkpt={number="1"},bkpt={number="2"},{number="2.1"},bkpt={number="3"}]"#);
    assert_eq!(numbers(table.fields("body").unwrap()), [vec!["1"], vec!["2", "2.1"], vec!["3"]]);
}

#[test]
fn a_script_is_a_tuple_or_a_list_of_nameless_strings() {
    for line in [r#"^done,script={"a","b"}"#, r#"^done,script=["a","b"]"#] {
        assert_eq!(fields(line).strings("script").collect::<Vec<_>>(), ["a", "b"]);
    }
}

#[test]
fn a_name_can_repeat() {
    let reply = fields(r#"^done,thread-ids={thread-id="2",thread-id="1"}"#);
    assert_eq!(reply.strings("thread-ids").collect::<Vec<_>>(), ["2", "1"]);
    assert_eq!(reply.fields("thread-ids").unwrap().str("thread-id"), Some("2"));
}

#[test]
fn utf8_is_decoded_whether_escaped_or_raw() {
    assert_eq!(text(br#"~"gr\303\266\303\237e \360\237\214\212""#).as_str(), "größe 🌊");
    assert_eq!(text(r#"~"größe 🌊""#.as_bytes()).as_str(), "größe 🌊");
}

#[test]
fn backslash_e_is_the_escape_character() {
    assert_eq!(text(br#"&"\e[1mbold\e[m""#).as_str(), "\x1b[1mbold\x1b[m");
}

#[test]
fn an_unknown_escape_stays_as_written() {
    assert_eq!(text(br#"~"C:\data\9""#).as_str(), r"C:\data\9");
}

#[test]
fn bytes_that_are_not_utf8_are_kept() {
    for line in [&br#"~"a\377b""#[..], b"~\"a\xffb\""] {
        assert_eq!(text(line).as_bytes(), b"a\xffb");
        assert_eq!(text(line).as_str(), "a\u{fffd}b");
    }
}

#[test]
fn a_character_split_between_records_can_be_joined() {
    assert_eq!([text(br#"~"\303""#).as_bytes(), text(br#"~"\266""#).as_bytes()].concat(), "ö".as_bytes());
}
