import assert from "node:assert/strict";
import { test } from "node:test";

import { PLATFORMS } from "../lib/platforms.js";
import { verifyGlibc } from "../scripts/glibc.js";
import * as manifests from "../scripts/manifests.js";
import { readJson, readProject } from "../scripts/project.js";

const local = readProject();
const released = readProject("Example/server");

test("the committed manifests agree with Cargo.toml", () => {
  const fix = "stale: run npm --prefix npm-wrapper run manifests";
  assert.deepEqual(readJson(manifests.SERVER_MANIFEST), manifests.serverManifest(local), fix);
  assert.deepEqual(readJson(manifests.BUNDLE_MANIFEST), manifests.bundleManifest(local), fix);
});

test("without a repository, nothing can be published or fetched by name", () => {
  const launcher = manifests.launcherPackage(local);
  assert("private" in launcher && launcher.private);
  assert.equal(launcher.optionalDependencies, undefined);
});

test("a release pins one optional package for each platform", () => {
  const natives = PLATFORMS.map((platform) => manifests.platformPackage(released, platform));
  assert.deepEqual(
    Object.entries(manifests.launcherPackage(released).optionalDependencies ?? {}),
    natives.map(({ name }) => [name, local.version]),
  );
  assert.equal(natives[0]?.name, "@example/commonly-mcp-linux-x64");
});

test("no package has an install script, which package managers block or fail on", () => {
  const natives = PLATFORMS.map((platform) => manifests.platformPackage(released, platform));
  for (const manifest of [manifests.launcherPackage(released), ...natives]) {
    assert(!("scripts" in manifest), manifest.name);
  }
});

test("the registry's entry and the npm package name each other", () => {
  const [server, launcher] = [
    manifests.serverManifest(released),
    manifests.launcherPackage(released),
  ];
  assert.equal(server.name, "io.github.Example/commonly-mcp");
  assert.deepEqual([launcher.mcpName, launcher.name], [server.name, server.packages[0].identifier]);
  assert(server.description.length <= 100, "the registry's limit");
});

test("a Windows bundle runs the .exe", () => {
  const bundle = manifests.bundleManifest(released, PLATFORMS.at(-1));
  assert.deepEqual(bundle.compatibility.platforms, ["win32"]);
  assert.equal(bundle.server.mcp_config.command, "${__dirname}/bin/commonly-mcp.exe");
});

test("a repository must be owner/name", () => {
  assert.throws(() => readProject("https://github.com/a/b"), /must be like owner\/name/);
});

test(
  "a program that needs too new a glibc is refused",
  { skip: process.platform !== "linux" },
  () => {
    assert.throws(() => verifyGlibc("/bin/ls", "2.9"), /needs glibc .*2\.\d\d.*; 2\.9 is promised/);
    assert.doesNotThrow(() => verifyGlibc(process.execPath, "2.100"));
  },
);
