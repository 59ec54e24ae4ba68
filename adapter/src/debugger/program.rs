//! Getting a program or a dump into the debugger.

use super::dialect::{DumpedFault, Options};
use super::paths::{file_word, is_plain};
use super::{Debugger, RawStop};
use crate::binary::Dump;
use crate::mi::{Command, Pace};
use crate::{Error, Result};
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

static LAST_SIGNAL: LazyLock<Regex> = regex!(r"terminated with signal (\w+), ([^\n]*?)\.?\n");

impl Debugger {
    pub async fn configure(&self, options: &Options) -> Result<()> {
        for command in self.dialect.setup(options) {
            self.mi.send(command.showing_warnings()).await?;
        }
        Ok(())
    }

    pub async fn find_libraries_in(&self, sysroot: Option<&Path>, folders: Option<&str>) -> Result<()> {
        let sysroot = match sysroot {
            Some(root) => Some(format!("set sysroot {}", self.literal_path(root).await?)),
            None => None,
        };
        let folders = folders.map(|folders| format!("set solib-search-path {}", folders.replace(';', ":")));
        self.do_all(sysroot.iter().chain(&folders).map(|line| Command::console(line))).await
    }

    pub async fn load_program(&self, program: &Path) -> Result<()> {
        let command =
            Command::new(&format!("-file-exec-and-symbols {}", file_word(&self.literal_path(program).await?)));
        match self.mi.send(command.at_pace(Pace::Laborious).showing_warnings()).await {
            Err(Error::Refused(why)) => Err(Error::NotStarted(why)),
            reply => reply.map(drop),
        }
    }

    pub(super) async fn do_all(&self, commands: impl IntoIterator<Item = Command>) -> Result<()> {
        self.mi.send_all(commands).await.into_iter().try_for_each(|reply| reply.map(drop))
    }

    /// Also returns the waves that have faulted, if the debugger lists them. The stop is then the last one's.
    pub async fn open_dump(&self, dump: &Dump) -> Result<(RawStop, Vec<DumpedFault>)> {
        let (target, shown) = (self.dialect.dump_target(dump.is_gpu_only), dump.path.display());
        let open = |word: &str| {
            let command = Command::new(&format!("-target-select {target} {word}"));
            self.mi.send(command.at_pace(Pace::Laborious).showing_warnings())
        };
        let path = self.literal_path(&dump.path_for_debugger()).await?;
        // Newer versions of gdb need quotes. Older ones take them for a part of the name, and say so.
        let word = if is_plain(&path) { path.clone() } else { file_word(&path) };
        let reply = match open(&word).await {
            Err(Error::Refused(why)) if word != path && why.contains(&word) => open(&path).await,
            reply => reply,
        };
        let reply = reply.map_err(|cause| error!("{} cannot open {shown}: {cause}", self.name()))?;
        let mut fields = reply.fields;
        fields.push("reason", "signal-received");
        if let Some(orphan) = dump.orphan {
            fields.push("orphan-exception", &orphan.exception.to_string());
            fields.push("orphan-pc", &orphan.pc.map(|pc| format!("{pc:#x}")).unwrap_or_default());
        }
        let faults = self.dialect.dumped_faults(&reply.console);
        if let Some(fault) = faults.last() {
            fields.push("thread-id", &fault.thread.to_string());
            fields.push("signal-name", &fault.signal);
            fields.push("signal-meaning", &fault.meaning);
        } else if let Some(signal) = LAST_SIGNAL.captures(&reply.console) {
            fields.push("signal-name", &signal[1]);
            fields.push("signal-meaning", &signal[2]);
        }
        let stop = self.find_stop_with(fields).await?;
        Ok((stop.ok_or_else(|| error!("{shown} holds no threads; it may be cut short"))?, faults))
    }
}
