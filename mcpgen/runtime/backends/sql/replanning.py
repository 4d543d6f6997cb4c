"""Plans a call a second time, on its connection, if the stored values decide the statement."""

from collections.abc import Callable
from dataclasses import replace

from ...model.backend import Reply
from .contents import Contents
from .plans import Context, Plan
from .session import Session


def plan_with_contents(planner: Callable[[Context], Plan], context: Context) -> Plan:
    first = planner(context)

    def run(session: Session) -> Reply:
        plan, contents = first, context.contents
        if contents.wanted:
            contents = Contents(session.connection)
            plan = planner(replace(context, contents=contents))
        reply = plan.run(session)
        reply.warnings = (*reply.warnings, *contents.warnings)
        return reply

    return replace(first, run=run)
