# Save as .github/workflows/mcp-nightly.yml, and set MCPGEN_SOURCE to your copy of mcpgen.
name: MCP specs

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  refresh:
    runs-on: ubuntu-latest # The runner must be able to reach each origin.
    env:
      MCPGEN_SOURCE: git+https://git.example.com/your-org/mcpgen.git@main
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install --quiet "$MCPGEN_SOURCE" # Add the driver of any database.
      - run: mcpgen refresh specs --check
        env: # The variables that your origins need.
          ERP_PASSWORD: ${{ secrets.ERP_PASSWORD }}
