//! The entries for Helix's `languages.toml`. Helix merges them, key by key, into its own and the user's earlier ones.

use regex::Regex;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

static NAME: LazyLock<Regex> = regex!(r#"(?m)^\s*name\s*=\s*["']([^"']*)"#);
static FILE_TYPES: LazyLock<Regex> = regex!(r"(?m)^\s*file-types\s*=.*");

const HEADING: &str =
    "# gpusan-dap. Helix has one debugger for each language, so this takes the place of lldb-dap in C and C++.\n";

struct Language {
    name: &'static str,
    /// A list of file types replaces Helix 25.07's, so that is repeated before what it lacks.
    file_types: Option<(&'static str, &'static str)>,
}

const LANGUAGES: &[Language] = &[
    Language { name: "c", file_types: None },
    Language {
        name: "cpp",
        file_types: Some((
            concat!(
                r#""cc", "hh", "c++", "cpp", "hpp", "h", "ipp", "tpp", "cxx", "hxx", "ixx", "txx", "ino", "C", "H", "#,
                r#""cu", "cuh", "cppm", "h++", "ii", "inl", { glob = ".hpp.in" }, { glob = ".h.in" }"#
            ),
            r#""hip""#,
        )),
    },
    Language { name: "opencl", file_types: None },
    Language {
        name: "fortran",
        file_types: Some((
            r#""f", "for", "f90", "f95", "f03""#,
            r#""f08", "F", "F90", "F95", "F03", "F08", "cuf", "CUF""#,
        )),
    },
    Language { name: "python", file_types: None },
    // So that a report can be started while it is on the screen.
    Language { name: "log", file_types: None },
];

pub fn configuration(command: &Path) -> String {
    let users_file = dirs::config_dir()
        .and_then(|folder| crate::os::files::read(&folder.join("helix/languages.toml"), 16 << 20).ok());
    let users_file = String::from_utf8_lossy(users_file.as_deref().unwrap_or_default());
    let debugger = include_str!("helix.toml").replacen("command = COMMAND", &command_keys(command), 1);
    let entry = |language: &Language| {
        format!("\n[[language]]\nname = \"{}\"\n{}\n{debugger}", language.name, file_types(language, &users_file))
    };
    let is_wanted = |language: &&Language| language.name != "python" || !keeps_own_debugger(language, &users_file);
    HEADING.to_owned() + &LANGUAGES.iter().filter(is_wanted).map(entry).collect::<String>()
}

fn entries<'a>(language: &'a Language, users_file: &'a str) -> impl Iterator<Item = &'a str> {
    users_file.split("[[language]]").filter(|entry| NAME.captures(entry).is_some_and(|name| &name[1] == language.name))
}

/// gpusan-dap does not stop at Python's own lines, so it is no substitute for a debugger that does.
fn keeps_own_debugger(language: &Language, users_file: &str) -> bool {
    let has_own =
        entries(language, users_file).any(|entry| entry.contains("debugger") && !entry.contains("gpusan-dap"));
    if has_own {
        eprintln!("gpusan-dap: your own debugger for {} is kept.", language.name);
    }
    has_own
}

/// The line that adds file types, unless it would replace a list of the user's.
fn file_types(language: &Language, users_file: &str) -> String {
    let Some((built_in, added)) = language.file_types else { return String::new() };
    let ours = format!("file-types = [{built_in}, {added}]");
    let has_own_list = entries(language, users_file)
        .any(|entry| FILE_TYPES.find(entry).is_some_and(|list| list.as_str().trim() != ours));
    if has_own_list {
        eprintln!("gpusan-dap: your own file-types for {} are kept. See that they have {added}.", language.name);
        return String::new();
    }
    ours + "\n"
}

fn command_keys(command: &Path) -> String {
    if let Some(text) = command.to_str() {
        return format!("command = {}", toml_string(text));
    }
    // TOML holds only Unicode, so a shell spells the other bytes.
    let octal: String = command.as_os_str().as_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!("command = \"/bin/sh\"\nargs = [\"-c\", {}]", toml_string(&format!("exec \"$(printf '{octal}')\"")))
}

/// JSON's escapes are TOML's too, but TOML needs one more.
fn toml_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}
