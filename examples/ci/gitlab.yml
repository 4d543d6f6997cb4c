# Add to .gitlab-ci.yml, and set MCPGEN_SOURCE to your copy of mcpgen.
mcp-servers:
  image: python:3.12
  variables:
    MCPGEN_SOURCE: git+https://git.example.com/your-org/mcpgen.git@main
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: ["specs/**/*", "generated/**/*", mcpgen.accept]
  before_script:
    - pip install --quiet "$MCPGEN_SOURCE"
  script:
    # A merged-results pipeline already holds the target's later commits.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - git fetch --quiet --no-tags origin "$base"
    - touch mcpgen.accept
    - status=0
    - mcpgen diff --git "$base" specs --accept mcpgen.accept --format markdown > mcpgen-report.md || status=$?
    - cat mcpgen-report.md
    - mcpgen build specs
    - exit "$status"
  artifacts:
    when: always
    expose_as: MCP tool changes
    paths: [mcpgen-report.md, generated/]

# Runs from a pipeline schedule. Give it the variables that your origins need.
mcp-specs:
  image: python:3.12
  variables:
    MCPGEN_SOURCE: git+https://git.example.com/your-org/mcpgen.git@main
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  before_script:
    - pip install --quiet "$MCPGEN_SOURCE" # Add the driver of any database.
  script:
    - mcpgen refresh specs --check
