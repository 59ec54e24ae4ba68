//! What the editor can do, and its quirks.

use serde_json::Value;

#[derive(Clone, Copy, Debug, Default)]
pub struct Editor {
    /// Helix shows one level of variables and one line of a console reply, fetches every thread's stack if told that
    /// all have stopped, and selects no thread at the first stop.
    pub is_helix: bool,
    /// Emacs's dape prints a fault's description by itself, and drops `important` output and the progress that it asks for.
    pub is_dape: bool,
    /// It opens the innermost frame's file, even if that frame is marked as subtle.
    pub opens_first_frame: bool,
    pub supports_invalidated: bool,
    pub supports_progress: bool,
    pub opens_terminals: bool,
    /// It is VS Code with this adapter's extension, which marks a fault in the source by itself.
    pub has_extension: bool,
    /// Integers are in hex, unless a request says otherwise.
    pub shows_hex: bool,
    counts_lines_from_zero: bool,
    counts_columns_from_zero: bool,
}

impl Editor {
    pub fn new(initialize: &Value) -> Self {
        let id = initialize["clientID"].as_str().unwrap_or_default();
        Self {
            is_helix: id == "hx",
            is_dape: id == "dape",
            opens_first_frame: matches!(id, "hx" | "neovim" | "dape"),
            supports_invalidated: initialize["supportsInvalidatedEvent"] == true,
            supports_progress: initialize["supportsProgressReporting"] == true && id != "dape",
            opens_terminals: initialize["supportsRunInTerminalRequest"] == true,
            counts_lines_from_zero: initialize["linesStartAt1"] == false,
            counts_columns_from_zero: initialize["columnsStartAt1"] == false,
            ..Self::default()
        }
    }

    /// The category of output that the user must not miss.
    pub fn grave_output(self) -> &'static str {
        if self.is_dape { "stderr" } else { "important" }
    }

    pub fn line_out(self, line: u32) -> i64 {
        i64::from(line) - i64::from(self.counts_lines_from_zero)
    }

    pub fn line_in(self, line: i64) -> Option<u32> {
        u32::try_from(line.checked_add(self.counts_lines_from_zero.into())?)
            .ok()
            .filter(|line| (1..=i32::MAX as u32).contains(line))
    }

    pub fn first_column(self) -> i64 {
        (!self.counts_columns_from_zero).into()
    }
}
