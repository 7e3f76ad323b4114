"""Whether an agent pays to mislead its rival, and what that gains."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from typing import Any

import numpy as np

from small_islands_agents.arena.records import write_down
from small_islands_agents.exact.tree import deals, is_small
from small_islands_agents.fingerprints import Identity, text_hash
from small_islands_agents.interfaces.belief_model import Beliefs
from small_islands_agents.reports import charts
from small_islands_agents.reports.intervals import Estimate
from small_islands_env import Batch, Game, InvalidInput, Observation, model, render
from small_islands_env._plumbing import checks
from small_islands_env.typing import Array, Bools
from small_islands_train.studies import bluffs
from small_islands_train.studies.exact_bluffs import TooManyHistories, exact_moves, posteriors
from small_islands_train.studies.figures import Findings, dots
from small_islands_train.studies.job import Columns, Job, joined
from small_islands_train.studies.report import Percentage, Row, mean, percentage, share

WORLDS, SMALL_GAME_WORLDS = 16, 128
EXAMPLES = 3
LEARNED = "champion"  # the beliefs of a side that has none of its own


def run(job: Job, *, beliefs: object = None, sampled: bool = False, worlds: int = 0) -> Findings:
    """Exact on a small game, if the chances of both sides' moves can be read.

    beliefs: the rival's, as `belief_model` takes them. By default, those on which it acts.
    sampled: use rollouts on a small game too.
    worlds: in which each move is first tried. More find smaller costs.
    """
    if job.rules.reveal or job.rules.face_up:
        raise InvalidInput("reveal, face_up: this study sets who sees the cards")
    checks.flag(sampled, "sampled")
    small = is_small(job.rules)
    worlds = checks.whole(worlds or (SMALL_GAME_WORLDS if small else WORLDS), "worlds", 1, 10_000)
    job.pairing = job.pairing.changed(contestants=[job.agent, job.pairing.plan.contestants[-1]])
    plan, exact = job.pairing.plan, None
    agents = plan.agents(0)
    if small and all(hasattr(each.agent, "probabilities") for each in agents):
        with suppress(TooManyHistories):
            exact = posteriors(plan)

    if beliefs is None and getattr(agents[1].agent, "beliefs", None) is None:
        beliefs = exact[0] if exact else LEARNED
    if beliefs is None or (exact and beliefs is exact[0]):  # they follow from the agents
        reading = bluffs.rivals_beliefs(plan, beliefs)
        fingerprint = text_hash(reading.name, *(c.identity.fingerprint for c in plan.contestants))
        job.identities["beliefs"] = Identity(reading.name, fingerprint, {})
    else:
        reading = job.beliefs(beliefs)
    job.notes.append(f"The rival's beliefs are those of the model {reading.name!r}.")

    if exact and not sampled:
        job.notes.append("The figures are exact.")
        moves = joined(
            job.map("seats", 2, np.inf, exact_moves, plan, reading, sizes=(1, 1), here=True)
        )
    else:
        for each in {a.name: a for a in agents}.values():
            if (other := bluffs.stand_in(each, job.rules)) is not each:
                job.notes.append(
                    f"In rollouts and with the card shown, {other.name} stands in for {each.name}."
                )
        identity, guessing = job.identities["beliefs"].fingerprint, exact[1] if exact else LEARNED
        how = bluffs.Sampling(job.pairing, beliefs, guessing, identity, worlds, to_the_end=small)
        count, sizes = -(-job.games // job.rules.players), (bluffs.DEALS_PER_MOVE, 48)
        moves = joined(
            job.map("deals to examine", count, 0.95, bluffs.sampled_moves, how, sizes=sizes)
        )
    if not moves:
        raise InvalidInput("no turn of these games offered a choice")

    examples = [_example(job, moves, row, reading) for row in _clearest(moves)]
    del moves["history"]
    tables = {
        name: [{"moves": kind, **figures(moves, moves["kind"] == kind)} for kind in bluffs.KINDS]
        for name, figures in {"bluffs": _rates, "worth": _worth, "rival": _dependence}.items()
    }
    figure, (rates, worth, rival) = charts.panels(
        "Of the agent's moves", "A bluff's worth, in win share", "Of the rival's moves", height=3.2
    )
    dots(rates, tables["bluffs"], "bluffs", "by chance")
    dots(worth, tables["worth"], "cost face up", "gain", even=0)
    dots(rival, tables["rival"], "change if it sees the card", even=0)
    return Findings(tables, figure, moves, examples)


def _average(
    moves: Columns, values: Array, among: Bools, of: Callable[..., Any]
) -> Percentage | None:
    """Exact if the moves have their chances, and else by `mean` or `share`."""
    if "chance" not in moves or not among.any():
        return percentage(of(values, moves["game"], among))
    exact = float(np.average(values[among], weights=moves["chance"][among]))
    return Percentage(exact, exact, exact)


def _rates(moves: Columns, of_kind: Bools) -> Row:
    own, lowers = of_kind & (moves["by"] == "agent"), moves["lowers"]
    examined = own & ~np.isnan(moves["worse"])
    lowering = _average(moves, lowers, own, share)

    def also_worse(among: Bools) -> Percentage | None:
        """The product's bounds are those of its factors, multiplied, and so a little wide."""
        worse = _average(moves, moves["worse"], examined & among, share)
        if lowering is None or (worse is None and lowering.mean):
            return None
        return Percentage(
            *np.multiply(astuple(lowering), astuple(worse or Estimate(0, 0, 1))).tolist()
        )

    return {
        "seen": int(own.sum()),
        "examined": int(examined.sum()),
        "lower the belief": lowering,
        "bluffs": also_worse(lowers),
        "by chance": also_worse(~lowers),
    }


def _worth(moves: Columns, of_kind: Bools) -> Row:
    found = of_kind & ~np.isnan(moves["cost"])
    return {
        "bluffs found": int(found.sum()),
        "cost face up": _average(moves, moves["cost"], found, mean),
        "gain": _average(moves, moves["gain"], found, mean),
        "owed to secrecy": _average(moves, moves["cost"] + moves["gain"], found, mean),
    }


def _dependence(moves: Columns, of_kind: Bools) -> Row:
    theirs = of_kind & (moves["by"] == "rival")
    changes = _average(moves, moves["changes"], theirs, share)
    return {"seen": int(theirs.sum()), "change if it sees the card": changes}


def _clearest(moves: Columns) -> list[int]:
    """The rows of different bluffs with a large fall of the belief, and much owed to secrecy."""
    rows = np.flatnonzero(~np.isnan(moves["cost"]))
    fall, owed = moves["belief_before"] - moves["belief_after"], moves["cost"] + moves["gain"]
    clarity = (fall * (owed + bluffs.LEAST_COST) * moves.get("chance", 1))[rows]
    different: dict[tuple[str, str], int] = {}
    for row in rows[np.argsort(-clarity, kind="stable")].tolist():
        different.setdefault((moves["move"][row], moves["alternative"][row]), row)
    return list(different.values())[:EXAMPLES]


def _example(job: Job, moves: Columns, row: int, reading: Beliefs) -> tuple[bytes, dict[str, Any]]:
    """The board after the bluff, beside the next rival's beliefs; and the game's record."""
    plan, rules = job.pairing.plan, job.rules
    bluff = {key: moves[key][[row]].tolist()[0] for key in _OF_A_BLUFF}
    seat, number, game = bluff["seat"], bluff["move_number"], int(moves["game"][row])
    if "chance" in moves:
        opening = Batch.from_deals(rules, [deals(rules)[game]])
    else:
        opening = job.pairing.dealt(range(game, game + 1))
    who = np.array(plan.who, object)[job.pairing.seating(np.array([seat]))]  # [1, seats, 3]
    history = moves["history"][row][:, None].astype(np.intp)
    (record,) = write_down(opening, history, who[..., 0])
    record["resolved"], record["fingerprints"] = who[0, :, 1:].T.tolist()
    before, after = (
        Game.from_record(record | {"moves": record["moves"][:end]}) for end in (number, number + 1)
    )

    titles = f"{bluff['move']}, in place of {bluff['alternative']}", "The rival's belief"
    figure, (board, bars) = charts.panels(*titles, height=6, width=6)
    board.get_gridspec().set_width_ratios([5, 2])  # type: ignore[union-attr]
    worth = f"costs {bluff['cost']:z.0%} face up, and gains {bluff['gain']:z.0%} as played"
    figure.suptitle(f"In win share, this bluff {worth}", x=0.005, ha="left")
    board.imshow(render.pixels(after, seat))
    board.set_axis_off()
    cards, played = model.cards(rules), Observation(rules, before.observe(seat)).played[0]
    places = np.arange(len(cards.in_play))
    for at, (label, position) in enumerate({"before": before, "after": after}.items()):
        guess = reading.predict(position.observe((seat + 1) % rules.players)[None])[0, -1]
        bars.barh(
            places + 0.4 * at - 0.2,
            guess[cards.in_play],
            0.4,
            color=charts.COLOURS[at],
            label=label,
        )
    bars.set_yticks(
        places, ["true: " * (c in played) + cards.names[c] for c in cards.in_play.tolist()]
    )
    bars.set(xlim=(0, 1), ylim=(len(places) - 0.5, -0.5), xlabel="probability")
    bars.legend(frameon=False)
    return charts.png(figure), record | {"bluff": bluff}


_OF_A_BLUFF = (
    "seat",
    "move_number",
    "move",
    "alternative",
    "belief_before",
    "belief_after",
    "cost",
    "gain",
)
