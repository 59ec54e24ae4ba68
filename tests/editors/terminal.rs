//! Helix on a screen of 120 by 40, in a tmux server of its own.

use crate::workspace::{Workspace, output};
use gpusan_dap_tests::{TIMEOUT, tools};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

/// A line of the debug menu, which stays open until Escape.
const MENU: &str = "Disable exception breakpoints";

pub struct Helix<'a> {
    workspace: &'a Workspace,
}

impl<'a> Helix<'a> {
    /// Sets Helix up, and opens a file.
    pub fn open(workspace: &'a Workspace, file: impl AsRef<Path>) -> Self {
        workspace.set_up(&tools::adapter(), "helix");
        Self::open_as_it_is(workspace, file)
    }

    pub fn open_as_it_is(workspace: &'a Workspace, file: impl AsRef<Path>) -> Self {
        let helix = Self { workspace };
        // A language server that happens to be installed would write in the status line.
        std::fs::write(workspace.path("config/helix/config.toml"), "editor.lsp.enable = false\n").unwrap();
        output(
            helix.tmux().args(["new-session", "-d", "-x", "120", "-y", "40"]).arg(tools::helix()).arg(file.as_ref()),
        );
        helix.shows(" NOR ");
        helix
    }

    /// Types a `:` command, and waits for a status line with `answer`, which it returns.
    #[track_caller]
    pub fn command(&self, line: &str, answer: &str) -> String {
        output(self.tmux().args(["send-keys", "-l", line]));
        self.wait("the command", |screen| status(screen).starts_with(line));
        self.press("Enter");
        self.says(answer)
    }

    #[track_caller]
    pub fn evaluate(&self, line: &str, answer: &str) -> String {
        self.command(&format!(":debug-eval '{line}'"), answer)
    }

    /// Presses a key of the `Space G` menu, and leaves it.
    #[track_caller]
    pub fn menu(&self, key: &str) {
        self.enter_menu(key);
        self.leave_menu();
    }

    /// Resumes, and waits until the cursor is on a line.
    #[track_caller]
    pub fn run_to(&self, key: &str, line: u32) {
        self.enter_menu(key);
        self.is_on_line(line);
        self.leave_menu();
    }

    #[track_caller]
    pub fn toggle_breakpoint(&self, line: u32) {
        self.command(&format!(":goto {line}"), "");
        self.is_on_line(line);
        self.menu("b");
        // Away from it, so that being there later means a stop.
        self.command(":goto 1", "");
        self.is_on_line(1);
    }

    /// Opens the variables, which must show each of `rows`. The popup has 26 lines, and does not scroll.
    #[track_caller]
    pub fn lists(&self, rows: &[&str]) {
        self.enter_menu("v");
        self.wait(&rows.join(", "), |screen| screen.contains("▸ ") && rows.iter().all(|row| screen.contains(row)));
        self.press("Escape");
        self.wait("the variables to close", |screen| !screen.contains("▸ "));
        self.leave_menu();
    }

    /// Picks the thread whose name fits `filter`.
    #[track_caller]
    pub fn switch_thread(&self, filter: &str) {
        self.enter_menu("s");
        self.press("t");
        self.shows("state");
        output(self.tmux().args(["send-keys", "-l", filter]));
        self.wait("one thread to fit", |screen| screen.contains(filter) && screen.contains(" 1/"));
        self.press("Enter");
        self.wait("the picker to close", |screen| !screen.contains(filter));
        self.leave_menu();
    }

    /// Ends the session, and waits until Helix knows it.
    #[track_caller]
    pub fn terminate(&self) {
        self.enter_menu("t");
        self.says("Terminated debugging session");
        self.leave_menu();
    }

    /// The text of a stop appears even when Helix is confused, but its cursor does not move.
    #[track_caller]
    pub fn is_on_line(&self, line: u32) {
        let position = format!(" sel  {line}:");
        self.wait(&position, |screen| screen.contains(&position));
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> String {
        let screen = self.wait(text, |screen| !status(screen).starts_with(':') && status(screen).contains(text));
        status(&screen).to_owned()
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        self.wait(text, |screen| screen.contains(text))
    }

    #[track_caller]
    fn enter_menu(&self, key: &str) {
        output(self.tmux().args(["send-keys", "Space", "G"]));
        self.shows(MENU);
        self.press(key);
    }

    /// A key that follows Escape at once would be read as Alt and that key.
    #[track_caller]
    fn leave_menu(&self) {
        self.press("Escape");
        self.wait("the menu to close", |screen| !screen.contains(MENU));
    }

    fn press(&self, key: &str) {
        output(self.tmux().args(["send-keys", key]));
    }

    #[track_caller]
    fn wait(&self, what: &str, is_there: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + TIMEOUT;
        loop {
            let screen = output(self.tmux().args(["capture-pane", "-p"]));
            if is_there(&screen) {
                return screen;
            }
            assert!(Instant::now() < deadline, "waited for {what:?}, and the screen is:\n{screen}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    fn tmux(&self) -> Command {
        let mut tmux = self.workspace.command(tools::tmux());
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.workspace.path("tmux"));
        tmux
    }
}

impl Drop for Helix<'_> {
    fn drop(&mut self) {
        let _ = self.tmux().arg("kill-server").output();
    }
}

fn status(screen: &str) -> &str {
    screen.lines().last().unwrap_or_default()
}
