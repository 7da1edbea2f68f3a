name: Verify tool contract
description: Fails when MCP tools, a Commonly kernel or prompts drift from what is declared.

inputs:
  manifest:
    description: The baseline. Without it, the catalogue of commonly-mcp.
  waivers:
    description: A file of accepted findings.
  fail-on:
    description: The lowest level that fails the step, of error, warning and info.
  timeout:
    description: Seconds that each live target may take.
  kernel:
    description: The URL of a Commonly kernel.
  reads:
    description: Set to true to check the kernel's answers, with COMMONLY_VERIFY_AGENT_TOKEN.
  gateway:
    description: URLs of OpenClaw gateways, one a line, with OPENCLAW_GATEWAY_TOKEN.
  mcp-url:
    description: URLs of MCP servers, one a line.
  header-env:
    description: Headers for mcp-url, as HEADER=VARIABLE, one a line.
  mcp-command:
    description: Commands that start MCP servers, one a line.
  mcp-config:
    description: A client's config, like .mcp.json.
  server:
    description: Which server of mcp-config.
  snapshot:
    description: Recorded tool lists, one a line.
  prompts:
    description: Files or folders of prompts, one a line.
  exclude:
    description: Patterns to leave out of prompts, one a line.
  version:
    description: The release to run. Without it, this action's own.
  repository:
    description: Where releases are, as OWNER/NAME. Without it, this action's repository.

runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/verify.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_WAIVERS: ${{ inputs.waivers }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_KERNEL: ${{ inputs.kernel }}
        INPUT_READS: ${{ inputs.reads }}
        INPUT_GATEWAY: ${{ inputs.gateway }}
        INPUT_MCP_URL: ${{ inputs.mcp-url }}
        INPUT_HEADER_ENV: ${{ inputs.header-env }}
        INPUT_MCP_COMMAND: ${{ inputs.mcp-command }}
        INPUT_MCP_CONFIG: ${{ inputs.mcp-config }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_SNAPSHOT: ${{ inputs.snapshot }}
        INPUT_PROMPTS: ${{ inputs.prompts }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_REPOSITORY: ${{ inputs.repository }}
