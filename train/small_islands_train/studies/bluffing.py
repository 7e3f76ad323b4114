"""Whether an agent pays to mislead its rival, and what that gains."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from typing import Any

import numpy as np

from small_islands_agents.exact.tree import is_small
from small_islands_agents.fingerprints import Identity, text_hash
from small_islands_agents.interfaces.belief_model import Beliefs
from small_islands_agents.reports import charts
from small_islands_agents.reports.intervals import Estimate, Percentage
from small_islands_env import Game, InvalidInput, Observation, model, render
from small_islands_env._plumbing import checks
from small_islands_env.typing import Array, Bools
from small_islands_train.studies import bluffs
from small_islands_train.studies.exact_bluffs import (
    Posterior,
    TooManyHistories,
    exact_moves,
    posteriors,
)
from small_islands_train.studies.job import Columns, Job, joined
from small_islands_train.studies.report import Findings, Row, mean, percentage, share

WORLDS, SMALL_GAME_WORLDS = 16, 64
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
    if small and all(hasattr(each.agent, "probabilities") for each in plan.agents(0)):
        with suppress(TooManyHistories):
            exact = posteriors(plan)
    of_agent, of_rival = exact or (LEARNED, LEARNED)
    if beliefs is None and getattr(plan.agents(0)[1].agent, "beliefs", None) is None:
        beliefs = of_agent
    reading = _named_in_the_report(job, beliefs)

    if exact and not sampled:
        job.notes.append("The figures are exact.")
        parts = job.map("seats", 2, np.inf, exact_moves, plan, reading, sizes=(1, 1), here=True)
    else:
        names = {a.name: bluffs.stand_in(a, job.rules).name for a in plan.agents(0)}
        job.notes += [f"In rollouts, {b} stands in for {a}." for a, b in names.items() if a != b]
        identity = job.identities["beliefs"].fingerprint
        how = bluffs.Sampling(job.pairing, beliefs, of_rival, identity, worlds, to_the_end=small)
        deals, sizes = -(-job.games // job.rules.players), (4, 4 * bluffs.DEALS_PER_SAMPLE)
        parts = job.map("deals to examine", deals, 0.95, bluffs.sampled_moves, how, sizes=sizes)
    if not (moves := joined(parts)):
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
    charts.dots(rates, tables["bluffs"], "bluffs", "by chance")
    charts.dots(worth, tables["worth"], "cost face up", "gain", even=0)
    charts.dots(rival, tables["rival"], "change if it sees the card", even=0)
    return Findings(tables, figure, moves, examples)


def _named_in_the_report(job: Job, beliefs: object) -> Beliefs:
    """The rival's own beliefs and the exact ones follow from the agents."""
    if beliefs is None or (isinstance(beliefs, Beliefs) and isinstance(beliefs.source, Posterior)):
        reading = bluffs.rivals_beliefs(job.pairing.plan, beliefs)
        agents = [each.identity.fingerprint for each in job.pairing.plan.contestants]
        job.identities["beliefs"] = Identity(reading.name, text_hash(reading.name, agents), {})
    else:
        reading = job.beliefs(beliefs)
    job.notes.append(f"The rival's beliefs are those of the model {reading.name!r}.")
    return reading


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
        product = np.multiply(astuple(lowering), astuple(worse or Estimate(0, 0, 1)))
        return Percentage(*product.tolist())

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
    rules, (deal, actions) = job.rules, moves["history"][row]
    bluff = {key: column[[row]].tolist()[0] for key, column in moves.items()}
    bluff = {key: value for key, value in bluff.items() if key not in ("history", "changes")}
    seat, game = bluff["seat"], Game(rules, deal=deal)
    for action in actions:
        if not game.done:
            game.step(action)
    who = np.array(job.pairing.plan.who, object)[job.pairing.seating(np.array([seat]))[0]]
    record = game.record()
    record["agents"], record["resolved"], record["fingerprints"] = who.T.tolist()
    before, after = (
        Game.from_record(record | {"moves": record["moves"][: bluff["move_number"] + played]})
        for played in (0, 1)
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
        heights = places + 0.4 * at - 0.2
        bars.barh(heights, guess[cards.in_play], 0.4, color=charts.colour(at), label=label)
    labels = ["true: " * (card in played) + cards.names[card] for card in cards.in_play]
    bars.set_yticks(places, labels)
    bars.set(xlim=(0, 1), ylim=(len(places) - 0.5, -0.5), xlabel="probability")
    bars.legend(frameon=False)
    return charts.png(figure), record | {"bluff": bluff}
