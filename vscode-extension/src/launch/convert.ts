// Turns cppdbg's and Nsight's configurations into ours, by edits that leave all else in the file as it is.

import { findNodeAtLocation, type Node, type ParseError, parseTree } from "jsonc-parser";
import { DEBUG_TYPE } from "../protocol.ts";

const TYPES = ["cppdbg", "cuda-gdb"];
/** In launch.json, in settings.json, and in a workspace file. */
const LISTS = [["configurations"], ["launch", "configurations"], ["settings", "launch", "configurations"]];

export interface Conversion {
  edits: { offset: number; length: number; content: string }[];
  converted: string[];
  remarks: string[];
}

function text(entry: Node, ...path: string[]): string | undefined {
  const value: unknown = findNodeAtLocation(entry, path)?.value;
  return typeof value === "string" ? value : undefined;
}

export function convert(source: string): Conversion {
  const errors: ParseError[] = [];
  const root = parseTree(source.replace(/^\ufeff/, " "), errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    throw new Error(`line ${source.slice(0, errors[0].offset).split("\n").length} is not valid JSON`);
  }
  const result: Conversion = { edits: [], converted: [], remarks: [] };
  const replace = (node: Node | undefined, value: string) => {
    result.edits.push(...(node ? [{ offset: node.offset, length: node.length, content: JSON.stringify(value) }] : []));
  };
  const entries = LISTS.flatMap((path) => (root && findNodeAtLocation(root, path)?.children) ?? []);
  for (const entry of entries.filter((entry) => TYPES.includes(text(entry, "type") ?? ""))) {
    const name = text(entry, "name") ?? "A configuration with no name";
    const onLinux = (key: string) => text(entry, "linux", key) ?? text(entry, key);
    if (onLinux("MIMode") === "lldb") {
      result.remarks.push(`“${name}” uses lldb, and is left as it is.`);
      continue;
    }
    replace(findNodeAtLocation(entry, ["type"]), DEBUG_TYPE);
    if (text(entry, "processId") === "${command:cuda.pickProcess}") {
      replace(findNodeAtLocation(entry, ["processId"]), "${command:pickProcess}");
    }
    const named = text(entry, "pipeTransport", "debuggerPath") ?? onLinux("miDebuggerPath");
    if (named !== undefined && /(^|\/)gdb$/.test(named)) {
      result.remarks.push(`“${name}” names ${named}, which sees no kernels: remove that key to debug them.`);
    }
    result.converted.push(name);
  }
  return result;
}
