// Completes a release in the current folder with empty packages for the platforms not built here.
//
//   node other-platforms.js OWNER/NAME

import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";

import { PLATFORMS, currentPlatform } from "../lib/platforms.js";
import { platformPackage } from "../scripts/manifests.js";
import { readProject, writeJson } from "../scripts/project.js";

const project = readProject(process.argv[2]);
const others = PLATFORMS.filter((platform) => platform !== currentPlatform());
for (const platform of others) {
  mkdirSync(platform.name);
  writeJson(`${platform.name}/package.json`, platformPackage(project, platform));
}
execFileSync("npm", ["pack", ...others.map(({ name }) => `./${name}`)], { stdio: "pipe" });
for (const { name } of others) rmSync(name, { recursive: true });
