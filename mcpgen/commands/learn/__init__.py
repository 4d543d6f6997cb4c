"""`mcpgen learn`: reads from the live services, and proposes what their specs cannot tell."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ...building.assembling import load_server
from ...diagnostics import Diagnostics, Location, unusable
from ...model import Server
from ...overlay.loading import LoadedOverlay, load_overlay
from ...sources.detect import detect_kind
from .encoding import Samples, learn_encoding
from .failures import learn_failures
from .findings import Findings, Remark
from .masks import learn_masks
from .paging import learn_paging
from .plan import Read
from .scratch import Scratch, Session, Trial
from .wrappers import document_place, propose_parse, propose_select


def open_overlay(path: Path) -> tuple[LoadedOverlay, Server]:
    if not path.is_file() or detect_kind(path):
        fix = "name an overlay file; `mcpgen init SPEC` writes one"
        raise unusable("no-overlay", "this is no overlay", Location(path), fix)
    overlay = load_overlay(path)
    return overlay, load_server(overlay, Diagnostics())


def examine(
    overlay: LoadedOverlay, server: Server, reads: Sequence[Read], show: Callable[[str], None]
) -> Findings:
    findings, trial = Findings(server), Trial()
    scratch = Scratch(overlay, findings, show)
    samples = scratch.run(reads, trial, partial(_sample, reads, findings))
    reads = [read for read in reads if read.tool.name in samples]
    # The other proposals are about the reply as `reply_encoding` and `parse` leave it.
    for source in server.sources:
        own = [read for read in reads if read.is_web and read.tool.source == source.name]
        learn_encoding(source, own, samples, scratch, trial)
    for read in reads:
        if samples[read.tool.name].error:
            findings.failed.append(Remark(read.label, samples[read.tool.name].failure))
    reads = [read for read in reads if not samples[read.tool.name].error]
    findings.answered = len(reads)
    if web := [read for read in reads if read.is_web]:
        trial.parsed = {read.tool.name for read in web if _may_parse(read, samples)}
        scratch.run(web, trial, partial(_probe, web, samples, trial, findings))
    learn_masks([(read, samples[read.tool.name].data) for read in reads], findings)
    return findings


async def _sample(reads: Sequence[Read], findings: Findings, session: Session) -> Samples:
    samples: Samples = {}
    stopped: set[str] = set()
    for read in reads:
        if read.tool.source in stopped:
            findings.failed.append(Remark(read.label, "not sent: check the source's credentials"))
            continue
        samples[read.tool.name] = answer = await session.read(read)
        # A wrong password that is sent again and again locks the account.
        if answer.error.get("code") == "not_configured" or answer.error.get("status") == 401:
            stopped.add(read.tool.source)
    return samples


def _may_parse(read: Read, samples: Samples) -> bool:
    """A stated `select` or `error_when` was written for the reply as it is."""
    config, rules = read.tool.config, read.tool.reply_rules
    is_stated = "parse" in config.model_fields_set or rules.select or rules.error_when
    return not is_stated and document_place(samples[read.tool.name].data) is not None


async def _probe(
    reads: Sequence[Read], samples: Samples, trial: Trial, findings: Findings, session: Session
) -> None:
    replies = []
    for read in reads:
        tool, sample = read.tool, samples[read.tool.name]
        place = document_place(sample.data) if tool.name in trial.parsed else None
        # `more` leads on only in the server that gave it.
        if place is not None or sample.more:
            sample = await session.read(read)
            if sample.error:
                findings.failed.append(Remark(read.label, sample.failure))
                continue
        if place is not None and not propose_parse(tool, place, sample.data, findings):
            continue
        samples[tool.name] = sample
        await learn_paging(session, read, sample, findings)
        replies.append((tool, sample.data))
        if read.unknown and not tool.reply_rules.error_when:
            replies.append((tool, (await session.read(read, unknown=True)).data))
    detected: set[str] = set()
    for source in findings.server.sources:
        own = [(tool, data) for tool, data in replies if tool.source == source.name]
        detected |= learn_failures(own, findings)
    for tool in (read.tool for read in reads):
        detects = tool.name in detected or bool(tool.reply_rules.error_when)
        propose_select(tool, samples[tool.name].data, findings, detects_failure=detects)
