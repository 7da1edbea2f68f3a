# A GitHub Actions workflow for a repository of agent prompts. Copy it to .github/workflows/.
#
# Replace OWNER with the owner of this project's repository. Set the variable COMMONLY_API_URL,
# and, if you run a gateway, GATEWAY_SSH (user@host) and GATEWAY_HOST_KEY (a known_hosts line).
name: Tool contract

on:
  push:
    branches: [main]
  pull_request:
  # A runtime can lose a tool with no commit here.
  schedule:
    - cron: "17 6 * * *"

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      - name: Verify the prompts and the kernel
        uses: OWNER/commonly-mcp@v0.1.0
        with:
          prompts: prompts
          kernel: ${{ vars.COMMONLY_API_URL }}

  # These secrets grant operator access, so pull requests do not get them.
  gateway:
    if: github.event_name != 'pull_request' && vars.GATEWAY_SSH != ''
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      # A gateway lists its tools only to a client on its own loopback, or to a paired device.
      - name: Open a tunnel to the gateway
        env:
          DESTINATION: ${{ vars.GATEWAY_SSH }}
          HOST_KEY: ${{ vars.GATEWAY_HOST_KEY }}
          KEY: ${{ secrets.GATEWAY_SSH_KEY }}
        run: |
          cd "$RUNNER_TEMP"
          umask 077
          printf '%s\n' "$KEY" > key
          printf '%s\n' "$HOST_KEY" > known_hosts
          ssh -f -N -i key -o UserKnownHostsFile=known_hosts -o BatchMode=yes \
            -o ExitOnForwardFailure=yes -L 18789:127.0.0.1:18789 -- "$DESTINATION"

      - name: Verify the gateway
        uses: OWNER/commonly-mcp@v0.1.0
        with:
          prompts: prompts
          gateway: ws://127.0.0.1:18789
        env:
          OPENCLAW_GATEWAY_TOKEN: ${{ secrets.OPENCLAW_GATEWAY_TOKEN }}
