"""A renamed field would lose its judge, and a loosened guard would pass as a note."""

import pytest

from mcpgen.commands.diff import argument_changes, server_changes, source_changes, tool_changes
from mcpgen.runtime.contract import catalog, details, limits, settings, sources
from mcpgen.sources.kinds import table_changes

JUDGES = {
    settings.Settings: server_changes.SETTINGS,
    settings.Policies: server_changes.POLICIES,
    settings.JobSettings: server_changes.JOBS,
    settings.Mask: server_changes.MASK,
    sources.WebSource: source_changes.SOURCE,
    sources.SqlOptions: table_changes.SQL_OPTIONS,
    limits.BreakerSettings: source_changes.BREAKER,
    catalog.ToolEntry: tool_changes.ENTRY,
    details.ToolDetails: tool_changes.DETAILS,
    details.ReplyRules: tool_changes.REPLY,
    details.ArgumentRule: argument_changes.RULE,
}


@pytest.mark.parametrize("structure", JUDGES)
def test_each_judge_is_for_a_field_of_the_contract(structure):
    assert JUDGES[structure].keys() <= set(structure.__struct_fields__)
