//! The MI conversation of a self-test, without the names of the user and the machine.

use crate::doctor::Check;
use regex::{Captures, Regex};
use std::path::Path;
use std::sync::LazyLock;

/// What stands for the self-test's temporary folder. A replay puts its own there.
const FOLDER: &str = "/self-test";
const HOME: &str = "/home/user";

static MI_LINE: LazyLock<Regex> = regex!(r"(?m)^\S+ +mi: (.*)$");
static ANY_HOME: LazyLock<Regex> = regex!(r"/(?:home|Users)/[\w.@-]+");

pub struct Scrubber {
    /// What is private, and what stands for it. Longer names come first.
    names: Vec<(String, &'static str)>,
}

impl Scrubber {
    pub fn for_this_machine(folder: &Path) -> Self {
        let account = nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten();
        let homes = [dirs::home_dir(), account.as_ref().map(|account| account.dir.clone())].into_iter().flatten();
        let homes = homes.flat_map(|home| [home.canonicalize().ok(), Some(home)]).flatten();
        let homes: Vec<_> = homes.map(|home| home.to_string_lossy().trim_end_matches('/').to_owned()).collect();
        let host = nix::unistd::gethostname().unwrap_or_default();
        let user = account.map(|account| account.name).or(std::env::var("USER").ok());
        Self::new(&folder.to_string_lossy(), &homes, user.as_deref(), &host.to_string_lossy())
    }

    fn new(folder: &str, homes: &[String], user: Option<&str>, host: &str) -> Self {
        let mut names = vec![(folder.to_owned(), FOLDER)];
        names.extend(homes.iter().map(|home| (home.clone(), HOME)));
        // Clusters have more homes than one, such as /scratch/NAME.
        names.extend(user.map(|user| (format!("/{user}"), "/user")));
        names.extend([host, host.split('.').next().unwrap_or_default()].map(|host| (host.to_owned(), "host")));
        names.retain(|(name, _)| !name.is_empty());
        Self { names }
    }

    fn scrub(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (name, public) in &self.names {
            text = replace_whole(&text, name, public);
            // gdb gives memory in hex. Its length must stay, and a short name would match numbers.
            if name.len() >= 4 {
                let hex: String = name.bytes().map(|byte| format!("{byte:02x}")).collect();
                text = text.replace(&hex, &"78".repeat(name.len()));
            }
        }
        ANY_HOME.replace_all(&text, HOME).into_owned()
    }

    /// `logs` are the sessions' `logFile`s, by name.
    pub fn recording(&self, debugger: &str, checks: &[Check], logs: &[(&str, String)]) -> String {
        let mut text = format!("# gpusan-dap {} self-test with {debugger}\n", env!("CARGO_PKG_VERSION"));
        text.extend(crate::doctor::check::table(checks, false).lines().flat_map(|line| ["# ", line, "\n"]));
        for (name, log) in logs {
            text.push_str(&format!("session {name}\n"));
            text.extend(MI_LINE.captures_iter(log).map(|line: Captures| format!("{}\n", line[1].trim_end())));
        }
        self.scrub(&text)
    }
}

/// Spares longer words and MI's keys, so that a host called `cuda` or `line` leaves the conversation readable.
fn replace_whole(text: &str, name: &str, public: &str) -> String {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '-';
    let (mut scrubbed, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(name) {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let follows_escape = before.ends_with("\\n") || before.ends_with("\\t");
        let starts_word = name.starts_with('/') || follows_escape || !before.ends_with(is_in_word);
        if starts_word && !after.starts_with(is_in_word) && !after.starts_with('=') {
            scrubbed.extend([&text[done..at], public]);
            done = at + name.len();
        }
    }
    scrubbed + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn homes_and_hosts_go_wherever_they_are() {
        let scrubber = Scrubber::new("/u/me/tmp/t1", &["/u/me".into()], Some("me"), "node7.lab.example");
        let scrubbed = scrubber.scrub(
            r#"~"/u/me/tmp/t1/a.cu -I/u/me/env /scratch/me/x /home/other/lib /u/media\nnode7: me@node7.lab.example" 2f752f6d65"#,
        );
        let wanted =
            r#"~"/self-test/a.cu -I/home/user/env /scratch/user/x /home/user/lib /u/media\nhost: me@host" 7878787878"#;
        assert_eq!(scrubbed, wanted);
    }

    #[test]
    fn a_host_named_like_a_word_of_mi_leaves_it_alone() {
        let line = r#"-cuda-info-warps ^done,cuda={cuda_thread="1"}"#;
        assert_eq!(Scrubber::new("/tmp/t", &[], None, "cuda").scrub(line), line);
    }
}
