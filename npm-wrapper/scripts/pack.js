// Packs this machine's programs into npm tarballs, and lays out an MCPB bundle.
//
//   npm run pack -- [--debug] [--out FOLDER] [--repository OWNER/NAME] [--programs FOLDER]

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

import { GLIBC, PROGRAMS, currentPlatform, fileName } from "../lib/platforms.js";
import { build } from "./build.js";
import { verifyGlibc } from "./glibc.js";
import { bundleManifest, launcherPackage, platformPackage, serverManifest } from "./manifests.js";
import { ROOT, readProject, writeJson } from "./project.js";

function main() {
  const { values: options } = parseArgs({
    options: {
      debug: { type: "boolean", default: false },
      out: { type: "string", default: join(ROOT, "dist") },
      programs: { type: "string" },
      repository: { type: "string" },
    },
  });
  // npm runs a script in the package's folder, not in the one where it was typed.
  const typed = (/** @type {string} */ path) => resolve(process.env.INIT_CWD ?? ".", path);
  const [project, platform, out] = [
    readProject(options.repository),
    currentPlatform(),
    typed(options.out),
  ];

  const built = options.programs ? typed(options.programs) : build(platform, options.debug);
  const files = PROGRAMS.map((program) => fileName(program, platform));
  if (platform.os === "linux") files.forEach((file) => verifyGlibc(join(built, file), GLIBC));
  const programs = Object.fromEntries(files.map((file) => [`bin/${file}`, join(built, file)]));

  mkdirSync(out, { recursive: true });
  packTarball(out, platformPackage(project, platform), programs);
  packTarball(out, launcherPackage(project), {
    bin: join(ROOT, "npm-wrapper/bin"),
    lib: join(ROOT, "npm-wrapper/lib"),
    "README.md": join(ROOT, "docs/clients.md"),
  });
  layOut(join(out, "bundle"), programs);
  writeJson(join(out, "bundle/manifest.json"), bundleManifest(project, platform));
  if (project.home) writeJson(join(out, "server.json"), serverManifest(project));
  console.log(`Packed into ${out}`);
}

/**
 * @param {string} folder
 * @param {Record<string, string>} sources By their paths in `folder`.
 */
function layOut(folder, sources) {
  for (const [path, source] of Object.entries({ ...sources, LICENSE: join(ROOT, "LICENSE") })) {
    cpSync(source, join(folder, path), { recursive: true });
  }
}

/**
 * @param {string} out
 * @param {object} manifest
 * @param {Record<string, string>} sources
 */
function packTarball(out, manifest, sources) {
  // Through Node, since on Windows `npm` is a batch file, which would need a shell.
  const npm = process.env.npm_execpath;
  if (!npm) throw new Error("run this as: npm --prefix npm-wrapper run pack");
  using stage = mkdtempDisposableSync(join(tmpdir(), "commonly-mcp-"));
  layOut(stage.path, sources);
  writeJson(join(stage.path, "package.json"), manifest);
  const args = [npm, "pack", stage.path, "--loglevel=error", "--pack-destination", out];
  execFileSync(process.execPath, args, { stdio: "inherit" });
}

try {
  main();
} catch (error) {
  console.error(`pack: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}
