//! Finds the debugger that fits.

use crate::Result;
use crate::debugger::dialect::{KNOWN, Kind};
use crate::key::Key;
use std::path::{Path, PathBuf};

pub struct Choice {
    pub path: PathBuf,
    pub warning: Option<String>,
}

/// `vendor` is the debugger that the program or dump needs for its GPU code.
pub fn choose(named: Option<&Path>, vendor: Option<&Kind>, is_dump: bool) -> Result<Choice> {
    if let Some(named) = named {
        let path = which::which(named).map_err(|_| {
            error!("The debugger {} ({}) does not exist or cannot be run", named.display(), Key::DebuggerPath)
        })?;
        return Ok(Choice { path, warning: None });
    }
    let mut warning = None;
    if let Some(kind) = vendor {
        let places = kind.root_variables.iter().chain(kind.roots).copied().collect::<Vec<_>>().join(", ");
        let missing = format!(
            "{} was not found on PATH or under {places}. Install it, or set {}.",
            kind.program,
            Key::DebuggerPath
        );
        match find(kind) {
            Some(path) => return Ok(Choice { path, warning: None }),
            None if is_dump => fail!("This dump needs its vendor's debugger. {missing}"),
            None => warning = Some(format!("Only host code can be debugged. {missing}")),
        }
    }
    // Any of them can debug host code.
    let path = KNOWN
        .into_iter()
        .rev()
        .find_map(find)
        .ok_or_else(|| error!("No debugger was found. Install gdb, or set {}.", Key::DebuggerPath))?;
    Ok(Choice { path, warning })
}

/// The debugger for the GPU of the machine whose files are under `root`. With two makes, one that is installed.
pub fn vendor_of_machine(root: &Path, is_installed: impl Fn(&Kind) -> bool) -> Option<&'static Kind> {
    let present =
        || by_machine().filter(|(_, device)| root.join(device.trim_start_matches('/')).exists()).map(|(kind, _)| kind);
    present().find(|kind| is_installed(kind)).or(present().next())
}

/// Each GPU debugger and its device. Backwards, since many processors have a small AMD GPU beside the real one.
pub fn by_machine() -> impl Iterator<Item = (&'static Kind, &'static str)> {
    KNOWN.into_iter().rev().filter_map(|kind| Some((kind, kind.device?)))
}

pub fn find(kind: &Kind) -> Option<PathBuf> {
    let mut roots = kind.named_roots().chain(kind.roots.iter().flat_map(|root| expand(root)));
    which::which(kind.program)
        .ok()
        .or_else(|| roots.find_map(|root| which::which(root.join("bin").join(kind.program)).ok()))
}

/// The folders that match, the highest version first.
pub fn expand(root: &str) -> Vec<PathBuf> {
    let Some((folder, prefix)) = root.strip_suffix('*').and_then(|root| root.rsplit_once('/')) else {
        return vec![root.into()];
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let version = |entry: std::fs::DirEntry| {
        let numbers = entry
            .file_name()
            .to_str()?
            .strip_prefix(prefix)?
            .split(['.', '-'])
            .map(|number| number.parse::<u32>().ok())
            .collect::<Vec<_>>();
        Some((numbers, entry.path()))
    };
    let mut found: Vec<_> = entries.filter_map(version).collect();
    found.sort();
    found.into_iter().rev().map(|(_, path)| path).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_machine_is_known_by_its_devices() {
        let root = tempfile::tempdir().unwrap();
        let vendor = |installed: &str| {
            super::vendor_of_machine(root.path(), |kind| kind.program == installed).map(|kind| kind.program)
        };
        std::fs::create_dir(root.path().join("dev")).unwrap();
        assert_eq!(vendor("cuda-gdb"), None);
        std::fs::write(root.path().join("dev/kfd"), "").unwrap();
        assert_eq!(vendor("cuda-gdb"), Some("rocgdb"));
        std::fs::write(root.path().join("dev/nvidiactl"), "").unwrap();
        assert_eq!([vendor("cuda-gdb"), vendor("rocgdb")], [Some("cuda-gdb"), Some("rocgdb")]);
    }

    #[test]
    fn the_newest_installation_comes_first() {
        let opt = tempfile::tempdir().unwrap();
        for name in ["rocm-6.4.1", "rocm-10.0", "rocm-7.2", "other"] {
            std::fs::create_dir(opt.path().join(name)).unwrap();
        }
        let found = super::expand(&format!("{}/rocm-*", opt.path().display()));
        assert_eq!(found, ["rocm-10.0", "rocm-7.2", "rocm-6.4.1"].map(|name| opt.path().join(name)));
    }
}
