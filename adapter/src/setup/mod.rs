//! `gpusan-dap setup`: configurations to paste into an editor.

use std::io::Write;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Options {
    editor: Editor,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Editor {
    Neovim,
    Helix,
    Vscode,
}

pub fn run(options: &Options) -> ExitCode {
    let text = match options.editor {
        Editor::Neovim => include_str!("neovim.lua"),
        Editor::Helix => include_str!("helix.toml"),
        Editor::Vscode => include_str!("launch.json"),
    };
    print(text.as_bytes())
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
