"""The ASGI middleware that routes a request to its workspace and checks its origin and limits."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from omoide.server.http.admission import Admission
from omoide.server.http.api_keys import ApiKeys
from omoide.server.http.error_handlers import error_response
from omoide.server.services.tenants import current_tenant
from omoide.server.services.workspace import Workspace

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Routing:
    workspace: Workspace
    api_key: str | None  # from the address or a header
    base_url: str  # the absolute address of the workspace, without any key


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class AccessMiddleware:
    """Strips `/key/KEY` and `/CLIENT` from the path, and leaves a `Routing` in the scope."""

    def __init__(
        self,
        app: ASGIApp,
        workspaces: Mapping[str | None, Workspace],
        keys: ApiKeys,
        is_local: bool,
        public_url: str | None,
    ) -> None:
        self._app, self._workspaces, self._is_local = app, workspaces, is_local
        self._public_url = public_url and public_url.rstrip("/")
        self._public = urlsplit(public_url.lower()) if public_url else None
        self._keys, self._admission = keys, Admission()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        has_begun = False

        async def with_headers(message: Message) -> None:
            nonlocal has_begun
            if message["type"] == "http.response.start":
                has_begun = True
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        last = scope["raw_path"].decode("latin-1").rpartition("/")[2]
        scope = self._routed(scope, headers)
        routing: Routing = scope["routing"]
        current_tenant.set(tenant := self._keys.tenant(routing.api_key, routing.workspace.name))
        try:
            self._check_sender(scope, headers)
            # The workbench's links are relative, so its address must end in a slash.
            app = self._app if scope["path"] else RedirectResponse(f"./{last}/")
            size = int(headers.get("content-length", 0))
            with self._admission.admitted(tenant, receive, scope["path"], size) as limited:
                await app(scope, limited, with_headers)
        except HTTPException as error:
            if not has_begun:
                await error_response(scope, error.status_code, error.detail)(
                    scope, receive, with_headers
                )
        except asyncio.CancelledError:  # uvicorn has waited long enough to stop.
            if not has_begun:
                stopped = error_response(
                    scope, 500, "The server was stopped; send the request again."
                )
                await stopped(scope, receive, with_headers)

    def _routed(self, scope: Scope, headers: Headers) -> Scope:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        key = headers.get("mmt-apikey") or (token.strip() if scheme.lower() == "bearer" else None)
        parts, client = scope["raw_path"].decode(errors="replace").split("/")[1:], None
        for _ in range(2):  # in either order
            if parts[:1] == ["key"] and parts[1:]:
                key, parts = unquote(parts[1]), parts[2:]
            elif parts and client is None and parts[0] in self._workspaces:
                client, parts = parts[0], parts[1:]
        base = self._public_url or f"{scope['scheme']}://{headers.get('host')}"
        routing = Routing(self._workspaces[client], key, f"{base}/{client}" if client else base)
        method = scope["method"]
        if method == "POST":  # ModernMT's clients send every request so.
            method = headers.get("x-http-method-override", method).upper()
        path = unquote("".join(f"/{part}" for part in parts), errors="surrogateescape")
        return {**scope, "path": path, "method": method, "routing": routing}

    def _check_sender(self, scope: Scope, headers: Headers) -> None:
        """Refuse cross-site requests and DNS rebinding, by which a page reaches a local server."""
        host, public = headers.get("host", "").lower(), self._public
        name = re.sub(r":\d*\Z", "", host).strip("[]")
        if self._is_local and not is_loopback(name) and not (public and name == public.hostname):
            raise HTTPException(403, "The server is not known by this name; see --public-url.")
        own = {f"http://{host}", f"https://{host}", public and f"{public.scheme}://{public.netloc}"}
        origin = headers.get("origin")
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_link = scope["method"] == "GET" and scope["path"] in ("", "/")
        if (origin is not None and origin.lower() not in own) or (is_foreign and not is_link):
            raise HTTPException(403, "Pages of other sites may not use this server.")
