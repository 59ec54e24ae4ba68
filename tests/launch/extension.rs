//! The VS Code extension's manifest.

use crate::rig::*;
use gpusan_dap_tests::tools;
use serde_json::Value;

#[test]
fn the_manifests_command_line_and_first_configuration_work() {
    let manifest = std::fs::read(tools::repo_root().join("vscode-extension/package.json")).unwrap();
    let debugger = &serde_json::from_slice::<Value>(&manifest).unwrap()["contributes"]["debuggers"][0];
    let workspace = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(subject(), workspace.path().join("a.out")).unwrap();
    let first = debugger["initialConfigurations"][0]
        .to_string()
        .replace("${workspaceFolder}", workspace.path().to_str().unwrap());
    let arguments: Vec<String> = serde_json::from_value(debugger["args"].clone()).unwrap();
    let editor = editor_with(|adapter| _ = adapter.args(arguments));
    assert_eq!(stopped_at(editor, "chosen", serde_json::from_str(&first).unwrap()).output("console"), "");
}
