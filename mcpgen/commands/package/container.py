"""A build context with its Dockerfile, and the Kubernetes manifests that run the image."""

import hashlib

from ...building.clients.variables import required_variables
from ...building.output import digest
from ...building.render.templating import render_text
from ...diagnostics import Diagnostics, Location
from ...folder import ServerFolder
from ...runtime.common.variables import VARIABLE
from ...runtime.contract.access import Access
from ...runtime.contract.backends.sql import SEED_FILE
from ...runtime.contract.names import KEY_VARIABLE, ROLE_VARIABLE
from ...runtime.contract.settings import Settings
from .contents import Contents
from .options import Options

_REPLICAS = 3


def container_files(
    server: ServerFolder, contents: Contents, options: Options, diagnostics: Diagnostics
) -> tuple[dict[str, bytes], str]:
    """Also gives the name under which the manifests expect the image."""
    settings = server.settings
    name = f"mcp-{server.name.lower().replace('_', '-')}".rstrip("-")
    replicas = _REPLICAS if settings.state else 1
    _warn(server, contents, options, diagnostics)
    arguments = ["--http", "--host", "0.0.0.0", "--port", "8000"]
    arguments += ["--stateless"] if replicas > 1 else []
    arguments += ["--behind-gateway"] if options.behind_gateway else []
    files = {f"app/{path}": data for path, data in contents.files.items()}
    files["requirements.txt"] = "".join(f"{line}\n" for line in contents.requirements).encode()
    files["Dockerfile"] = render_text("Dockerfile.jinja", arguments=arguments).encode()
    # A build context is sent whole to the engine, whatever has been left in it since.
    allowed = "".join(f"!{path}\n" for path in files)
    files[".dockerignore"] = f"**\n{allowed}".encode()
    image = options.image or name
    if ":" not in image.rpartition("/")[2]:
        image += f":{options.release or _fingerprint(files)}"
    manifests = render_text(
        "kubernetes.yaml.jinja",
        name=name,
        image=image,
        replicas=replicas,
        public_url=options.public_url or f"http://{name}:8000/mcp",
        variables=_variables(settings),
    )
    return files | {"kubernetes.yaml": manifests.encode()}, image


def _fingerprint(files: dict[str, bytes]) -> str:
    """A tag that changes with the contents, so that applying the manifests rolls a change out."""
    listing = "".join(f"{path} {digest(data)}\n" for path, data in files.items())
    return hashlib.sha256(listing.encode()).hexdigest()[:12]


def _variables(settings: Settings) -> dict[str, bool]:
    """Each key of the Secret, and whether a pod must have it."""
    access = settings.access or Access()
    required = required_variables(settings)
    needed = {
        name: name in required for name in settings.variables if name not in access.credentials
    }
    if settings.state:
        # With the embedded store, each replica would have budgets and confirmations of its own.
        if (url := VARIABLE.fullmatch(settings.state)) and not url[2]:
            needed[url[1]] = True
        needed[KEY_VARIABLE] = True
    if settings.roles and not access.authenticates:
        needed[ROLE_VARIABLE] = True
    return needed


def _warn(
    server: ServerFolder, contents: Contents, options: Options, diagnostics: Diagnostics
) -> None:
    settings, location = server.settings, Location(server.path)
    if not ((settings.access or Access()).authenticates or options.behind_gateway):
        message = "the container will refuse to start, since nothing authenticates its callers"
        fix = "add `tokens` or `oauth` under `access`, or package with --behind-gateway"
        diagnostics.warn("no-access", message, location, fix)
    if settings.state and settings.exports:
        fix = "mount one ReadWriteMany volume in every pod, and name it in `exports.folder`"
        diagnostics.warn("not-shared", "replicas must share the export folder", location, fix)
    for name in settings.sources:
        if settings.state and f"sources/{name}/{SEED_FILE}" in contents.files:
            message = f"each replica would seed a SQLite file of its own for {name}"
            diagnostics.warn("not-shared", message, location, "give it a database server's URL")
