// Checks an installation as its user would meet it.
//
//   node smoke.js FOLDER_WITH_THE_COMMANDS
//   node smoke.js PROJECT yarn run

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { tmpdir } from "node:os";
import { resolve, sep } from "node:path";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { readProject } from "./project.js";

const [folder, ...runner] = process.argv.slice(2);
assert(folder, "give the folder that holds the installed commands");

/** Through a shell, which on Windows finds npm's shims. */
function run(/** @type {string} */ line) {
  const prefix = runner.length > 0 ? `${runner.join(" ")} ` : `.${sep}`;
  return execSync(`${prefix}${line}`, { cwd: folder, encoding: "utf8" });
}

assert.equal(run("commonly-mcp --version").trim(), `commonly-mcp ${readProject().version}`);
assert.match(run("commonly-mcp demo"), /"posted":true/);
assert.match(run("verify-tool-contract --help"), /Usage: verify-tool-contract/);
// Node has a flag of this name too, and would exit 9 over a file that it cannot find.
if (runner.length === 0) assert.match(run("commonly-mcp --env-file none --help"), /Usage/);

const client = new Client({ name: "smoke", version: "0" });
const [command, ...args] = runner;
const server = command
  ? { command, args: [...args, "commonly-mcp", "--sandbox"], cwd: folder }
  : { command: resolve(folder, "commonly-mcp"), args: ["--sandbox"], cwd: tmpdir() };
await client.connect(new StdioClientTransport({ ...server, stderr: "ignore" }));
try {
  const [podId, content] = ["Sandbox", `Installed in ${folder}`.replaceAll("\\", "/")];
  await client.callTool({ name: "commonly_post_message", arguments: { podId, content } });
  const read = await client.callTool({ name: "commonly_get_messages", arguments: { podId } });
  assert(JSON.stringify(read.structuredContent).includes(content), JSON.stringify(read));
} finally {
  await client.close();
}
console.log(`${folder}: the demo and an MCP call work`);
