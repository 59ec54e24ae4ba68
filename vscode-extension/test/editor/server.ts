// code-server with the packaged extension, on a free port of this machine, and a browser to see it in.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { type Browser, chromium as playwright } from "playwright-core";
import { built, chromium, NO_CHROMIUM, ROOT, searchPath, tool, Workspace } from "./machine.ts";
import { Window } from "./window.ts";

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "debug.openDebug": "neverOpen",
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "telemetry.telemetryLevel": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};
const SERVER_FLAGS = [
  ...["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"],
  ...["--disable-workspace-trust", "--disable-getting-started-override", "--disable-proxy"],
];
const BROWSER_FLAGS = [
  ...["--no-sandbox", "--disable-gpu", "--no-proxy-server", "--disable-background-networking"],
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export class Server {
  private readonly home = realpathSync(mkdtempSync(join(tmpdir(), "gpusan-vscode-")));
  private process: ChildProcess | undefined;
  private browser: Browser | undefined;
  private address = "";

  async start(): Promise<void> {
    const executablePath = chromium();
    if (executablePath === undefined) {
      throw new Error(NO_CHROMIUM);
    }
    const at = (name: string) => join(this.home, name);
    execFileSync(join(ROOT, "scripts/package-extension.sh"), [built("gpusan-dap"), at("gpusan-dap.vsix")]);
    new Workspace(at("user")).write("User/settings.json", JSON.stringify(SETTINGS));
    cpSync(join(import.meta.dirname, "cmake-tools-stand-in"), at("extensions/cmake"), { recursive: true });
    const env = {
      // Its own Node.js is in that folder.
      PATH: [searchPath(), tool("code-server/bin")].join(delimiter),
      HOME: this.home,
      TMPDIR: this.home,
      EXTENSIONS_GALLERY: "{}",
      // Keeps VS Code from taking a login shell's PATH instead.
      VSCODE_CLI: "1",
    };
    const [node, program] = [tool("code-server/bin/node"), tool("code-server/share/code-server")];
    const common = [program, "--user-data-dir", at("user"), "--extensions-dir", at("extensions")];
    execFileSync(node, [...common, "--install-extension", at("gpusan-dap.vsix")], { env });
    const child = spawn(node, [...common, ...SERVER_FLAGS], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.process = child;
    // It has a process group of its own, which an interrupt does not reach. Playwright ends the browser.
    process.once("exit", () => this.endServer());
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
      process.once(signal, () => process.exit(1));
    }
    this.address = await new Promise((resolve, reject) => {
      let said = "";
      child.stdout.on("data", (chunk: Buffer) => {
        said += chunk.toString();
        const address = /http:\/\/127\.0\.0\.1:\d+\//.exec(said);
        if (address) {
          resolve(address[0]);
        }
      });
      child.on("exit", () => {
        reject(new Error(`code-server has exited:\n${said}`));
      });
    });
    this.browser = await playwright.launch({ executablePath, args: BROWSER_FLAGS });
  }

  workspace(name: string): Workspace {
    return new Workspace(join(this.home, name));
  }

  async open(workspace: Workspace, options = { width: 1500, height: 950, scale: 1 }): Promise<Window> {
    if (!this.browser) {
      throw new Error("The server has not started");
    }
    const { scale: deviceScaleFactor, ...viewport } = options;
    const window = new Window(await this.browser.newPage({ viewport, deviceScaleFactor }));
    await window.load(`${this.address}?folder=${encodeURIComponent(workspace.path)}`);
    return window;
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.process && this.endServer()) {
      await once(this.process, "exit");
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  /** False if it has ended already. */
  private endServer(): boolean {
    const { pid, exitCode, signalCode } = this.process ?? {};
    return pid !== undefined && exitCode === null && signalCode === null && process.kill(-pid);
  }
}
