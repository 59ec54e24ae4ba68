//! Whether this user can open a GPU's device nodes.

use super::machine::Machine;
use super::{Check, system};
use crate::vendor::DeviceNodes;
use nix::unistd::{AccessFlags, Gid, Group, access};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

pub fn check(machine: &Machine, needed: &DeviceNodes) -> Check {
    let is_contained = system::container(machine).is_some();
    let mut usable = Vec::new();
    for pattern in needed.patterns {
        let is_node = |path: &PathBuf| {
            !pattern.ends_with('*') || path.to_string_lossy().ends_with(|last: char| last.is_ascii_digit())
        };
        let nodes: Vec<_> = machine.matching(pattern).into_iter().filter(is_node).collect();
        let Some(first) = nodes.first() else {
            let in_container = format!("Start the container with `{}`.", needed.container_option);
            return Check::fail(
                needed.name,
                format!("{pattern} is missing"),
                if is_contained { &in_container } else { needed.creation },
            );
        };
        match nodes.iter().rfind(|node| access(*node, AccessFlags::R_OK | AccessFlags::W_OK).is_ok()) {
            Some(node) => usable.push(node.display().to_string()),
            None => {
                let (group, mode) = first.metadata().map_or((0, 0), |node| (node.gid(), node.mode()));
                let detail = format!("you may not read and write {}", first.display());
                return Check::fail(needed.name, detail, how_to_get_access(pattern, group, mode, is_contained));
            }
        }
    }
    Check::ok(needed.name, format!("you may use {}", usable.join(", ")))
}

fn how_to_get_access(pattern: &str, group: u32, mode: u32, is_contained: bool) -> String {
    let name = Group::from_gid(Gid::from_raw(group)).ok().flatten().map_or(group.to_string(), |group| group.name);
    match () {
        () if group == 0 || mode & 0o060 != 0o060 => {
            format!("Run `sudo chmod a+rw {pattern}`, or add a udev rule to that effect.")
        }
        () if is_contained => format!("Start the container with `--group-add {group}`."),
        () => format!("Run `sudo usermod -aG {name} $USER`, and log in again."),
    }
}

#[cfg(test)]
mod tests {
    use super::how_to_get_access;

    #[test]
    fn a_group_is_joined_only_if_that_would_help() {
        assert!(how_to_get_access("/dev/kfd", 54321, 0o660, false).contains("usermod -aG 54321"));
        assert!(how_to_get_access("/dev/kfd", 54321, 0o660, true).contains("--group-add 54321"));
        assert!(how_to_get_access("/dev/kfd", 54321, 0o600, false).contains("chmod"));
        assert!(how_to_get_access("/dev/kfd", 0, 0o660, false).contains("chmod"));
    }
}
