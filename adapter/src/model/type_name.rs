//! What can be learnt from a C or C++ type's name.

use regex::Regex;
use std::sync::LazyLock;

static SPACES: LazyLock<Regex> = regex!(r" ?@\w+");
static ARRAY: LazyLock<Regex> = regex!(r"^(.*?) ?(\(&&?\))?((?:\[\d*\])+)$");

/// Without address-space qualifiers such as `@shared`.
pub fn plain(type_name: &str) -> String {
    if type_name.contains('@') { SPACES.replace_all(type_name, "").trim().into() } else { type_name.trim().into() }
}

/// The lengths of an array or a reference to one, outermost first. Empty for other types.
pub fn array_lengths(type_name: &str) -> Vec<usize> {
    split_array(type_name).map_or(Vec::new(), |(_, lengths)| lengths)
}

/// The type of `array[0]`, or of `*pointer`.
pub fn element(type_name: &str) -> Option<String> {
    let Some((base, lengths)) = split_array(type_name) else {
        return Some(plain(type_name).rsplit_once('*')?.0.trim().to_owned());
    };
    let inner: String = lengths[1..].iter().map(|length| format!("[{length}]")).collect();
    Some(format!("{base} {inner}").trim().to_owned())
}

/// Without qualifiers, references and array lengths: `float` for `const float (&)[5][7]`.
pub fn innermost(type_name: &str) -> String {
    let base = split_array(type_name).map_or_else(|| plain(type_name), |(base, _)| base);
    let words = base.trim_end_matches('&').split_whitespace();
    words.filter(|word| !matches!(*word, "const" | "volatile" | "struct" | "class")).collect::<Vec<_>>().join(" ")
}

pub fn array_of(element: &str, length: usize) -> String {
    let (base, lengths) = split_array(element).unwrap_or((plain(element), Vec::new()));
    format!("{base} {}", [length].iter().chain(&lengths).map(|length| format!("[{length}]")).collect::<String>())
}

/// The type of `&value`, without address spaces.
pub fn pointer_to(type_name: &str) -> String {
    // A type's name comes from debug information, and must not call the debugger's own functions.
    let plain = plain(type_name).replace('$', "");
    match plain.find('[').filter(|_| split_array(type_name).is_some()) {
        Some(at) => format!("{}(*){}", &plain[..at], &plain[at..]),
        None => format!("{plain} *"),
    }
}

pub fn is_reference(type_name: &str) -> bool {
    let plain = plain(type_name);
    plain.ends_with('&') || plain.contains("&)[")
}

/// Also for a function without debug information.
pub fn is_function(type_name: &str) -> bool {
    type_name.ends_with(')') && !type_name.contains("(*)") || type_name.starts_with("<text")
}

fn split_array(type_name: &str) -> Option<(String, Vec<usize>)> {
    if !type_name.contains('[') {
        return None;
    }
    let plain = plain(type_name);
    let parts = ARRAY.captures(&plain)?;
    // `float (*)[7]` is a pointer.
    if parts[1].ends_with(')') {
        return None;
    }
    let lengths = parts[3].split_terminator(']').map(|length| length[1..].parse().unwrap_or(0));
    Some((parts[1].to_owned(), lengths.collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrays_are_told_from_pointers_to_them() {
        assert_eq!(array_lengths("@generic float (& @local)[5][7]"), [5, 7]);
        assert_eq!(array_lengths("@shared float []"), [0]);
        assert_eq!(array_lengths("char *[3]"), [3]);
        assert!(array_lengths("float (*)[7]").is_empty());
        assert!(array_lengths("std::unique_ptr<int []>").is_empty());
        assert_eq!(element("@shared float [5][7]").unwrap(), "float [7]");
        assert_eq!(element("const @generic __half * @parameter").unwrap(), "const __half");
        assert_eq!(innermost("const @generic float (& @local)[5][7]"), "float");
    }
}
