//! The arguments of `stats`, `save` and `compare`. Each word can also be a variable's name.

use crate::buffer::Tolerance;
use crate::console::grammar::begins_an_expression;

#[derive(Clone, Debug, PartialEq)]
pub enum Command<'a> {
    /// The text names the buffer.
    Run(Action<'a>, &'a str),
    Usage(&'a str),
    BadTolerance(&'a str, &'a str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action<'a> {
    Stats,
    Save { file: &'a str, may_replace: bool },
    Compare { file: &'a str, tolerance: Tolerance },
}

/// `None` if the arguments do not fit the word, so that the line is an expression.
pub fn parse<'a>(word: &'a str, arguments: &'a str) -> Option<Command<'a>> {
    if word == "stats" {
        return begins_an_expression(arguments).then_some(Command::Run(Action::Stats, arguments));
    }
    let (may_replace, arguments) = match first_word(arguments) {
        ("-f" | "--force", rest) if word == "save" && !rest.is_empty() => (true, rest),
        _ => (false, arguments),
    };
    let (file, source) = file_name(arguments)?;
    match word {
        _ if source.is_empty()
            && arguments.starts_with(|first: char| first.is_alphanumeric() || "/~\"'".contains(first)) =>
        {
            Some(Command::Usage(word))
        }
        _ if !begins_an_expression(source) => None,
        "save" => Some(Command::Run(Action::Save { file, may_replace }, source)),
        _ => Some(comparison(file, source)),
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// A name with blanks is in quotes. In `save /2 -x` and `compare &&a *b` there is none.
fn file_name(text: &str) -> Option<(&str, &str)> {
    if let Some(quote) = text.chars().next().filter(|first| "\"'".contains(*first)) {
        return text[1..].split_once(quote).map(|(name, rest)| (name, rest.trim_start()));
    }
    let is_path = |name: &str| name.starts_with(['/', '.', '~']) && name[1..].contains(['/', '.']);
    Some(first_word(text))
        .filter(|(name, _)| is_path(name) || name.starts_with(|first: char| first.is_alphanumeric() || first == '_'))
}

fn comparison<'a>(file: &'a str, mut source: &'a str) -> Command<'a> {
    let mut tolerance = Tolerance::default();
    while let Some((rest, word, text)) = last_option(source) {
        let Some(number) = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0) else {
            return Command::BadTolerance(word, text);
        };
        *if word == "rtol" { &mut tolerance.relative } else { &mut tolerance.absolute } = number;
        source = rest;
    }
    Command::Run(Action::Compare { file, tolerance }, source)
}

/// Splits `C rtol 1e-3`, or `C, rtol=1e-3` as Python has it.
fn last_option(text: &str) -> Option<(&str, &str, &str)> {
    let at = [" rtol", " atol"].iter().filter_map(|word| text.rfind(word)).max()?;
    let (word, number) = text[at + 1..].split_at("rtol".len());
    let number = if number.is_empty() { number } else { number.strip_prefix([' ', '='])? };
    Some((text[..at].trim_end_matches([' ', ',']), word, number.trim_start_matches([' ', '='])))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str) -> Option<Command<'_>> {
        let (word, arguments) = first_word(text);
        parse(word, arguments)
    }

    #[test]
    fn a_variable_of_the_same_name_can_be_used() {
        for text in ["stats == 3", "stats [1]", "save = x", "save /2 -x", "save .n", "compare &&a *b", "save -f"] {
            assert_eq!(line(text), None, "{text}");
        }
    }

    #[test]
    fn files_and_options_are_told_from_the_buffer() {
        let save = |file, may_replace, source| Some(Command::Run(Action::Save { file, may_replace }, source));
        assert_eq!(line("save -f 'my out.npy' C + 4, 16"), save("my out.npy", true, "C + 4, 16"));
        assert_eq!(line("save ../out.npy *p"), save("../out.npy", false, "*p"));
        assert_eq!(line("save out.npy"), Some(Command::Usage("save")));
        let action = Action::Compare { file: "/r.npz:a", tolerance: Tolerance { relative: 0.5, absolute: 1e-3 } };
        for text in ["compare /r.npz:a C,4x4 rtol 0.5 atol 1e-3", "compare /r.npz:a C,4x4, atol=1e-3, rtol=.5"] {
            assert_eq!(line(text), Some(Command::Run(action.clone(), "C,4x4")));
        }
        assert_eq!(line("compare r.npy C rtol -1"), Some(Command::BadTolerance("rtol", "-1")));
        assert_eq!(line("compare r.npy C atol"), Some(Command::BadTolerance("atol", "")));
    }
}
