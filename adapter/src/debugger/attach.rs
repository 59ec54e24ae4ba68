//! Processes that the debugger did not start, and machines that it is not on.

use super::Debugger;
use super::paths::file_word;
use crate::mi::{Command, Pace};
use crate::os::shell_word;
use crate::{Error, Result};
use mi_parser::Fields;
use std::path::Path;
use std::time::Duration;

/// gdb answers before a process that it attaches to has stopped.
const STOP_POLLS: u32 = 1500;
const STOP_INTERVAL: Duration = Duration::from_millis(20);
const PTRACE_ADVICE: &str =
    " It may be another user's or under another debugger, or `sysctl kernel.yama.ptrace_scope` may not be 0.";

impl Debugger {
    pub async fn attach(&self, pid: u32) -> Result<()> {
        self.attach_and_stop(pid).await.map_err(|cause| {
            let advice = match &cause {
                Error::Refused(why) if why.contains("not permitted") => PTRACE_ADVICE,
                _ => "",
            };
            Error::NotStarted(format!("Cannot attach to process {pid}: {cause}{advice}"))
        })
    }

    async fn attach_and_stop(&self, pid: u32) -> Result<()> {
        let command = match self.dialect.gpu() {
            Some(gpu) => gpu.attach_command(self, pid).await,
            None => None,
        };
        let command = command.unwrap_or(Command::new("-target-attach").arg(pid));
        self.mi.send(command.at_pace(Pace::Waiting).showing_warnings()).await?;
        for _ in 0..STOP_POLLS {
            if self.find_stop().await?.is_some() {
                return Ok(());
            }
            tokio::time::sleep(STOP_INTERVAL).await;
        }
        fail!("it does not stop")
    }

    pub async fn connect(&self, address: &str, is_extended: bool) -> Result<()> {
        let protocol = if is_extended { "extended-remote" } else { "remote" };
        self.has_server.set(true);
        let command = Command::new(&format!("-target-select {protocol} {address}"));
        self.mi.send(command.at_pace(Pace::Waiting)).await.map(drop)
    }

    pub fn has_server(&self) -> bool {
        self.has_server.get()
    }

    /// For when the user's own commands may have connected to a server.
    pub async fn look_for_server(&self) -> Result<()> {
        let connections = self.mi.send(Command::console("info connections")).await?.console;
        self.has_server.set(connections.contains("remote "));
        Ok(())
    }

    /// Names the file that a server is to start.
    pub async fn name_program_on_server(&self, program: &Path) -> Result<()> {
        self.mi.send(Command::console(&format!("set remote exec-file {}", program.display()))).await.map(drop)
    }

    pub async fn has_process(&self) -> Result<bool> {
        Ok(self.inferiors().await?.iter().any(|inferior| inferior.str("pid").is_some()))
    }

    pub(super) async fn inferiors(&self) -> Result<Vec<Fields>> {
        Ok(self.mi.send(Command::new("-list-thread-groups")).await?.fields.rows("groups").cloned().collect())
    }

    pub async fn detach(&self) -> Result<()> {
        self.leave_devices();
        self.mi.send(Command::new("-target-detach").at_pace(Pace::Waiting)).await.map(drop)
    }

    /// Whether a process on the debugger's machine lives.
    pub async fn is_alive(&self, pid: u32) -> bool {
        if !self.mi.is_remote() {
            return crate::os::process::exists(pid);
        }
        let reply = self.mi.send(Command::console(&format!("shell kill -s 0 {pid} 2>/dev/null && echo alive"))).await;
        reply.is_ok_and(|reply| reply.console.contains("alive"))
    }

    pub async fn kill(&self) -> Result<()> {
        self.leave_devices();
        self.mi.send(Command::console("kill")).await.map(drop)
    }

    /// So that the next command means the program, and not a GPU.
    fn leave_devices(&self) {
        if self.dialect.has_device_processes() {
            self.mi.post(Command::console("inferior 1"));
        }
    }

    /// The start of a file on the debugger's machine, or else on the server's.
    pub async fn read_remote_file(&self, path: &Path, limit: usize) -> Result<Vec<u8>> {
        if self.mi.is_remote() {
            // The shell writes straight into the MI stream, where only hex is harmless.
            let quoted = shell_word(&path.to_string_lossy());
            let line = format!(
                "shell test -f {quoted} && test -r {quoted} && od -An -v -tx1 -N {limit} <{quoted} && echo end"
            );
            let text = self.mi.send(Command::console(&line)).await?.console;
            if let Some(hex) = text.trim_end().strip_suffix("end") {
                return Ok(hex.split_whitespace().flat_map(|byte| u8::from_str_radix(byte, 16)).collect());
            }
        } else if self.has_server.get() {
            let unwritable = |cause| error!("Cannot keep a copy of {}: {cause}", path.display());
            let copy = tempfile::NamedTempFile::new().map_err(unwritable)?;
            let [from, to] = [path, copy.path()].map(|path| file_word(&path.to_string_lossy()));
            let command = Command::console(&format!("remote get {from} {to}"));
            self.mi.send(command.at_pace(Pace::Laborious)).await?;
            let mut bytes = std::fs::read(copy.path()).map_err(unwritable)?;
            bytes.truncate(limit);
            return Ok(bytes);
        }
        fail!("{} cannot be read on the remote machine", path.display())
    }
}
