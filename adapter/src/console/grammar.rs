//! Tells a console command from an expression. `lane` is a common variable name.

use crate::model::address::parse_unsigned;
use crate::model::{Dim3, NumberFormat};
use crate::search::Extent;
use crate::target::Reach;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{char, space0, space1, u32 as small, u64 as large};
use nom::combinator::{all_consuming, map_opt, opt, value};
use nom::multi::many0;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

#[derive(Clone, Debug, PartialEq)]
pub enum Line<'a> {
    Command(Command<'a>),
    /// A command's word alone, which a variable of that name takes over.
    Word(&'a str, Command<'a>),
    Expression(&'a str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command<'a> {
    ShowFocus,
    Lane(u32),
    Wave(WaveSpec, Option<u32>),
    Item(Dim3, Qualifiers),
    Lanes(Option<&'a str>),
    Waves,
    Find(&'a str, Extent),
    Memory {
        address: &'a str,
        count: usize,
        format: NumberFormat,
    },
    Buffer(super::buffers::Command<'a>),
    Registers,
    Break {
        file: &'a str,
        line: u32,
        condition: &'a str,
    },
    Unbreak {
        file: &'a str,
        line: u32,
    },
    Advance {
        file: Option<&'a str>,
        line: u32,
        reach: Reach,
    },
    Until(&'a str),
    Exec(&'a str),
    Leave,
    Help,
    /// The word of a command, with arguments that do not fit it.
    Usage(&'a str),
}

/// A wave as the user names it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WaveSpec {
    Number(u32),
    /// With no index, the workgroup's first wave.
    Position(Dim3, Option<u32>, Qualifiers),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Qualifiers {
    pub gpu: Option<u64>,
    pub dispatch: Option<u64>,
}

const DEFAULT_MEMORY_COUNT: usize = 16;

pub fn parse(line: &str) -> Line<'_> {
    let line = line.trim();
    if let Some(expression) = line.strip_prefix('?') {
        return Line::Expression(expression.trim());
    }
    let (is_forced, line) =
        line.strip_prefix(':').filter(|rest| !rest.starts_with(':')).map_or((false, line), |rest| (true, rest.trim()));
    let (word, arguments) = line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
    let name = canonical(word);
    match (command(name, arguments), is_forced) {
        (Some(command), false) if arguments.is_empty() && name != "-exec" => Line::Word(word, command),
        (Some(command), _) => Line::Command(command),
        (None, true) => Line::Command(Command::Usage(name)),
        (None, false) => Line::Expression(line),
    }
}

/// Each vendor's words work everywhere.
pub(super) fn canonical(word: &str) -> &str {
    match word {
        "warp" | "wavefront" | "sub-group" => "wave",
        "warps" | "wavefronts" | "sub-groups" => "waves",
        "thread" | "work-item" | "workitem" => "item",
        _ => word,
    }
}

fn command<'a>(name: &'a str, arguments: &'a str) -> Option<Command<'a>> {
    Some(match (name, arguments) {
        ("lane" | "wave" | "item", "") => Command::ShowFocus,
        ("lanes", "") => Command::Lanes(None),
        ("waves", "") => Command::Waves,
        ("registers", "") => Command::Registers,
        ("help", "") => Command::Help,
        ("leave", "") => Command::Leave,
        ("find", "all") | ("find" | "memory" | "break" | "unbreak" | "advance" | "until" | "-exec", "") => {
            Command::Usage(name)
        }
        ("stats" | "save" | "compare", "") => Command::Usage(name),
        ("stats" | "save" | "compare", _) => Command::Buffer(super::buffers::parse(name, arguments)?),
        ("lane", _) => Command::Lane(arguments.parse().ok().filter(|_| !arguments.starts_with('+'))?),
        ("wave", _) => wave_and_lane(arguments)?,
        ("item", _) => {
            whole((position, qualifiers), arguments).map(|(item, qualifiers)| Command::Item(item, qualifiers))?
        }
        ("lanes", _) if begins_an_expression(arguments) => Command::Lanes(Some(arguments)),
        ("find", _) if begins_an_expression(arguments) => match arguments.split_once(char::is_whitespace) {
            Some(("all", rest)) if begins_an_expression(rest.trim()) => Command::Find(rest.trim(), Extent::All),
            _ => Command::Find(arguments, Extent::First),
        },
        ("memory", _) if begins_an_expression(arguments) => memory(arguments),
        ("break", _) => file_and_line(arguments).map(|(file, line, condition)| Command::Break {
            file,
            line,
            condition: condition.strip_prefix("if ").unwrap_or(condition),
        })?,
        ("unbreak", _) => file_and_line(arguments)
            .filter(|found| found.2.is_empty())
            .map(|(file, line, _)| Command::Unbreak { file, line })?,
        ("advance", _) => advance(arguments)?,
        ("until", _) if begins_an_expression(arguments) => Command::Until(arguments),
        ("-exec", _) => Command::Exec(arguments),
        _ => return None,
    })
}

/// `*p` and `-x` begin one; `* 2`, `== 3` and `[1]` continue one.
pub(super) fn begins_an_expression(text: &str) -> bool {
    let mut letters = text.chars();
    match (letters.next(), letters.next()) {
        (Some('*' | '&' | '-' | '+' | '!' | '~'), next) => {
            next.is_some_and(|next| !next.is_whitespace() && !"=&>".contains(next))
        }
        (Some(first), _) => first.is_alphanumeric() || "_$('\":".contains(first),
        (None, _) => false,
    }
}

fn whole<'a, T>(
    parser: impl Parser<&'a str, Output = T, Error = nom::error::Error<&'a str>>,
    text: &'a str,
) -> Option<T> {
    all_consuming(parser).parse(text).ok().map(|(_, found)| found)
}

fn position(text: &str) -> IResult<&str, Dim3> {
    let bracketed = delimited(char('('), take_while1(|letter| letter != ')'), char(')'));
    let listed = nom::combinator::recognize((large, many0((space0, char(','), space0, large))));
    map_opt(alt((bracketed, listed)), |numbers| Dim3::parse(numbers, 0)).parse(text)
}

fn qualifiers(text: &str) -> IResult<&str, Qualifiers> {
    let word =
        alt((value(true, alt((tag("gpu"), tag("device")))), value(false, alt((tag("dispatch"), tag("kernel"))))));
    let (rest, found) = many0((preceded(space1, word), preceded(space1, large))).parse(text)?;
    let number = |wanted: bool| found.iter().find(|(is_gpu, _)| *is_gpu == wanted).map(|(_, number)| *number);
    Ok((rest, Qualifiers { gpu: number(true), dispatch: number(false) }))
}

/// The lane may come last, or as `find` prints it, straight after the coordinates.
fn wave_and_lane(text: &str) -> Option<Command<'_>> {
    let Some((before, after)) = text.split_once(" lane ") else {
        return Some(Command::Wave(whole(wave_spec, text)?, None));
    };
    let (after, lane) =
        small::<_, ()>(after.trim_start()).ok().filter(|(after, _)| !after.starts_with(|next| next != ' '))?;
    Some(Command::Wave(whole(wave_spec, &[before.trim_end(), after].concat())?, Some(lane)))
}

fn wave_spec(text: &str) -> IResult<&str, WaveSpec> {
    // A thread's whole name can be pasted, and then its number is all that is needed.
    if let Some(at) = text.find('#') {
        return preceded(char('#'), small).map(WaveSpec::Number).parse(&text[at..]);
    }
    let (rest, (group, index, qualifiers)) = (position, opt(preceded(char('/'), small)), qualifiers).parse(text)?;
    match (index, text[..text.len() - rest.len()].parse()) {
        (None, Ok(number)) => Ok((rest, WaveSpec::Number(number))),
        _ => Ok((rest, WaveSpec::Position(group, index, qualifiers))),
    }
}

/// `ADDRESS [COUNT] [TYPE]`, where the address may be an expression with spaces.
fn memory(arguments: &str) -> Command<'_> {
    fn take_last<T>(text: &str, read: impl Fn(&str) -> Option<T>) -> (&str, Option<T>) {
        let split = text.rsplit_once(char::is_whitespace).map(|(rest, last)| (rest.trim_end(), last));
        let split = split.filter(|(rest, _)| !rest.ends_with(['+', '-', '*', '/']));
        split.and_then(|(rest, last)| Some((rest, Some(read(last)?)))).unwrap_or((text, None))
    }
    let (rest, format) = take_last(arguments, NumberFormat::parse);
    let (address, count) = take_last(rest, |count| usize::try_from(parse_unsigned(count)?).ok());
    Command::Memory {
        address,
        count: count.unwrap_or(DEFAULT_MEMORY_COUNT),
        format: format.unwrap_or(NumberFormat::HEX_WORD),
    }
}

/// `FILE:LINE` and whatever follows. The file's name may have spaces and colons.
fn file_and_line(text: &str) -> Option<(&str, u32, &str)> {
    text.match_indices(':').find_map(|(at, _)| {
        let (line, rest) = text[at + 1..].split_once(char::is_whitespace).unwrap_or((&text[at + 1..], ""));
        Some((text[..at].trim_matches('"'), line.parse().ok()?, rest.trim())).filter(|_| at > 0)
    })
}

fn advance(arguments: &str) -> Option<Command<'_>> {
    let (file, line, reach) = match file_and_line(arguments) {
        Some((file, line, reach)) => (Some(file), line, reach),
        None => {
            let (line, reach) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
            (None, line.parse().ok()?, reach.trim())
        }
    };
    let reach = match canonical(reach) {
        "" | "wave" => Reach::Wave,
        "group" | "workgroup" | "block" => Reach::Group,
        "all" => Reach::All,
        _ => return None,
    };
    Some(Command::Advance { file, line, reach })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_variable_called_lane_keeps_its_arithmetic() {
        for text in [
            "lane + 1",
            "lane +1",
            "lane -1",
            "lane == 17",
            "lanes * 2",
            "lanes - 1",
            "lanes [3]",
            "item ->x",
            "wave(2)",
            "::lane",
            "memory && x",
            "until - 1",
        ] {
            assert_eq!(parse(text), Line::Expression(text));
        }
        assert_eq!(parse("lane"), Line::Word("lane", Command::ShowFocus));
        assert_eq!(parse("?lane"), Line::Expression("lane"));
        assert_eq!(parse(":lane"), Line::Command(Command::ShowFocus));
        assert_eq!(parse(":lane x"), Line::Command(Command::Usage("lane")));
    }

    #[test]
    fn commands_take_their_arguments() {
        let (none, f32) = (Qualifiers::default(), NumberFormat::parse("f32").unwrap());
        let cases = [
            ("lane 17", Command::Lane(17)),
            ("lanes *p", Command::Lanes(Some("*p"))),
            ("warp (2, 0, 0)/1 lane 9", Command::Wave(WaveSpec::Position(Dim3([2, 0, 0]), Some(1), none), Some(9))),
            (
                "wave 2/1 dispatch 3 gpu 1",
                Command::Wave(
                    WaveSpec::Position(Dim3([2, 0, 0]), Some(1), Qualifiers { gpu: Some(1), dispatch: Some(3) }),
                    None,
                ),
            ),
            ("wave (?,?,?)/? #7", Command::Wave(WaveSpec::Number(7), None)),
            ("wave 7", Command::Wave(WaveSpec::Number(7), None)),
            ("item 12,8,0", Command::Item(Dim3([12, 8, 0]), none)),
            ("memory local#0x40 10 f32", Command::Memory { address: "local#0x40", count: 10, format: f32 }),
            ("memory in + 4 f32", Command::Memory { address: "in + 4", count: 16, format: f32 }),
            ("break my dir/k.cu:18 a ? b:1", Command::Break { file: "my dir/k.cu", line: 18, condition: "a ? b:1" }),
            ("advance 46 block", Command::Advance { file: None, line: 46, reach: Reach::Group }),
            ("-exec thread apply 7-22 -- advance 46", Command::Exec("thread apply 7-22 -- advance 46")),
        ];
        for (text, command) in cases {
            assert_eq!(parse(text), Line::Command(command), "{text}");
        }
    }

    proptest! {
        #[test]
        fn a_forced_line_is_never_taken_for_the_other_kind(
            word in "lane|lanes|wave|item|memory|break|unbreak|advance|-exec|[a-z]{1,4}",
            rest in r"( |\(|\)|,|/|#|:|\*|é|gpu|lane|f32|[0-9]{1,22}|\PC){0,10}",
        ) {
            prop_assert!(matches!(parse(&format!(":{word} {rest}")), Line::Command(_)), "not a command");
            prop_assert!(matches!(parse(&format!("?{word} {rest}")), Line::Expression(_)), "not an expression");
        }
    }
}
