//! The host side of a program: whether Linux can start it.

use crate::binary::Executable;
use crate::doctor::Check;
use crate::doctor::distribution::Distribution;
use crate::doctor::machine::{Machine, variable};
use nix::unistd::{AccessFlags, access};
use std::path::Path;

const NAME: &str = "program";

pub fn cannot_start(host: &Executable, path: &Path) -> Option<Check> {
    let (shown, loader, ours) = (path.display(), host.loader.as_ref()?, std::env::consts::ARCH);
    if let Some(processor) = host.processor.filter(|processor| *processor != ours) {
        let remedy = "Rebuild it here, or debug it where it runs, through `pipeTransport`.";
        return Some(Check::fail(NAME, format!("{shown} is for {processor}, and this machine is {ours}"), remedy));
    }
    if access(path, AccessFlags::X_OK).is_err() {
        let remedy = format!("Run `chmod +x {shown}`, and check that its file system is not mounted `noexec`.");
        return Some(Check::fail(NAME, format!("{shown} may not be executed"), remedy));
    }
    let detail = format!("{shown} needs the loader {}, which does not exist", loader.display());
    (!loader.exists())
        .then(|| Check::fail(NAME, detail, "Rebuild it here, or run it in the container that it was built for."))
}

pub fn describe(host: &Executable, path: &Path) -> Check {
    match (host.processor, host.has_debug_information) {
        (None, _) => Check::ok(NAME, path.display().to_string()),
        (Some(_), true) => Check::ok(NAME, format!("{}; host code has debug information", path.display())),
        (Some(_), false) => Check::warn(
            NAME,
            format!("{}; it holds no debug information for host code", path.display()),
            "Rebuild with `-g`, and do not strip.",
        ),
    }
}

/// Only a warning, as a launch can set another path. `ldd` would tell more, but it can run the program.
pub fn missing_libraries(host: &Executable, machine: &Machine, path: &Path) -> Option<Check> {
    let origin = path.canonicalize().ok()?.parent()?.to_string_lossy().into_owned();
    let named = format!("{}:{}", host.run_path, variable("LD_LIBRARY_PATH").unwrap_or_default());
    let named = named.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin);
    let usual = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"].map(|folder| machine.path(folder));
    let folders: Vec<_> = std::env::split_paths(&named).chain(usual).collect();
    // With no cache, this is a loader whose search is not known.
    let cache = std::fs::read(machine.path("/etc/ld.so.cache")).ok()?;
    let is_found = |name: &str| {
        memchr::memmem::find(&cache, format!("/{name}\0").as_bytes()).is_some()
            || folders.iter().any(|folder| folder.join(name).exists())
    };
    let missing: Vec<_> = host.libraries.iter().map(String::as_str).filter(|name| !is_found(name)).collect();
    let install = Distribution::of(machine).install_library(missing.first()?);
    let detail = format!("not on the loader's path: {}", missing.join(", "));
    Some(Check::warn("libraries", detail, format!("{install}, or add its folder to LD_LIBRARY_PATH.")))
}
