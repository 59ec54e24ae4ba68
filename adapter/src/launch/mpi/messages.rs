//! What a rank's stub and the adapter tell each other, each as a line of JSON, before MI begins.

use super::Identity;
use crate::launch::handover::Handover;
use crate::os::{Environment, streams::read_line};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use tokio::io::AsyncBufRead;

/// Among the MI commands, this tells the stub the program's exit code.
pub const EXIT_LINE: &str = "#exit ";
/// The stub's first line, which a login script's output may precede.
pub const GREETING: &str = "gpusan-dap:stub";
pub const MAX_LINE: u64 = 16 << 20;

/// Goes to the adapter's socket, or from another node through the job's output.
#[derive(Serialize, Deserialize)]
pub struct Arrival {
    pub identity: Option<Identity>,
    pub host: String,
    pub slurm_job: Option<u64>,
    /// Absent for a rank that only tells the job's size.
    pub socket: Option<Result<PathBuf, String>>,
}

#[derive(Serialize, Deserialize)]
pub struct Wish {
    pub debugger: Option<PathBuf>,
    pub debugger_arguments: Vec<String>,
    /// What the configuration sets for the program, and the launcher may not have brought along.
    pub environment: Environment,
    /// Undoes what of that would harm the debugger.
    pub debuggers_environment: Environment,
}

#[derive(Serialize, Deserialize)]
pub struct Started {
    pub debugger: String,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub directory: Option<PathBuf>,
    pub environment: Environment,
    pub handover: Handover,
    pub warnings: Vec<String>,
    pub fallback_warning: Option<String>,
}

/// Begins an arrival in the job's output. The folder's name is random, so no program prints it by chance.
pub fn mark(folder: &Path) -> String {
    format!("{}:", folder.file_name().unwrap_or_default().display())
}

pub fn adapters_socket(folder: &Path) -> PathBuf {
    folder.join("socket")
}

pub fn line(message: &impl Serialize) -> String {
    serde_json::to_string(message).unwrap_or_default() + "\n"
}

pub async fn read<T: DeserializeOwned>(input: &mut (impl AsyncBufRead + Unpin)) -> Option<T> {
    serde_json::from_slice(&read_line(input, MAX_LINE).await?).ok()
}

/// A folder that only this user can enter, with a name that leaves room for a socket's.
pub fn private_folder() -> std::io::Result<tempfile::TempDir> {
    let parent = Some(std::env::temp_dir()).filter(|folder| folder.as_os_str().len() < 60 && folder.is_dir());
    tempfile::Builder::new()
        .prefix("gpusan-dap-")
        .rand_bytes(16)
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir_in(parent.unwrap_or("/tmp".into()))
}
