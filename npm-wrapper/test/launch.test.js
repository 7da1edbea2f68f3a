// The launcher, installed beside a shell script that stands in for the native program.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, test } from "node:test";

import { PROGRAMS, currentPlatform } from "../lib/platforms.js";
import { ROOT, writeJson } from "../scripts/project.js";

const scratch = mkdtempSync(join(tmpdir(), "launcher test "));
after(() => rmSync(scratch, { recursive: true }));

/**
 * @param {string} script
 * @param {string} [version] The native package's.
 */
function install(script, version = "1.0.0") {
  const modules = join(mkdtempSync(join(scratch, "project")), "node_modules");
  const [wrapper, native] = [
    join(modules, "ours"),
    join(modules, `ours-${currentPlatform().name}`),
  ];
  for (const part of ["bin", "lib"]) {
    cpSync(join(ROOT, "npm-wrapper", part), join(wrapper, part), { recursive: true });
  }
  writeJson(join(wrapper, "package.json"), { name: "ours", version: "1.0.0", type: "module" });
  mkdirSync(join(native, "bin"), { recursive: true });
  writeJson(join(native, "package.json"), { version });
  for (const program of PROGRAMS) {
    writeFileSync(join(native, "bin", program), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  return { wrapper, native, launcher: join(wrapper, "bin/commonly-mcp") };
}

/** Node's flags to run `code` before the launcher. */
const before = (/** @type {string} */ code) => ["--import", `data:text/javascript,${code}`];
const WITHOUT_EXECVE = before("delete process.execve");

/**
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
const node = (args, options) => spawnSync(process.execPath, args, { ...options, encoding: "utf8" });

/** Resolves once the program has printed something. */
async function started(/** @type {string[]} */ args) {
  const child = spawn(process.execPath, args);
  await once(child.stdout, "data");
  return child;
}

for (const [mode, flags] of Object.entries({ "as it is": [], "without execve": WITHOUT_EXECVE })) {
  describe(`on Node ${mode}`, { timeout: 60_000 }, () => {
    test("passes on arguments, stdio and the exit status", () => {
      const { launcher } = install('printf "[%s]" "$@"; cat; echo oops >&2; exit 7');
      const run = node([...flags, launcher, "a b", "$HOME", ""], { input: "in" });
      assert.deepEqual([run.stdout, run.stderr, run.status], ["[a b][$HOME][]in", "oops\n", 7]);
    });

    test("passes on the token's descriptor", () => {
      const { launcher, native } = install('cat <&"$COMMONLY_TOKEN_FD"');
      writeFileSync(join(native, "token"), "secret");
      const token = openSync(join(native, "token"), "r");
      const env = { ...process.env, COMMONLY_TOKEN_FD: "5" };
      const run = node([...flags, launcher], {
        env,
        stdio: ["pipe", "pipe", "pipe", "ignore", "ignore", token],
      });
      closeSync(token);
      assert.equal(run.stdout, "secret");
    });

    for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
      test(`lets the program handle ${signal}`, async () => {
        const { launcher } = install(
          `trap "exit 9" ${signal.slice(3)}; echo ready; while :; do sleep 0.1; done`,
        );
        const child = await started([...flags, launcher]);
        child.kill(signal);
        assert.deepEqual(await once(child, "exit"), [9, null]);
      });
    }

    test("dies of the signal that the program died of", () => {
      assert.equal(node([...flags, install("kill -TERM $$").launcher]).signal, "SIGTERM");
    });

    test("leaves no orphan when it is killed", async () => {
      const child = await started([
        ...flags,
        install("sleep 0.5; echo ready; exec sleep 100").launcher,
      ]);
      child.kill("SIGKILL");
      // The pipes close only when every process that holds them has ended.
      assert.deepEqual(await once(child, "close"), [null, "SIGKILL"]);
    });
  });
}

test("becomes the program where Node can", { skip: !process.execve }, () => {
  const run = node([install("echo $$").launcher]);
  assert.equal(Number(run.stdout), run.pid);
});

test("each command starts its own program", () => {
  const { wrapper } = install('basename "$0"');
  for (const program of PROGRAMS) {
    assert.equal(node([join(wrapper, "bin", program)]).stdout, `${program}\n`);
  }
});

test("explains why it cannot start", () => {
  const [bare, hollow] = [install(""), install("")];
  rmSync(bare.native, { recursive: true });
  rmSync(join(hollow.native, "bin"), { recursive: true });
  const riscv = before('Object.defineProperty(process, "arch", { value: "riscv64" })');
  /** @type {[string[], RegExp][]} */
  const cases = [
    [
      [...riscv, bare.launcher],
      /no prebuilt program for \w+-riscv64, only for linux-x64.*cargo install/,
    ],
    [[bare.launcher], /package ours-\S+ is not installed.*--omit=optional/],
    [[install("", "0.9.0").launcher], /is 0\.9\.0, but 1\.0\.0 is needed/],
    [[hollow.launcher], /^commonly-mcp: ENOENT.*bin\/commonly-mcp/],
  ];
  for (const [args, message] of cases) {
    const run = node(args);
    assert.match(run.stderr, message);
    assert.deepEqual([run.stdout, run.status], ["", 2]);
  }
});
