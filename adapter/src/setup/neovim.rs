//! The Lua for nvim-dap.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub fn configuration(command: &Path) -> String {
    let launching = include_str!("neovim.lua").replacen("COMMAND", &lua_string(command), 1);
    format!("{launching}\n{}", include_str!("neovim_commands.lua"))
}

fn lua_string(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03}"),
    };
    format!("\"{}\"", path.as_os_str().as_bytes().iter().map(escape).collect::<String>())
}
