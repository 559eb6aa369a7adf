"""Which requests get in. Any site in the user's browser, and any user of the machine, can reach a loopback port."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

FILE_BYTES, REQUEST_BYTES = 200_000_000, 2_000_000
_HEADERS = {
    # Plotly sets styles inline. Nothing else may be inline, or come from elsewhere.
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",  # The address holds the token.
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class Guard:
    """The token is the first part of every path. A cookie would go to the machine's other ports too.

    Other users can read a browser's command line, so it is opened at a path that leads to the token only `once`.
    """

    def __init__(self, app: ASGIApp, port: int, token: str, once: str) -> None:
        self._app, self._token, self._unused = app, token.encode(), {f"/{once}".encode()}
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._answerer(scope) if scope["type"] == "http" else self._app)(scope, receive, with_headers)

    def _answerer(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(403, "Only the page itself may use this server.")
        if scope["raw_path"] in self._unused:
            self._unused.clear()
            return RedirectResponse(f"/{self._token.decode()}/")
        if not secrets.compare_digest(scope["raw_path"].removeprefix(b"/").partition(b"/")[0], self._token):
            return _refusal(403, "Open the whole address that informed-np explore printed.")
        if "transfer-encoding" in headers:
            return _refusal(411, "A request must state its length.")
        most = FILE_BYTES if scope["method"] == "PUT" else REQUEST_BYTES
        if int(headers.get("content-length", 0)) > most:
            return _refusal(413, f"That is too large: the limit is {most // 10**6} MB.")
        return self._app


def _refusal(status: int, text: str) -> JSONResponse:
    return JSONResponse({"messages": [{"level": "error", "text": text}]}, status)
