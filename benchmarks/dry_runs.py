"""Starts one generated server, checks its listing and dry-runs each of its tools."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from host_safety import host_faults
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from samples import NoSample, sample
from xsd_check import Checker, envelope_checker

from mcpgen.commands.diff.builds import BuiltTool, offered_tools
from mcpgen.folder import ServerFolder
from mcpgen.runtime.common.consent_arguments import CONSENT_ARGUMENTS
from mcpgen.runtime.contract.catalog import ToolCatalog
from mcpgen.runtime.contract.names import DRY_RUN

META: Any = {DRY_RUN: True}


@dataclass
class Findings:
    file: str
    operations: int = 0
    passed: int = 0
    envelopes: int = 0
    failures: list[str] = field(default_factory=list)
    """Operations that count against the target."""
    misses: list[str] = field(default_factory=list)
    """Faults of which one is too many."""
    refusal: str = ""
    seconds: float = 0.0


async def exercise(server: ServerFolder, wsdl: Path | None, findings: Findings) -> None:
    catalog = server.catalog
    findings.operations = len(catalog.tools) + len(catalog.skipped)
    findings.failures += [f"{s.operation} is skipped: {s.reason}" for s in catalog.skipped]
    home = server.path.parent.parent
    command = StdioServerParameters(
        command=sys.executable,
        args=[str(server.script)],
        env={"MCPGEN_STATE_DIR": str(home / "state"), "MCPGEN_CONFIG_DIR": str(home / "config")},
    )
    check_envelope = envelope_checker(wsdl) if wsdl else None
    with (home / "stderr.log").open("w", encoding="utf-8") as log:
        try:
            async with Client(stdio_client(command, errlog=log)) as client:
                await _check_listing(client, catalog, findings)
                for tool in offered_tools(server):
                    failure = await _dry_run(client, tool, check_envelope, findings)
                    if failure:
                        findings.failures.append(f"{tool.entry.operation}: {failure}")
                    else:
                        findings.passed += 1
        except ExceptionGroup as group:
            # One server's end must not hide what the other files show.
            said = Path(log.name).read_text(encoding="utf-8", errors="replace")[-300:]
            findings.misses.append(f"the session broke off: {group!r} {said}")


async def _check_listing(client: Client, catalog: ToolCatalog, findings: Findings) -> None:
    page = await client.list_tools()
    listed = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        listed += page.tools
    names = {tool.name for tool in listed}
    if len(names) < len(listed):
        findings.misses.append("two listed tools share a name")
    findings.misses += [
        f"{tool.name} is not listed" for tool in catalog.tools if tool.name not in names
    ]
    findings.misses += [
        f"{tool.name}: {fault}"
        for tool in listed
        for fault in host_faults(catalog.name, tool.name, tool.input_schema)
    ]


def _with_real_group(arguments: dict[str, Any], tool: BuiltTool) -> dict[str, Any]:
    """The totals of `count` take names of columns, which their schemas leave open."""
    column = next(iter(tool.schema["properties"]["where"]["properties"]))
    return {"where": arguments["where"], "group_by": [column], "order_by": ["-count"]}


async def _dry_run(
    client: Client, tool: BuiltTool, check_envelope: Checker | None, findings: Findings
) -> str | None:
    """Says why the tool failed, if it did."""
    for optional in (False, True):
        label = "with optional arguments" if optional else "with required arguments"
        try:
            arguments = sample(tool.schema, tool.definitions, optional=optional)
        except NoSample:
            return f"no value was found that fits its schema {label}"
        for consent in CONSENT_ARGUMENTS:
            arguments.pop(consent, None)
        if tool.request_kind == "Table" and "group_by" in arguments:
            arguments = _with_real_group(arguments, tool)
        result = await client.call_tool(tool.name, arguments, meta=META)
        answer: Any = result.structured_content
        if result.is_error:
            return f"{label}, {answer['error']['code']}: {answer['error']['message']}"
        problems = check_envelope(answer["data"]["body"]) if check_envelope else None
        if problems:
            findings.misses.append(f"{tool.entry.operation} {label} breaks its XSD: {problems[0]}")
            return "its envelope is not valid"
        findings.envelopes += problems is not None
    return None
