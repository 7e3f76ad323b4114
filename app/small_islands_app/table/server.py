"""The table's web server. It holds no rule, and answers only its own page on this machine."""

import logging
import mimetypes
import socket
import threading
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from small_islands_app.table.page import replay_page
from small_islands_app.table.saves import Save
from small_islands_app.table.session import Session
from small_islands_env import InvalidInput, render
from small_islands_env._plumbing import checks, files

HOST, USUAL_PORT = "127.0.0.1", 8642
MAX_REQUEST_BYTES = 2_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def listen(session: Session, port: int | None) -> BaseWSGIServer:
    """A server on loopback. Without a port it takes the usual one, or else a free one."""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    try:
        bound = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(session, 0)
        raise InvalidInput(f"--port {port}: {error.strerror}") from None
    with bound:  # the server works on a copy
        return make_server(HOST, 0, create_app(session), threaded=True, fd=bound.fileno())


def create_app(session: Session) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows may hold another opinion
    app, lock = Flask(__name__), threading.Lock()
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, TRUSTED_HOSTS=[HOST, "localhost"])
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
    app.register_error_handler(InvalidInput, lambda e: ({"error": str(e)}, 400))
    commands: dict[str, Callable[[Any], dict[str, Any] | None]] = {
        "move": lambda body: session.play(body.get("move")),
        "advance": lambda _: session.advance(),
        "undo": lambda _: session.undo(),
        "again": lambda _: session.again(),
        "start": lambda body: session.start(body.get("setup")),
        "hint": lambda _: session.hint(),
    }

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("play.html")

    @app.get("/api/art")
    def art() -> dict[str, Any]:
        return render.parts(session.game.rules.component_set)

    @app.get("/api/state")
    def state() -> dict[str, Any]:
        with lock:
            return session.state()

    @app.post("/api/<name>")
    def command(name: str) -> dict[str, Any]:
        act, body = commands[checks.one_of(name, "command", commands)], _body()
        with lock:
            if body.get("version") != session.version:
                abort(409, "The game has moved on, perhaps in another tab. Nothing was changed.")
            return act(body) or session.state()

    @app.get("/<any(game, finished):name>.<any(json, html):ending>")
    def download(name: str, ending: str) -> Response:
        with lock:
            save = session.ended() if name == "game" else session.finished
        if save is None:
            abort(404, "No game has ended before this one.")
        response = jsonify(save.record()) if ending == "json" else _replay(save)
        response.headers["Content-Disposition"] = f"attachment; filename=game.{ending}"
        return response

    return app


def _refuse_other_sites() -> None:
    own = request.host_url.rstrip("/")  # raises for a host name that is not trusted
    site = request.headers.get("Sec-Fetch-Site", "none")
    linked = request.path == "/"  # a link may lead to the page, which holds nothing of the game
    if request.headers.get("Origin", own) != own or not (linked or site in ("none", "same-origin")):
        abort(403, "Only the table's own page may ask.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _body() -> Any:
    if not request.is_json:
        abort(415, "A request must be JSON.")
    with files.naming("request"):
        content = files.parse_json(request.get_data(as_text=True))
    return checks.keys(content, "request", ("version", "move", "setup"))


def _replay(save: Save) -> Response:
    page = replay_page(save.chronicle, save.path.name, save.seat, None)
    return Response(page, mimetype="text/html")
