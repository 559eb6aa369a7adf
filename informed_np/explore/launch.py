"""Starting the server, and stopping it."""

import contextlib
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from pathlib import Path

import uvicorn

from informed_np.core.errors import InputError
from informed_np.explore.guard import Guard
from informed_np.explore.routes import application
from informed_np.explore.workspace import Workspace


def serve(model: Path | None, port: int, browser: bool, tower: str | None) -> None:
    """Until an interrupt, or until the terminal closes."""
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGINT))
    with (
        contextlib.suppress(KeyboardInterrupt),
        _listening(port) as listener,
        tempfile.TemporaryDirectory(prefix="informed-np-", ignore_cleanup_errors=True) as folder,
    ):
        workspace = Workspace(Path(folder), tower)
        first = None if model is None else workspace.open(model, model.resolve().name, tower)
        port, token, once = listener.getsockname()[1], secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        origin = f"http://127.0.0.1:{port}"
        print(
            f"The page is at {origin}/{token}/\nCtrl-C stops it, and deletes what you have not downloaded.", flush=True
        )
        if browser:  # One in a terminal would hold the server up.
            threading.Thread(target=webbrowser.open, args=[f"{origin}/{once}"], daemon=True).start()
        guarded = Guard(application(workspace, token, first), port, token, once)
        settings = uvicorn.Config(guarded, ws="none", log_level="warning", timeout_graceful_shutdown=1)
        uvicorn.Server(settings).run([listener])


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"Port {port} is taken or not allowed. Give another --port, or none.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # Or each answer waits 40 ms.
    return listener
