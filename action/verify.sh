#!/usr/bin/env bash
# The step of the GitHub Action: fetches a released binary, checks it, and runs it.
# Inputs arrive as INPUT_* variables, and no shell ever reads them as code.
set -euo pipefail

fail() {
  echo "::error title=could not verify::$1"
  exit 2
}

case "$RUNNER_OS" in
  Linux) system=linux ;;
  macOS) system=darwin ;;
  Windows) system=win32 ;;
  *) fail "There is no release for this runner's system." ;;
esac
archive="commonly-mcp-$system-$(tr '[:upper:]' '[:lower:]' <<<"$RUNNER_ARCH").tar.gz"

# By default the binary has this action's own version, so that pinning one pins both.
own_version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$(dirname "$0")/../Cargo.toml" | head -n 1)
version=${INPUT_VERSION:-$own_version}
repository=${INPUT_REPOSITORY:-${ACTION_REPOSITORY:-}}
[[ $version =~ ^[A-Za-z0-9.+-]+$ ]] || fail "The version input should look like 1.2.3."
[[ $repository =~ ^[A-Za-z0-9_-]+/[A-Za-z0-9._-]+$ ]] || fail "Set repository to OWNER/NAME."

folder=$(mktemp -d "$RUNNER_TEMP/tool-contract.XXXXXX")
trap 'rm -rf "$folder"' EXIT
release="$GITHUB_SERVER_URL/$repository/releases/download/v${version#v}"
for file in "$archive" SHA256SUMS; do
  curl --fail --silent --show-error --location --retry 3 --max-time 120 \
    --output "$folder/$file" "$release/$file" || fail "Cannot download $release/$file."
done
checksum() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi; }
sum=$(checksum <"$folder/$archive" | cut -c 1-64)
grep -qFx "$sum  $archive" "$folder/SHA256SUMS" || fail "$archive has the wrong checksum."
# From inside, because tar takes a Windows drive letter for a host's name.
(cd "$folder" && tar -xzf "$archive")

arguments=(--format=github "--summary=$GITHUB_STEP_SUMMARY")
for flag in manifest waivers fail-on timeout kernel gateway mcp-url header-env mcp-command \
  mcp-config server snapshot prompts exclude; do
  variable="INPUT_$(tr 'a-z-' 'A-Z_' <<<"$flag")"
  while read -r value; do
    value=${value%$'\r'}
    if [ -n "$value" ]; then
      arguments+=("--$flag=$value")
    fi
  done <<<"${!variable:-}"
done
case "${INPUT_READS:-false}" in
  true) arguments+=(--reads) ;;
  false) ;;
  *) fail "The reads input should be true or false." ;;
esac

"$folder/bin/commonly-mcp" verify-tool-contract "${arguments[@]}"
