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

from small_islands_app import advice
from small_islands_app.review import Review, review
from small_islands_app.table import page
from small_islands_app.table.saves import Json, Save
from small_islands_app.table.session import Session
from small_islands_env import InvalidInput
from small_islands_env._plumbing import checks, files

HOST, USUAL_PORT = "127.0.0.1", 8642
MAX_REQUEST_BYTES = 2_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# A replay holds its own scripts, and may reach nothing.
_REPLAY_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; "
    "img-src data:; frame-ancestors 'none'"
)


class Reviews:
    """Reviews of saved games, by their keys. One at a time is made, beside the server's work."""

    def __init__(self, adviser: str | None) -> None:
        self._adviser, self._turn = adviser, threading.Lock()
        self.states: dict[str, Json] = {}  # the share that is done and the step, or how it ended
        self.pages: dict[str, str] = {}

    def begin(self, key: str, save: Save) -> None:
        if key not in self.states or "error" in self.states[key]:
            self.states[key] = {"done": 0, "step": "Waiting to begin"}
            threading.Thread(target=self._make, args=(key, save), daemon=False).start()

    def _make(self, key: str, save: Save) -> None:
        def report(done: float, step: str) -> None:
            if not threading.main_thread().is_alive():  # or Ctrl-C would wait for the review
                raise SystemExit
            self.states[key] = {"done": done, "step": step}

        try:
            with self._turn:
                adviser = advice.Adviser(self._adviser, save.chronicle.game.rules)
                verdict = review(save.chronicle, adviser, advice.WORLDS, report)
            self.pages[key] = _replay(save, verdict)
            self.states[key] = {"ready": True}
        except Exception as error:  # nobody waits for this thread, so the page is told
            self.states[key] = {"error": str(error)}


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
    app, lock, reviews = Flask(__name__), threading.Lock(), Reviews(session.adviser)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, TRUSTED_HOSTS=[HOST, "localhost"])
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
    app.register_error_handler(InvalidInput, lambda e: ({"error": str(e)}, 400))
    commands: dict[str, Callable[[Any], Json | None]] = {
        "move": lambda body: session.play(body.get("move")),
        "advance": lambda _: session.advance(),
        "undo": lambda _: session.undo(),
        "continue": lambda _: session.read_summary(),
        "resume": lambda body: session.resume(body.get("key")),
        "start": lambda body: session.start(body.get("setup")),
        "hint": lambda _: session.hint(),
    }

    def finished(key: Any) -> Save:
        save = session.saved(key)
        if not save.chronicle.game.done:
            raise InvalidInput("the game is not over; until then its record stays on the server")
        return save

    @app.get("/")
    def table() -> Response:
        return app.send_static_file("play.html")

    @app.get("/api/art")
    def art() -> Json:
        return page.art(session.game.rules)

    @app.get("/api/state")
    def state() -> Json:
        with lock:
            return session.state()

    @app.get("/api/games")
    def games() -> Json:
        return session.games()

    @app.route("/api/reviews", methods=["GET", "POST"])
    def review_states() -> Json:
        if request.method == "POST":
            key = _body().get("key")
            reviews.begin(key, finished(key))
        return dict(reviews.states)

    @app.post("/api/<name>")
    def command(name: str) -> Json:
        act, body = commands[checks.one_of(name, "command", commands)], _body()
        with lock:
            if body.get("version") != session.version:
                abort(409, "The game has moved on, perhaps in another tab. Nothing was changed.")
            return act(body) or session.state()

    @app.get("/games/<key>/game.json")
    def record(key: str) -> Response:
        return jsonify(finished(key).record())

    @app.get("/games/<key>/<any(replay, review):kind>.html")
    def replay(key: str, kind: str) -> Response:
        if kind == "review" and key not in reviews.pages:
            raise InvalidInput("this review is not ready; ask for it under My games")
        html = reviews.pages[key] if kind == "review" else _replay(finished(key), None)
        return Response(html, headers={"Content-Security-Policy": _REPLAY_POLICY})

    return app


def _refuse_other_sites() -> None:
    own = request.host_url.rstrip("/")  # raises for a host name that is not trusted
    site = request.headers.get("Sec-Fetch-Site", "none")
    linked = request.path == "/"  # a link may lead to the page, which holds nothing of the game
    if request.headers.get("Origin", own) != own or not (linked or site in ("none", "same-origin")):
        abort(403, "Only the table's own page may ask.")


def _add_headers(response: Response) -> Response:
    response.headers["Cache-Control"] = "no-store"
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _body() -> Any:
    if not request.is_json:
        abort(415, "A request must be JSON.")
    with files.naming("request"):
        content = files.parse_json(request.get_data(as_text=True))
    return checks.keys(content, "request", ("version", "move", "setup", "key"))


def _replay(save: Save, verdict: Review | None) -> str:
    chronicle, seating = save.chronicle, save.seating
    chronicle.names = seating.names
    beliefs = advice.shipped_beliefs(chronicle.game.rules) if verdict else None
    return page.replay_page(chronicle, save.path.name, seating.seat, verdict, beliefs)
