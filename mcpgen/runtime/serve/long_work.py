"""Adds jobs and exports to a server. Only a server that has them imports this."""

from functools import partial
from typing import TYPE_CHECKING

from ..features.jobs.queue import JobQueue
from ..features.jobs.tools import job_tools

if TYPE_CHECKING:
    from .service import Service


def add_jobs(service: "Service") -> JobQueue:
    queue = JobQueue(
        service.raw_settings,
        registry=service.registry,
        gateway=service.gateway,
        pipeline=service.pipeline,
        results=service.results,
        store=service.store,
        sealer=service.sealer,
    )
    service.registry.add(*job_tools(service.raw_settings, queue))
    service.background.append(queue.worker.running)
    if "exports" in service.raw_settings:
        _add_exports(service, queue)
    return queue


def _add_exports(service: "Service", queue: JobQueue) -> None:
    from ..features.exports.cleaning import clean_up_tool, sweeping
    from ..features.exports.export_tool import export_tool
    from ..features.exports.folder import ExportFolder
    from ..features.exports.reports import report_tool

    settings, registry = service.raw_settings, service.registry
    # A package has no overlay beside it, and its own folder is no place for lasting files.
    overlay_folder = settings.get("overlay_folder")
    start = service.folder / overlay_folder if overlay_folder else service.state_folder
    export_folder = ExportFolder(
        settings, start, service.state_folder / "exports", service.environment
    )
    registry.add(export_tool(settings, registry, service.pipeline, queue, export_folder))
    if settings["exports"]["reports"]:
        registry.add(report_tool(settings, export_folder, service.masker))
    registry.add(clean_up_tool(settings, export_folder, service.store, queue.job_store))
    service.background.append(partial(sweeping, export_folder, settings["exports"]["ttl"]))
