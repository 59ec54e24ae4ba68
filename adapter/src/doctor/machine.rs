//! The files, variables and tools of the machine that is checked.

use crate::os::Group;
use crate::os::files::expand;
use crate::vendor::{self, Vendor};
use regex::Regex;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

/// A vendor's tool can hang on a sick driver.
pub const TOOL_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_OUTPUT: u64 = 1 << 20;

/// rocminfo sends these to a pipe too.
static COLOUR: LazyLock<Regex> = regex!(r"\x1b\[[0-9;]*m");

pub struct Machine {
    root: PathBuf,
}

impl Machine {
    /// The machine whose `/dev`, `/proc`, `/sys`, `/etc` and `/opt` are under `root`.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    pub fn path(&self, absolute: &str) -> PathBuf {
        self.root.join(absolute.trim_start_matches('/'))
    }

    pub fn has(&self, absolute: &str) -> bool {
        self.path(absolute).exists()
    }

    pub fn read(&self, absolute: &str) -> Option<String> {
        read(&self.path(absolute))
    }

    /// A last `*` matches any ending. The highest version comes first.
    pub fn matching(&self, pattern: &str) -> Vec<PathBuf> {
        expand(self.path(pattern)).into_iter().filter(|path| path.exists()).collect()
    }

    /// The folders that the variables name, and then those that match. Each is listed once, whatever links to it.
    pub fn folders(&self, variables: &[&str], patterns: &[&str]) -> Vec<PathBuf> {
        let named = variables.iter().filter_map(|name| variable(name)).map(PathBuf::from);
        distinct(named.chain(patterns.iter().flat_map(|pattern| self.matching(pattern))))
    }

    pub fn installations(&self, vendor: Vendor) -> Vec<PathBuf> {
        distinct(vendor.roots(&self.root))
    }

    /// Every copy of one of a vendor's tools, in the order in which a launch prefers them.
    pub fn tools(&self, vendor: Vendor, name: &str) -> Vec<PathBuf> {
        tools_in(self.installations(vendor), name)
    }

    pub fn tool(&self, vendor: Vendor, name: &str) -> Option<PathBuf> {
        self.tools(vendor, name).into_iter().next()
    }

    /// Every copy of a vendor's debugger, or of plain gdb.
    pub fn debuggers(&self, vendor: Option<Vendor>) -> Vec<PathBuf> {
        tools_in(vendor.map(|vendor| self.installations(vendor)).unwrap_or_default(), vendor::debugger_name(vendor))
    }

    /// The vendor of this machine's GPU.
    pub fn vendor(&self) -> Option<Vendor> {
        vendor::of_machine(&self.root, |vendor| !self.debuggers(Some(vendor)).is_empty())
    }

    pub fn has_driver(&self, vendor: Vendor) -> bool {
        vendor.facts().driver.is_some_and(|driver| self.has(driver))
    }

    /// The folders in `/sys` of a vendor's display controllers and accelerators, with or without a driver.
    pub fn pci_devices(&self, vendor: Vendor) -> Vec<PathBuf> {
        let is_wanted = |device: &PathBuf| {
            let class = read(&device.join("class")).unwrap_or_default();
            read(&device.join("vendor")).as_deref() == Some(vendor.facts().pci_id)
                && ["0x03", "0x12"].iter().any(|wanted| class.starts_with(wanted))
        };
        self.matching("/sys/bus/pci/devices/*").into_iter().filter(is_wanted).collect()
    }

    pub fn kernel_release(&self) -> Option<String> {
        self.read("/proc/sys/kernel/osrelease")
    }
}

/// On PATH, and then in each folder's `bin`.
pub fn tools_in(folders: Vec<PathBuf>, name: &str) -> Vec<PathBuf> {
    let installed = folders.into_iter().filter_map(|folder| which::which(folder.join("bin").join(name)).ok());
    distinct(which::which(name).into_iter().chain(installed))
}

/// Without those that do not exist, or are an earlier one under another name.
pub fn distinct(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = std::collections::HashSet::new();
    paths.into_iter().filter(|path| path.canonicalize().is_ok_and(|real| seen.insert(real))).collect()
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn read(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).trim().to_owned())
}

/// The value in a line such as `ID="debian"`, `Model: H100` or `simd_count 304`.
pub fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(['=', ':', ' ']))?;
    Some(value.trim().trim_matches(['"', '\'']))
}

/// The first two numbers of `6.8.0-45-generic`.
pub fn major_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split(|letter: char| !letter.is_ascii_digit()).map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

/// What a tool prints, or why it failed.
pub async fn output_of(mut command: Command, timeout: Duration) -> Result<String, String> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = Group::start(command, Duration::ZERO).map_err(|cause| cause.to_string())?;
    let (stdout, stderr) = (group.leader.stdout.take(), group.leader.stderr.take());
    let run = async { tokio::join!(text_of(stdout), text_of(stderr), group.leader.wait()) };
    match tokio::time::timeout(timeout, run).await {
        Ok((printed, _, Ok(status))) if status.success() => Ok(printed),
        Ok((printed, errors, Ok(status))) => {
            Err(format!("{status}\n{printed}\n{errors}").replace("\n\n", "\n").trim().into())
        }
        Ok((_, _, Err(cause))) => Err(cause.to_string()),
        Err(_) => Err(format!("no answer in {} s", timeout.as_secs())),
    }
}

pub async fn ask(tool: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new(tool);
    command.args(arguments);
    output_of(command, TOOL_TIMEOUT).await
}

async fn text_of(pipe: Option<impl AsyncRead + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        let _ = pipe.take(MAX_OUTPUT).read_to_end(&mut bytes).await;
    }
    COLOUR.replace_all(&String::from_utf8_lossy(&bytes), "").trim().to_owned()
}
