"""Reads an overlay's specs, and makes the model of its server."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from ..cache import Cache
from ..diagnostics import Diagnostics, InputError, unusable
from ..documents import is_file
from ..model import Server, Source
from ..overlay.applying import apply_overlay
from ..overlay.limits import source_budgets
from ..overlay.loading import LoadedOverlay
from ..overlay.masks import unmatched_masks
from ..overlay.matching import Matcher
from ..overlay.reporting import Reporter
from ..runtime.common.field_names import MaskedNames
from ..sources import load_spec
from ..sources.context import SourceContext
from ..sources.credentials import warn_of_unsent_credentials
from .masked_identifiers import masked_identifiers


def load_server(
    overlay: LoadedOverlay,
    diagnostics: Diagnostics,
    *,
    lenient: bool = False,
    pins: Mapping[str, str] | None = None,
    cache: Cache | None = None,
    proposing: bool = False,
) -> Server:
    """With `proposing`, each tool has the risk that `init` would state for it."""
    reporter = Reporter(overlay, diagnostics, lenient)
    sources = []
    for name in overlay.config.sources:
        try:
            sources.append(_load_source(name, reporter, cache))
        except InputError as error:
            diagnostics.add(*error.findings)
    diagnostics.raise_errors()
    if proposing:
        sources = [_with_proposed_risks(source) for source in sources]
    server = apply_overlay(sources, reporter, pins or {})
    diagnostics.raise_errors()
    diagnostics.add(*unmatched_masks(server, overlay.documents))
    diagnostics.add(*masked_identifiers(server, overlay.documents))
    return server


def _with_proposed_risks(source: Source) -> Source:
    operations = tuple(
        replace(operation, guess=operation.proposal) if operation.proposal else operation
        for operation in source.spec.operations
    )
    return replace(source, spec=replace(source.spec, operations=operations))


def _load_source(name: str, reporter: Reporter, cache: Cache | None) -> Source:
    overlay = reporter.overlay
    config, mask = overlay.config.sources[name], overlay.config.mask
    masked = MaskedNames(mask.fields, mask.reveal)
    context = SourceContext(
        name=name,
        config=config,
        folder=overlay.folder,
        diagnostics=reporter.diagnostics,
        locate=partial(overlay.locate, "sources", name),
        masks_field=masked.covers,
        may_be_identifier=masked.may_be_identifier,
        masks_text=bool(mask.patterns),
        selects=Matcher(config).selects,
        lenient=reporter.lenient,
        roles=overlay.config.roles,
        locate_role=partial(overlay.locate, "roles"),
    )
    if not is_file(context.spec_path):
        is_url = "://" in config.spec_file
        fix = (
            "a build uses no network: save it with `mcpgen init URL`"
            if is_url
            else "paths start at the overlay's folder"
        )
        message = f"there is no file {config.spec_file if is_url else context.spec_path}"
        raise unusable("missing-file", message, context.locate(config.kind), fix)
    warn_of_unsent_credentials(context)
    budgets = source_budgets(overlay.config.limits, config.limits)
    return Source(name=name, config=config, spec=load_spec(context, cache), budgets=budgets)
