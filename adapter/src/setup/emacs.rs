//! The Emacs Lisp for dape.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub fn configuration(command: &Path) -> String {
    include_str!("emacs.el").replacen("COMMAND", &lisp_string(command), 1)
}

/// Emacs gives a string of octal escapes to the system byte for byte.
fn lisp_string(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", path.as_os_str().as_bytes().iter().map(escape).collect::<String>())
}
