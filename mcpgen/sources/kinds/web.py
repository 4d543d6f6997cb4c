"""What the kinds that are called over HTTP share."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from ...changes.change import BuiltSource, Change
from ...config.upstream import UpstreamOptions
from ...model import Source, Spec
from ...runtime.contract.limits import BreakerSettings
from ...runtime.contract.sources import RestSource, SoapSource
from ..risk import proposed_risk
from .base import SourceKind
from .web_changes import connection_changes


class WebKind(SourceKind):
    settings_type: type[RestSource | SoapSource]
    is_web = True
    is_cacheable = True

    def settings(self, source: Source) -> RestSource | SoapSource:
        config, spec = source.config, source.spec
        auth = [entry.model_dump() for entry in config.auth_entries()]
        fields = config.model_dump(include=set(UpstreamOptions.model_fields)) | {
            "url": config.url,
            "spec_url": None if config.url else spec.url,
            "budgets": source.budgets,
            "breaker": config.breaker.as_record(BreakerSettings),
            "auth": None if config.auth is None else auth,
            "spec_auth": msgspec.to_builtins(spec.auth) if config.auth is None else None,
        }
        return msgspec.convert(fields, self.settings_type)

    def compare(self, old: BuiltSource, new: BuiltSource) -> Iterator[Change]:
        return connection_changes(old, new)


def with_risk_proposals(spec: Spec) -> Spec:
    operations = tuple(replace(each, proposal=proposed_risk(each)) for each in spec.operations)
    return replace(spec, operations=operations)
