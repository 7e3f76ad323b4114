"""The file of a ladder: its settings and its agents."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from small_islands_agents.arena import matches
from small_islands_agents.arena.playing import Contestant
from small_islands_agents.fingerprints import Identity, text_hash
from small_islands_agents.loading import names_code
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.validation import Table, by, validate

LADDER_FORMAT = 1


class Member(Table):
    name: str
    spec: str | None  # None for an agent that was given as a Python object
    resolved: str
    fingerprint: str

    def recalled(self, rules: Rules, file: Path) -> Contestant:
        """One that cannot be loaded as it was keeps its games, but plays no more."""
        cause = "it has changed since it joined" if self.spec else "it was given as a Python object"
        try:
            if self.spec and names_code(self.spec) and not _mark_of(self.spec).exists():
                raise InvalidInput("it is code that you have not named on this machine")
            found = self.spec and Contestant.of(self.spec, rules, self.name)
            if found and found.identity.fingerprint == self.fingerprint:
                return found
        except InvalidInput as error:
            cause = str(error)

        def refuse() -> Any:
            raise InvalidInput(f"{cause}; give it again, or delete it from {file}")

        return Contestant(self.name, refuse, Identity(self.resolved, self.fingerprint, {}))


class Pool(Table):
    format: Annotated[int, by(checks.version, LADDER_FORMAT)]
    rules: dict[str, Any]
    seed: Annotated[int, by(checks.whole, 0, matches.MAX_SEED)]
    games: Annotated[int, by(checks.whole, 1, matches.MAX_GAMES)]
    agents: tuple[Member, ...] = ()

    def joined(self, new: Iterable[Contestant]) -> Self:
        """With these agents too, and all in the order of their names."""
        members = {member.name: member for member in self.agents}
        for each in new:
            spec = each.identity.name if isinstance(each.spec, str | os.PathLike) else None
            if spec and names_code(spec):
                with suppress(InvalidInput):  # then it must be named again
                    files.write_whole(_mark_of(spec), "")
            members[each.name] = Member(**each.who._asdict(), spec=spec)
        names = sorted(members, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))
        return self.model_copy(update={"agents": tuple(members[name] for name in names)})


def _mark_of(spec: str) -> Path:
    """Kept apart from any ladder, so that somebody else's cannot make code run."""
    return Path(os.path.expanduser("~/.cache/small-islands/named-code"), text_hash(spec))


def read_pool(file: Path, asked: Mapping[str, Any]) -> Pool:
    """The pool in the file, or a new one, with the settings that were asked for."""
    new = {"format": LADDER_FORMAT, "rules": Rules().to_dict(), "seed": 0, "games": matches.GAMES}
    content = files.read_json(file) if file.exists() else {**new, **asked}
    with files.naming(file):
        kept = validate(Pool, content, "file")
    wanted = validate(Pool, kept.model_dump() | dict(asked), "ladder")
    rules = Rules.from_dict(kept.rules)
    if (rules, kept.seed) != (Rules.from_dict(wanted.rules), wanted.seed):
        theirs = f"{rules.summary()}, seed {kept.seed}"
        raise InvalidInput(f"{file.parent}: is a ladder for {theirs}; choose another folder")
    return wanted
