"""OpenTelemetry spans and metrics, switched on by the standard OTEL_ variables."""

import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from opentelemetry import metrics, propagate, trace

from ..contract.audit import AuditLine
from ..system.environment import Environment

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")
_TRACESTATE = re.compile(r"[ -~]{1,512}")
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_NO_FAILURE = ("ok", "dry_run", "input_required")


class Telemetry:
    def __init__(self, server: str, environment: Environment) -> None:
        self._server = server
        # The SDK reads the process's variables, and a desktop host passes it none.
        for name, value in environment.starting_with("OTEL_").items():
            os.environ.setdefault(name, value)
        disabled = os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true"
        self.enabled = not disabled and any(_exports(signal) for signal in ("TRACES", "METRICS"))
        self._duration = metrics.get_meter("mcpgen").create_histogram(
            "mcpgen.tool.duration",
            unit="s",
            description="How long tool calls took, refusals included.",
            explicit_bucket_boundaries_advisory=_SECONDS,
        )

    def trace_headers(self, meta: Mapping[str, Any] | None) -> dict[str, str]:
        """The context for an upstream: this server's span, or else the caller's own."""
        carrier: dict[str, Any] = {}
        if self.enabled:
            propagate.inject(carrier)
        elif meta:
            carrier.update(meta)
        if not _TRACEPARENT.fullmatch(str(carrier.get("traceparent"))):
            return {}
        state = carrier.get("tracestate")
        has_state = isinstance(state, str) and _TRACESTATE.fullmatch(state)
        return {
            "traceparent": carrier["traceparent"],
            **({"tracestate": str(state)} if has_state else {}),
        }

    def observe(self, line: AuditLine) -> None:
        """Takes a call's audit line, of which neither arguments nor messages are exported."""
        attributes = {
            # A name that is no tool's would give each typo a time series of its own.
            "gen_ai.tool.name": line.tool if line.risk else "unknown",
            "mcpgen.risk": line.risk or "unknown",
            "mcpgen.status": line.status,
        }
        self._duration.record(line.duration_ms / 1000, attributes)
        span = trace.get_current_span()
        span.set_attributes({**attributes, "mcpgen.request_id": line.request_id})
        if line.http_status:
            span.set_attribute("http.response.status_code", line.http_status)
        if line.status not in _NO_FAILURE:
            span.set_status(trace.StatusCode.ERROR, line.status)

    @asynccontextmanager
    async def exporting(self) -> AsyncIterator[None]:
        from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.metrics import MeterProvider
        from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        if "service.name=" not in os.environ.get("OTEL_RESOURCE_ATTRIBUTES", ""):
            os.environ.setdefault("OTEL_SERVICE_NAME", self._server)
        resource = Resource.create()
        tracing = TracerProvider(resource=resource)
        if _exports("TRACES"):
            tracing.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        readers = (
            [PeriodicExportingMetricReader(OTLPMetricExporter())] if _exports("METRICS") else []
        )
        metering = MeterProvider(readers, resource)
        trace.set_tracer_provider(tracing)
        metrics.set_meter_provider(metering)
        try:
            yield
        finally:
            tracing.shutdown()
            metering.shutdown()


def _exports(signal: str) -> bool:
    exporter = os.environ.get(f"OTEL_{signal}_EXPORTER")
    endpoints = ("OTEL_EXPORTER_OTLP_ENDPOINT", f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")
    return "otlp" in exporter if exporter else any(map(os.environ.get, endpoints))
