// A stand-in for npm's registry, on loopback: enough to publish to and to install from.
// It prints its URL, and keeps everything in memory.

import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * @typedef {object} Upload What `npm publish` sends.
 * @property {Record<string, { dist: { tarball: string } }>} versions
 * @property {Record<string, { data: string }>} _attachments
 */

/** @type {Map<string, string | Buffer>} By path. */
const stored = new Map();

/**
 * @param {string} path
 * @param {Upload} upload
 */
function store(path, { _attachments, ...document }) {
  const tarball = Buffer.from(Object.values(_attachments)[0]?.data ?? "", "base64");
  for (const { dist } of Object.values(document.versions)) {
    // npm repeats the scope in the file's name. The registry does not, and Yarn counts on that.
    dist.tarball = dist.tarball.replace(/\/-\/@[^/]+\//, "/-/");
    stored.set(new URL(dist.tarball).pathname, tarball);
  }
  // Package managers hold back a version that is only hours old.
  const time = Object.fromEntries(Object.keys(document.versions).map((v) => [v, new Date(0)]));
  stored.set(path, JSON.stringify({ ...document, time }));
}

const server = createServer(async (request, response) => {
  const path = decodeURIComponent(request.url ?? "");
  const found = stored.get(path);
  if (request.method !== "PUT") return response.writeHead(found ? 200 : 404).end(found ?? "{}");
  const upload = /** @type {Upload} */ (await json(request));
  if (!found) store(path, upload);
  response.writeHead(found ? 403 : 201).end("{}");
});
server.listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`http://127.0.0.1:${port}/`);
});
