//! The values of variables, and files that are no sources, are not shown to others.

use crate::gdbserver::Server;
use crate::rig::*;
use crate::triage::{run, triage};
use gpusan_dap_tests::{Editor, tools};
use serde_json::json;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

#[test]
fn a_log_file_is_private_even_if_it_existed() {
    let folder = tempfile::tempdir().unwrap();
    let [new, old, link] = ["new", "old", "link"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink(&old, &link).unwrap();
    for log in [&new, &old, &link] {
        fs::write(&old, "stale\n".repeat(100_000)).unwrap();
        fs::set_permissions(&old, Permissions::from_mode(0o666)).unwrap();
        exit_code(&mut start(Editor::vscode(), doing("", json!({"logFile": log}))));
        assert_eq!(log.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        let text = fs::read_to_string(log).unwrap();
        assert!(text.contains("-exec-run") && !text.contains("stale"));
    }
}

#[test]
fn no_error_shows_a_variables_value() {
    let server = Server::start(None);
    for (keys, cause) in [
        (json!({"env": {"TOKEN": "made-up", "a b": "1"}}), "a space"),
        (json!({"env": {"TOKEN=made-up": ""}}), "`=` after \"TOKEN\""),
        (json!({"env": {"TOKEN": ["made-up"]}}), "must give TOKEN a string"),
        (json!({"env": {"TOKEN": "made-up\0"}}), "NUL"),
        (json!({"env": "made-up"}), "must be a map"),
        (json!({"env": ["A=1", "TOKEN made-up"]}), "item 2"),
        (json!({"environment": [{"Name": "TOKEN", "value": "made-up"}]}), "item 1"),
        (json!({"pipeTransport": {"pipeEnv": {"": "made-up"}}}), "empty"),
        (json!({"pipeTransport": [{"pipeEnv": {"TOKEN": "made-up"}}]}), "must be an object"),
        (json!({"envFile": {"TOKEN": "made-up"}}), "must be a path"),
        (json!({"args": "TOKEN='made-up"}), "quotes"),
        (server.keys(json!({"useExtendedRemote": true, "env": {"TOKEN": "made-up "}})), "TOKEN"),
    ] {
        let why = refusal(doing("", keys));
        assert!(why.contains(cause) && !why.contains("made-up"), "{why}");
    }
}

#[test]
fn triage_quotes_a_dumps_file_only_if_it_is_a_source() {
    let folder = tempfile::tempdir().unwrap();
    let is_quoted = |name: &str| {
        let (file, link) = (folder.path().join(name), folder.path().join("bugs.cu"));
        fs::write(&file, "MADE-UP\n".repeat(100)).unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        let mut command = triage(&["--debugger", tools::cuda_gdb().to_str().unwrap(), "--core"]);
        let (status, out, errors) = run(command.arg(tools::core("wild")).current_dir(folder.path()));
        fs::remove_file(link).unwrap();
        assert_eq!(status, 1, "{errors}");
        (out + &errors).contains("MADE-UP")
    };
    assert_eq!([is_quoted("private.txt"), is_quoted("kernel.cu")], [false, true]);
}
