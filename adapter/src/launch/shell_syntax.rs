//! Warns of shell syntax in `args` and variables. cppdbg hands them to a shell, and here they stay literal.

use super::Config;
use regex::Regex;
use std::sync::LazyLock;

/// Each kind of syntax, and what to write in its place. `<b>` is markup, and `a|b` a pattern.
static SYNTAX: [(LazyLock<Regex>, &str); 5] = [
    (regex!(r"(?:^|\s)0?<[^>\s]*(?:$|\s)"), "For `<`, set `stdinFile`."),
    (regex!(r"(?:^|\s)[1&]?>"), "For `>`, set `stdoutFile`."),
    (regex!(r"(?:^|\s)[2&]>"), "For `2>`, set `stderrFile`."),
    (regex!(r"(?:^|\s)\|&?(?:$|\s)"), "For `|`, pass the data through `stdinFile` or `stdoutFile`."),
    (
        regex!(r"\$[{(A-Za-z_]"),
        "For `$NAME`, write the value itself, or `${env:NAME}`, which VS Code and nvim-dap replace.",
    ),
];

/// Names the places, and shows none of their text, which may be secret.
pub fn warning(config: &Config) -> Option<String> {
    let arguments = config.arguments.0.iter().map(|word| ("`args`".to_owned(), word));
    let variables = [("environment", &config.environment), ("env", &config.env)].into_iter().flat_map(|(key, all)| {
        all.0.iter().filter_map(move |(name, value)| Some((format!("{name} in `{key}`"), value.as_ref()?)))
    });
    // The regular expressions take time to compile, which most launches need not spend.
    let suspects = arguments.chain(variables).filter(|(_, text)| text.contains(['<', '>', '|', '$']));
    let (mut places, mut advice) = (Vec::new(), Vec::new());
    for (place, text) in suspects {
        // The loader expands this one itself.
        let text = text.replace("$ORIGIN", "").replace("${ORIGIN}", "");
        for (_, remedy) in SYNTAX.iter().filter(|(pattern, _)| pattern.is_match(&text)) {
            places.extend((!places.contains(&place)).then(|| place.clone()));
            advice.extend((!advice.contains(remedy)).then_some(*remedy));
        }
    }
    let (places, advice) = (places.join(", "), advice.join(" "));
    (!places.is_empty()).then(|| format!("No shell reads {places}: the program gets that text as it is. {advice}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn only_what_a_shell_would_act_on_is_warned_of() {
        let warnings = |word: &str| Config::parse(&json!({"args": ["x", word]})).unwrap().1;
        for (word, key) in [
            ("<", "`stdinFile`"),
            ("<in.txt", "`stdinFile`"),
            (">>", "`stdoutFile`"),
            ("> out", "`stdoutFile`"),
            ("2>&1", "`stderrFile`"),
            ("&>log", "`stderrFile`"),
            ("|", "`|`"),
            ("--in=$HOME/a", "${env:NAME}"),
            ("${HOME}", "${env:NAME}"),
        ] {
            assert!(matches!(&warnings(word)[..], [only] if only.contains(key)), "{word}: {:?}", warnings(word));
        }
        for word in ["a->b", "x>3", "<b>", "a|b", "^a$", "$5", "$ORIGIN/lib", "vector<int>"] {
            assert_eq!(warnings(word), [""; 0], "{word}");
        }
    }
}
