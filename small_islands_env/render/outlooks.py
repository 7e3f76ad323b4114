"""What a house on each island would come to for the observer, as the public model tells it."""

from dataclasses import dataclass

from small_islands_env import model
from small_islands_env.observation import Observation
from small_islands_env.render.pieces import Board, named


@dataclass(frozen=True)
class Outlook:
    buildable: bool  # if the round were scored now
    has_house: bool  # one of the observer's
    lacks: dict[str, int]  # the least that the island must gain to take a house
    pays: int
    discovers: bool  # the house would also win a discovery token


def outlooks(seen: Observation, board: Board) -> dict[str, Outlook]:
    """By the island's name. There are none while the observer has no cards in play."""
    islands, cards, sites = model.islands(seen), model.cards(seen.rules), model.house_sites(seen)
    mission, reward = (card[islands.row] for card in model.played_cards(seen))
    if not reward.any() or seen.phase[0] == model.Phase.OVER:
        return {}
    lacks, pays = cards.lacks(mission, islands.counts), cards.pays(reward, islands.counts)
    any_left = seen.discoveries_won[0] < len(seen.rules.component_set.discovery_tokens)
    discovers = cards.discovers(reward, islands.counts) & any_left
    return {
        board.region_name(number): Outlook(
            buildable=number in sites.number,
            has_house=bool(islands.has_house[0, n]),
            lacks=named(lacks[:, n]),
            pays=int(pays[n]),
            discovers=bool(discovers[n]),
        )
        for n, number in enumerate(islands.number.tolist())
    }
