//! A real sshd on loopback, with keys that are thrown away.

use crate::processes::Owned;
use crate::rig::eventually;
use gpusan_dap_tests::tools;
use serde_json::{Value, json};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

pub struct Sshd {
    pub server: Owned,
    pub folder: TempDir,
    port: u16,
}

impl Sshd {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for name in ["host", "user", "stranger"] {
            let mut keygen = Command::new(tools::sshd().with_file_name("ssh-keygen"));
            assert!(
                keygen
                    .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                    .arg(folder.path().join(name))
                    .status()
                    .unwrap()
                    .success()
            );
        }
        let host_key = std::fs::read_to_string(folder.path().join("host.pub")).unwrap();
        std::fs::write(folder.path().join("known"), format!("test {host_key}")).unwrap();
        std::fs::create_dir(folder.path().join("empty")).unwrap();
        // Another process can take the port before sshd does.
        let (server, port) = (0..5).find_map(|_| listen(folder.path())).unwrap_or_else(|| {
            panic!("sshd does not start: {}", std::fs::read_to_string(folder.path().join("log")).unwrap_or_default())
        });
        Self { server, folder, port }
    }

    /// The launch keys that reach this server.
    pub fn keys(&self, identity: &str, debugger: &Path) -> Value {
        let options = ["UserKnownHostsFile=known", "HostKeyAlias=test", "IdentitiesOnly=yes", "IdentityAgent=none"];
        let mut arguments: Vec<_> = options.iter().map(|option| format!("-o{option}")).collect();
        arguments
            .extend(["-T", "-F", "none", "-i", identity, "-p", &self.port.to_string(), "127.0.0.1"].map(String::from));
        let ssh = tools::sshd().with_file_name("ssh");
        json!({"pipeTransport": {"pipeProgram": ssh, "pipeArgs": arguments, "pipeCwd": self.folder.path(), "debuggerPath": debugger}})
    }
}

fn listen(folder: &Path) -> Option<(Owned, u16)> {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let at = folder.display();
    let settings = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {at}/host\nAuthorizedKeysFile {at}/user.pub\nPidFile none\nStrictModes no\n\
         AuthenticationMethods publickey\nPermitUserRC no\nDisableForwarding yes\nSetEnv HOME={at}\n"
    );
    std::fs::write(folder.join("settings"), settings).unwrap();
    let mut sshd = Command::new(tools::sshd());
    sshd.arg("-D").arg("-f").arg(folder.join("settings")).arg("-E").arg(folder.join("log"));
    sshd.env("LD_PRELOAD", tools::compile("tests/programs/launch/sshd_as_root.c", &["-shared", "-fPIC", "-ldl"]));
    let mut server = Owned(sshd.env("EMPTY_FOLDER", folder.join("empty")).spawn().unwrap());
    let listens = || {
        std::fs::read_to_string(folder.join("log"))
            .is_ok_and(|log| log.contains(&format!("listening on 127.0.0.1 port {port}")))
    };
    eventually("sshd listens or has failed", || listens() || server.0.try_wait().unwrap().is_some());
    listens().then_some((server, port))
}
