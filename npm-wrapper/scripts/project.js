// What Cargo.toml and the GitHub repository say about this project.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");

/**
 * @typedef {object} Project
 * @property {string} version
 * @property {string} description
 * @property {string} license
 * @property {string} npmName
 * @property {{ owner: string, url: string, registryName: string }} [home] Needed to publish.
 */

/** @returns {{ packages: (Project & { name: string })[], target_directory: string }} */
export function cargoMetadata() {
  const args = ["metadata", "--no-deps", "--format-version", "1"];
  return JSON.parse(execFileSync("cargo", args, { cwd: ROOT, encoding: "utf8" }));
}

/**
 * @param {string} [repository] On GitHub, as `owner/name`.
 * @returns {Project}
 */
export function readProject(repository) {
  const crate = cargoMetadata().packages.find(({ name }) => name === "commonly-mcp");
  if (!crate) throw new Error("Cargo.toml has no package commonly-mcp");
  const { name, version, description, license } = crate;
  if (repository === undefined) return { version, description, license, npmName: name };

  const owner = /^([a-z\d-]+)\/[\w.-]+$/i.exec(repository)?.[1];
  if (!owner) throw new Error(`--repository is "${repository}", but must be like owner/name`);
  const url = `https://github.com/${repository}`;
  const home = { owner, url, registryName: `io.github.${owner}/${name}` };
  return { version, description, license, npmName: `@${owner.toLowerCase()}/${name}`, home };
}

/** @param {string} path */
export function readJson(path) {
  return JSON.parse(readFileSync(path, "utf8"));
}

/**
 * @param {string} path
 * @param {unknown} value
 */
export function writeJson(path, value) {
  writeFileSync(path, `${JSON.stringify(value, null, 2)}\n`);
}
