# Lints the code that only macOS and Windows compile. `.ci/run` covers Linux.
name: Cross-platform lint

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  clippy:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: macos-15, target: aarch64-apple-darwin, flags: --all-targets }
          # The integration tests and the benchmarks are written for Unix.
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, flags: --lib --bins }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      AWS_LC_SYS_PREBUILT_NASM: "1"
      CARGO_BUILD_TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup default stable && rustup update --no-self-update stable
      - run: rustup target add "$CARGO_BUILD_TARGET" && rustup component add clippy
      - run: cargo clippy --workspace --locked ${{ matrix.flags }} -- -D warnings
      - name: Lint the unit tests
        if: runner.os == 'Windows'
        run: cargo clippy --workspace --locked --lib --bins --profile test -- -D warnings
