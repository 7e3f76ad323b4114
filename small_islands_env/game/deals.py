"""Deals as records hold them: names and numbers in lists."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.engine.constants import MAX_EXPEDITION
from small_islands_env.engine.state import State
from small_islands_env.rules import Rules

Deal = Mapping[str, Any]


def _keys(rules: Rules) -> list[str]:
    advanced = ["discoveries"] if rules.mode == "advanced" else []
    return ["tiles", *rules.decks, *advanced, *(["expeditions"] if rules.solo else [])]


def read_deal(state: State, game: int) -> dict[str, Any]:
    rules, lookup = state.rules, state.lookup
    pile = state.pile[game, : lookup.pile_size][::-1]
    deal: dict[str, Any] = {"tiles": [lookup.tiles.names[tile] for tile in pile]}
    for deck, name in enumerate(rules.decks):
        orders = state.card_orders[
            game, : rules.numbers.rounds, deck, : len(lookup.cards.decks[name])
        ]
        deal[name] = [[lookup.cards.names[card] for card in order] for order in orders]
    if rules.mode == "advanced":
        tokens = len(lookup.discovery_values)
        deal["discoveries"] = state.discovery_orders[game, :tokens, :tokens].tolist()
    if rules.solo:
        deal["expeditions"] = state.expeditions[game].tolist()
    return deal


def write_deal(state: State, game: int, deal: Deal) -> None:
    """Check a deal against the components, and give it to a game, which must then `restart`."""
    rules, lookup = state.rules, state.lookup
    wanted, rounds = _keys(rules), rules.numbers.rounds
    tokens = len(lookup.discovery_values)
    checks.keys(deal, "deal", wanted, [key for key in wanted if key != "discoveries" or tokens])
    tiles = {name: n for n, name in enumerate(lookup.tiles.names) if n in lookup.pile_tiles}
    state.pile[game, : len(tiles)] = _order(deal["tiles"], "deal.tiles", tiles)[::-1]
    for deck, name in enumerate(rules.decks):
        cards = {lookup.cards.names[card]: card for card in lookup.cards.decks[name]}
        for round_, order in enumerate(checks.items(deal[name], f"deal.{name}", rounds, rounds)):
            entry = f"deal.{name}, round {round_ + 1}"
            state.card_orders[game, round_, deck, : len(cards)] = _order(order, entry, cards)
    if "discoveries" in deal:
        positions = {token: token for token in range(tokens)}
        for k, order in enumerate(
            checks.items(deal["discoveries"], "deal.discoveries", tokens, tokens)
        ):
            state.discovery_orders[game, k, :tokens] = _order(order, "deal.discoveries", positions)
    if rules.solo:
        entry = "deal.expeditions"
        numbers = checks.items(deal["expeditions"], entry, rounds, rounds)
        state.expeditions[game] = [checks.whole(n, entry, 0, MAX_EXPEDITION) for n in numbers]


def _order(raw: object, entry: str, numbers: Mapping[Any, int]) -> Sequence[int]:
    """The numbers of a list that must name each of `numbers` once."""
    order = checks.items(raw, entry, len(numbers), len(numbers))
    for name in order:
        if isinstance(name, bool | float) or not name.__hash__ or name not in numbers:
            hint = checks.suggest(name, map(str, numbers))
            raise InvalidInput(f"{entry}: {checks.show(name)} is not in the components; {hint}")
    for name, times in Counter(order).most_common(1):
        if times > 1:
            raise InvalidInput(f"{entry}: {name!r} appears {times} times")
    return [numbers[name] for name in order]
