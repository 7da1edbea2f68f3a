# A tag vX.Y.Z makes a GitHub release. A manual run only builds and tests.
# Every name comes from the repository: npm's scope is its owner's name.
# Any job can be rerun: what is already published is left as it is.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  pack:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025 }
          - { platform: win32-arm64, runner: windows-11-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    env:
      PLATFORM: ${{ matrix.platform }}
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      # Tests compare files byte for byte, and Git on Windows would change their line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 26
          package-manager-cache: false
      - run: rustup default stable && rustup update --no-self-update stable
      - name: Check the tag against Cargo.toml
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid | sed 's/.*[#@]//')"
      - run: npm --prefix npm-wrapper ci --ignore-scripts
      - name: Test
        if: runner.os != 'Windows'
        run: |
          cargo test --workspace --locked
          npm --prefix npm-wrapper test
      - name: Run the unit tests, as the others are written for Unix
        if: runner.os == 'Windows'
        run: cargo test --workspace --locked --lib --bins
      - run: npm --prefix npm-wrapper run pack -- --repository "$GITHUB_REPOSITORY"
      - name: Install the tarballs and use them
        run: |
          npm install --offline --prefix "$RUNNER_TEMP/user" ./dist/*.tgz
          node npm-wrapper/scripts/smoke.js "$RUNNER_TEMP/user/node_modules/.bin"
      - name: Make the bundle and the archive
        run: |
          npm-wrapper/node_modules/.bin/mcpb pack dist/bundle "dist/commonly-mcp-$PLATFORM.mcpb"
          tar -czf "dist/commonly-mcp-$PLATFORM.tar.gz" -C dist/bundle bin LICENSE
          rm -r dist/bundle
      - name: Check the registry entry against its schema
        if: matrix.platform == 'linux-x64'
        run: pipx run check-jsonschema --schemafile "$(jq -r '."$schema"' dist/server.json)" dist/server.json
      - name: Keep one copy of what every platform shares
        if: matrix.platform != 'linux-x64'
        run: rm dist/server.json dist/*-commonly-mcp-[0-9]*.tgz
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: dist
          if-no-files-found: error
          overwrite: true

  github:
    if: github.event_name == 'push'
    needs: pack
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Fill a draft, then publish it
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          is_draft=$(gh release list --limit 1000 --json tagName,isDraft \
            --jq ".[] | select(.tagName == \"$GITHUB_REF_NAME\") | .isDraft")
          case $is_draft in
            false) echo "$GITHUB_REF_NAME is already released" && exit ;;
            "") gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes --prerelease="$PRERELEASE" ;;
          esac
          sha256sum -- * > SHA256SUMS
          gh release upload "$GITHUB_REF_NAME" --clobber ./*
          gh release edit "$GITHUB_REF_NAME" --draft=false

  npm:
    # Set this variable once npm trusts this workflow, as docs/install.md describes.
    if: vars.PUBLISH_TO_NPM == 'true'
    needs: github
    runs-on: ubuntu-24.04
    environment: npm
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # Trusted publishing needs npm 11.5.1 or newer, which this Node brings.
      - uses: actions/setup-node@v7
        with:
          node-version: 26
          package-manager-cache: false
      # A rerun builds again, so only the release itself has the bytes that its checksums describe.
      - name: Download the release's tarballs
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release download "$GITHUB_REF_NAME" --pattern '*.tgz' --dir dist
      - run: ../.ci/publish-npm
        working-directory: dist
