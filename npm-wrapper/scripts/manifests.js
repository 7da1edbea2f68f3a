// Every manifest that a release carries, filled in from the project's one description.

import { join } from "node:path";

import { PLATFORMS, fileName } from "../lib/platforms.js";
import { ROOT, readJson } from "./project.js";

/** @import { Platform } from "../lib/platforms.js" */
/** @import { Project } from "./project.js" */

export const SERVER_MANIFEST = join(ROOT, "manifests/server.json");
export const BUNDLE_MANIFEST = join(ROOT, "manifests/mcpb.json");

/** @param {Project} project */
function npmFields({ version, description, license, home }) {
  const place = home
    ? { repository: { type: "git", url: `git+${home.url}.git` } }
    : { private: true };
  return { version, description, license, ...place };
}

/** @param {Project} project */
export function launcherPackage(project) {
  const { type, bin, engines } = readJson(join(ROOT, "npm-wrapper/package.json"));
  const { npmName, version, home } = project;
  const natives = PLATFORMS.map(({ name }) => [`${npmName}-${name}`, version]);
  return {
    name: npmName,
    ...npmFields(project),
    type,
    bin,
    engines,
    // Outside a scope of ours, npm would fetch whatever a stranger published under these names.
    ...(home && { mcpName: home.registryName, optionalDependencies: Object.fromEntries(natives) }),
  };
}

/**
 * @param {Project} project
 * @param {Platform} platform
 */
export function platformPackage(project, { name, os, cpu }) {
  return {
    name: `${project.npmName}-${name}`,
    ...npmFields(project),
    os: [os],
    cpu: [cpu],
    ...(os === "linux" && { libc: ["glibc"] }),
    preferUnplugged: true,
  };
}

/** @param {Project} project */
export function serverManifest({ version, description, npmName, home }) {
  const server = { ...readJson(SERVER_MANIFEST), version, description };
  server.packages[0].version = version;
  if (home) {
    server.name = home.registryName;
    server.repository = { url: home.url, source: "github" };
    server.packages[0].identifier = npmName;
  }
  return server;
}

/**
 * @param {Project} project
 * @param {Platform} [platform]
 */
export function bundleManifest({ version, description, license, home }, platform) {
  const bundle = { ...readJson(BUNDLE_MANIFEST), version, description, license };
  if (home) {
    bundle.author = { name: home.owner };
    bundle.repository = { type: "git", url: home.url };
  }
  if (platform) {
    bundle.compatibility.platforms = [platform.os];
    bundle.server.entry_point = fileName(bundle.server.entry_point, platform);
    bundle.server.mcp_config.command = fileName(bundle.server.mcp_config.command, platform);
  }
  return bundle;
}
