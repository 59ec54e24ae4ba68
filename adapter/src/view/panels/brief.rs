//! Values cut to fit a narrow cell. An ellipsis shows where digits are left out.

const ROOM: usize = 7;
const LONGEST: usize = 11;

/// How many leading characters are the same in all of these long integers or addresses, and can be left out.
pub fn shared_beginning(texts: &[&str]) -> usize {
    let Some(first) = texts.first().filter(|first| first.len() > ROOM) else { return 0 };
    let is_alike = |text: &&str| {
        let digits = text.rsplit_once("0x").map(|(_, digits)| digits);
        let is_whole = digits.map_or(text.parse::<u128>().is_ok(), |digits| u128::from_str_radix(digits, 16).is_ok());
        text.len() == first.len() && text.is_ascii() && is_whole
    };
    let shared = |text: &&str| text.bytes().zip(first.bytes()).take_while(|(a, b)| a == b).count();
    let length = texts.iter().map(shared).min().filter(|_| texts.iter().all(is_alike));
    length.map(|length| length.min(first.len() - 3)).filter(|length| *length > 2).unwrap_or(0)
}

pub fn shorten(text: &str) -> String {
    // A char's number says as much as its glyph.
    let text = text.split_once(" '").map(|(code, _)| code).filter(|code| code.parse::<i32>().is_ok()).unwrap_or(text);
    // The symbol nearest to an address says little about it.
    let is_named = |(address, rest): &(&str, &str)| address.contains("0x") && rest.ends_with('>');
    let text = text.split_once(" <").filter(is_named).map_or(text, |(address, _)| address);
    match text.parse::<f64>() {
        _ if text.trim_start_matches('-').starts_with("nan(") => "NaN".into(),
        Ok(_) if text.len() > ROOM && text.contains('.') => {
            let (digits, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
            let zeros = digits.len() - digits.trim_start_matches(['-', '0', '.']).len();
            let wanted = if exponent.is_empty() { (zeros + 3).max(ROOM - 2) } else { zeros + 3 };
            let end = wanted.max(digits.find('.').unwrap_or(0) + 2);
            if end + 1 < digits.len() { format!("{}…{exponent}", &digits[..end]) } else { text.into() }
        }
        Ok(_) if text.len() > ROOM + 1 && text.parse::<i128>().is_ok() => {
            let (first, rest) = text.split_at(1 + usize::from(text.starts_with('-')));
            format!("{first}.{}…e{}", &rest[..1], rest.len())
        }
        Ok(_) => text.into(),
        Err(_) if text.contains("0x") && !text.contains(' ') => text.into(),
        Err(_) => text.char_indices().nth(LONGEST).map_or(text.into(), |(end, _)| format!("{}…", &text[..end])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_keeps_the_magnitude() {
        let cases = [
            ("0.333333343", "0.333…"),
            ("-0.000123456", "-0.000123…"),
            ("1234567.125", "1234567.1…"),
            ("1.17549435e-38", "1.1…e-38"),
            ("10 '\\n'", "10"),
            ("-nan(0x400000)", "NaN"),
            ("18446744073709551615", "1.8…e19"),
            ("-1126236160", "-1.1…e9"),
            ("0x40 <spin(int*)+64>", "0x40"),
            ("0x4006 \"größer als\"", "0x4006 \"grö…"),
        ];
        for (text, expected) in cases {
            assert_eq!(shorten(text), expected);
        }
    }

    #[test]
    fn only_what_all_lanes_share_is_left_out() {
        assert_eq!(shared_beginning(&["0x7fbf53e00280", "0x7fbf53e002fc"]), 11);
        assert_eq!(shared_beginning(&["0x7fbf53e00280", "0x40"]), 0);
        assert_eq!(shared_beginning(&["1000.12345", "1000.12346"]), 0);
    }
}
