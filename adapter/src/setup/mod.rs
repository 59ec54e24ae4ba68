//! `gpusan-dap setup`: configurations to paste into an editor.

mod emacs;
mod helix;
mod neovim;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Options {
    editor: Editor,
    /// What Neovim, Helix or Emacs is to run, such as `gpusan-dap` in a file that others share. By default, this executable.
    #[arg(long, value_name = "PROGRAM")]
    command: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Editor {
    /// Lua for nvim-dap, with commands for lanes, warps and wavefronts.
    #[value(alias = "nvim")]
    Neovim,
    /// Entries for languages.toml.
    #[value(alias = "hx")]
    Helix,
    /// Emacs Lisp for dape.
    Emacs,
    /// A launch.json, for the extension.
    #[value(alias = "code")]
    Vscode,
}

pub fn run(options: &Options) -> ExitCode {
    let command = options.command.clone().unwrap_or_else(this_program);
    let (text, advice) = match options.editor {
        Editor::Neovim => (
            neovim::configuration(&command),
            "Save this as ~/.config/nvim/after/plugin/gpusan.lua, or paste it after nvim-dap's own setup.",
        ),
        Editor::Helix => (helix::configuration(&command), "Append this to ~/.config/helix/languages.toml."),
        Editor::Emacs => (emacs::configuration(&command), "Paste this into your init file. It needs the dape package."),
        Editor::Vscode => (
            include_str!("launch.json").to_owned(),
            "Save this as .vscode/launch.json. It needs the gpusan-dap extension.",
        ),
    };
    let code = print(text.as_bytes());
    if std::io::stdout().is_terminal() {
        eprintln!("\n{advice}");
    }
    code
}

/// A whole path, as an editor's PATH may not be the shell's. A link on PATH is preferred: it outlasts an upgrade.
fn this_program() -> PathBuf {
    let Ok(this) = std::env::current_exe() else { return "gpusan-dap".into() };
    let on_path = which::which("gpusan-dap").ok();
    on_path.filter(|link| link.is_absolute() && link.canonicalize().is_ok_and(|file| file == this)).unwrap_or(this)
}

/// A reader that leaves early, as `head` does, is no error.
pub fn print(text: &[u8]) -> ExitCode {
    match std::io::stdout().write_all(text) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            eprintln!("gpusan-dap: cannot write: {cause}");
            ExitCode::from(2)
        }
        _ => ExitCode::SUCCESS,
    }
}
