"""Names on which the generator, its commands and a server must agree."""

BUILTIN_NAMES = (
    *("get_detailed_result", "describe_tool", "search_tools", "call_read_tool", "call_write_tool"),
    *("get_job", "list_jobs", "cancel_job", "export_result", "write_report", "clean_up"),
)
"""No operation gets one of these names, whether or not its server has that tool."""


def builtin_name(prefix: str, name: str) -> str:
    return f"{prefix}_{name}" if prefix else name


def call_tool_name(prefix: str, risk: str) -> str:
    """The tool through which a server in search mode runs an operation of this risk."""
    return builtin_name(prefix, "call_read_tool" if risk == "read" else "call_write_tool")


DRY_RUN = "mcpgen/dry_run"
"""A key in a call's `_meta`: the result shows what would be sent, and nothing is."""
RISK = "mcpgen/risk"
"""A key in a changing tool's `_meta`, since the annotations cannot tell write from danger."""

ARGUMENTS_TEXT = "mcpgen/arguments"
"""A key in the `_meta` of a call on stdio: its arguments as JSON text, which the SDK passes on."""
MOCK_TRIAL = "mcpgen/trial"
"""A key in the `_meta` of a call to a mock on stdio, as `LANE/NAME`. A lane holds one trial."""

MOCK_VARIABLE = "MCPGEN_MOCK"
"""A mock sets it, for hooks.py to read."""
KEY_VARIABLE = "MCPGEN_SECRET_KEY"
LOG_VARIABLE = "MCPGEN_LOG"
ROLE_VARIABLE = "MCPGEN_ROLE"

# Values of MCPGEN_HOST, for hosts that need something changed.
CLAUDE_DESKTOP = "claude_desktop"
SEMANTIC_KERNEL = "semantic_kernel"
CLAUDE_DESKTOP_WAIT_SECONDS = 60
"""It gives up on a call after this long, and has no setting for that."""

REDIS = "redis>=5.2,<8"

LINK_ROOTS = ("reply", "arguments", "headers", "location_id")
"""What the expressions that give a poll's arguments may start from."""
