//! The operating system: what it is, and whether it lets one process debug another.

use super::Check;
use super::distribution::Distribution;
use super::machine::{Machine, field, variable};
use nix::errno::Errno;
use std::os::unix::process::CommandExt;

const CAP_SYS_PTRACE: u32 = 19;
const ALLOW_IN_CONTAINER: &str = "Start the container with `--cap-add=SYS_PTRACE --security-opt seccomp=unconfined`.";

pub fn container(machine: &Machine) -> Option<&'static str> {
    let marks = [("/.dockerenv", "Docker"), ("/run/.containerenv", "Podman"), ("/.singularity.d", "Apptainer")];
    let marked = marks.into_iter().find(|(file, _)| machine.has(file)).map(|(_, name)| name);
    marked.or(variable("KUBERNETES_SERVICE_HOST").map(|_| "Kubernetes"))
}

pub fn describe(machine: &Machine) -> Check {
    let kernel = machine.kernel_release().map(|release| format!("Linux {release}"));
    let container = container(machine).map(|name| format!("in a container ({name})"));
    let parts: Vec<_> = [Some(Distribution::of(machine).name), kernel, container].into_iter().flatten().collect();
    Check::ok("system", parts.join(", "))
}

pub fn ptrace(machine: &Machine, must_attach: bool) -> Check {
    judge_ptrace(machine, must_attach, try_ptrace())
}

fn judge_ptrace(machine: &Machine, must_attach: bool, refusal: Option<Errno>) -> Check {
    const NAME: &str = "ptrace";
    let status = machine.read("/proc/self/status").unwrap_or_default();
    let capabilities = field(&status, "CapEff").and_then(|bits| u64::from_str_radix(bits, 16).ok());
    let is_privileged = capabilities.is_some_and(|bits| bits >> CAP_SYS_PTRACE & 1 == 1);
    let is_contained = container(machine).is_some();
    let lower = if is_contained { ALLOW_IN_CONTAINER } else { "Run `sudo sysctl kernel.yama.ptrace_scope=0`." };
    match (machine.read("/proc/sys/kernel/yama/ptrace_scope").as_deref(), refusal) {
        (Some("3"), _) => Check::fail(
            NAME,
            "kernel.yama.ptrace_scope is 3: nothing can be debugged",
            "Set it to 0 or 1 in /etc/sysctl.d and reboot. It cannot be lowered while Linux runs.",
        ),
        (Some("2"), _) if !is_privileged => {
            Check::fail(NAME, "kernel.yama.ptrace_scope is 2: only root can debug", lower)
        }
        (_, Some(cause)) => Check::fail(
            NAME,
            format!("a trial of ptrace was refused: {}", cause.desc()),
            if is_contained {
                ALLOW_IN_CONTAINER
            } else {
                "Run outside any sandbox or tracer, and check SELinux's `deny_ptrace`."
            },
        ),
        (Some("1"), _) if !is_privileged => {
            Check::fault(must_attach, NAME, "kernel.yama.ptrace_scope is 1: launching works, attaching does not", lower)
        }
        _ => Check::ok(NAME, "a trial worked, and Yama allows attaching"),
    }
}

/// Asks for it in a child, as a debugger would. The child runs nothing: an error ends it, and carries the answer.
fn try_ptrace() -> Option<Errno> {
    const WORKED: Errno = Errno::ECANCELED;
    let mut child = std::process::Command::new("/bin/sh");
    // SAFETY: ptrace is a plain system call, and touches no memory of ours.
    unsafe { child.pre_exec(|| Err(nix::sys::ptrace::traceme().err().unwrap_or(WORKED).into())) };
    let answer = Errno::from_raw(child.status().err()?.raw_os_error()?);
    // Any other error is from making the child, and says nothing about ptrace.
    matches!(answer, Errno::EPERM | Errno::EACCES | Errno::ENOSYS).then_some(answer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_in_a_container_names_the_containers_options() {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join(".dockerenv"), "").unwrap();
        let check = judge_ptrace(&Machine::at(root.path()), false, Some(Errno::EPERM));
        assert!(check.has_failed() && check.remedy.unwrap().contains("SYS_PTRACE"));
    }
}
