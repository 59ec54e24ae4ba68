/* global process */
const vscode = require("vscode");

exports.activate = () => {
  const folder = vscode.workspace.workspaceFolders[0];
  const cwd = `${folder.uri.fsPath}/build`;
  const program = `${cwd}/plain`;
  vscode.commands.registerCommand("cmake.launchTargetPath", () => program);
  vscode.commands.registerCommand("cmake.debugTarget", () => {
    const users = vscode.workspace.getConfiguration("cmake", folder).get("debugConfig");
    const environment = Object.entries(process.env).map(([name, value]) => ({ name, value }));
    const configuration = { name: "Debug plain", request: "launch", program, cwd, args: [], ...users, environment };
    return vscode.debug.startDebugging(folder, configuration);
  });
};
