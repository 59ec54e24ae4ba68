//! The Linux distribution, and how packages are installed on it.

use super::machine::{Machine, field};
use crate::vendor::Vendor;

#[derive(Clone, Copy, PartialEq)]
enum Manager {
    Apt,
    Dnf,
    Zypper,
    Pacman,
}

pub struct Distribution {
    pub name: String,
    manager: Option<Manager>,
}

impl Distribution {
    pub fn of(machine: &Machine) -> Self {
        let release =
            machine.read("/etc/os-release").or_else(|| machine.read("/usr/lib/os-release")).unwrap_or_default();
        let get = |key| field(&release, key);
        let manager =
            ["ID", "ID_LIKE"].into_iter().filter_map(get).flat_map(str::split_whitespace).find_map(|id| match id {
                "debian" | "ubuntu" => Some(Manager::Apt),
                "rhel" | "fedora" | "centos" | "ol" | "rocky" | "almalinux" | "amzn" | "openEuler" => {
                    Some(Manager::Dnf)
                }
                "sles" | "suse" | "opensuse" => Some(Manager::Zypper),
                "arch" => Some(Manager::Pacman),
                _ => None,
            });
        let by_id = || Some(format!("{} {}", get("ID")?, get("VERSION_ID").unwrap_or_default()).trim().to_owned());
        let name = get("PRETTY_NAME").map(String::from).or_else(by_id).unwrap_or("an unknown distribution".into());
        Self { name, manager }
    }

    pub fn install(&self, package: &str) -> String {
        let command = match self.manager {
            Some(Manager::Apt) => "apt install",
            Some(Manager::Dnf) => "dnf install",
            Some(Manager::Zypper) => "zypper install",
            Some(Manager::Pacman) => "pacman -S",
            None => return format!("Install the package {package}"),
        };
        format!("Run `sudo {command} {package}`")
    }

    pub fn install_library(&self, file: &str) -> String {
        match self.manager {
            Some(Manager::Dnf | Manager::Zypper) => self.install(&format!("'{file}()(64bit)'")),
            Some(Manager::Apt) => format!("Install the package that `apt-file search {file}` names"),
            Some(Manager::Pacman) => format!("Install the package that `pacman -F {file}` names"),
            None => format!("Install the package that has {file}"),
        }
    }

    /// Vendors have no repositories for Arch, which packages their tools under names of its own.
    pub fn install_from(&self, vendor: Vendor, package: &str, on_arch: Option<&str>) -> String {
        let vendor = vendor.facts().name;
        match (self.manager, on_arch) {
            (Some(Manager::Pacman), Some(package)) => format!("{}.", self.install(package)),
            (Some(Manager::Pacman) | None, _) => format!("Install {vendor}'s {package}."),
            _ => format!("{}, with {vendor}'s repository enabled.", self.install(package)),
        }
    }
}
