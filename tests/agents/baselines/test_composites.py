import sys

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from positions import positions
from short_games import TWO_ISLANDS
from small_islands_agents.baselines.skills import SKILLS

RULES = si.Rules(players=3, mode="advanced")
SPANS = si.layout(RULES).actions


class Spy:
    """Plays at random, and notes the kinds of move that it was offered."""

    def __init__(self):
        self.offers, self._rng = set(), np.random.default_rng(0)

    def act(self, observations, masks):
        for mask in masks:
            self.offers.add(frozenset(kind for kind, span in SPANS.items() if mask[span].any()))
        return si.random_actions(masks, self._rng)


class First:
    def act(self, observations, masks):
        return masks.argmax(axis=1)


class Last:
    def act(self, observations, masks):
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


def positions_where_a_ship_may_land():
    batch, rng = si.Batch(RULES, 64, backend="numba"), np.random.default_rng(0)
    for _ in range(35):
        batch.step(si.random_actions(batch.mask(), rng))
        rows = batch.mask()[:, SPANS["ship"]].any(axis=1)
        if rows.sum() >= 5:
            return batch.observe()[rows], batch.mask()[rows]
    raise AssertionError("no ship could land")


def test_each_skill_is_asked_about_its_own_moves_only():
    spies = {skill: Spy() for skill in SKILLS}
    agent, batch = agents.combine("random", RULES, **spies), si.Batch(RULES, 8, backend="numba")
    while not batch.done.all():
        batch = batch.select(~batch.done)
        batch.step(agent.act(batch.observe(), batch.mask()))
    kinds = {skill: set().union(*spy.offers) for skill, spy in spies.items()}
    assert kinds["cards"] == {"choose"}
    assert kinds["placement"] - {"discard"} == {"take", "place"}
    assert kinds["resources"] == {"cover", "port", "pass"}
    assert kinds["ship-timing"] == {"take", "ship", "grey"}
    assert kinds["houses"] == {"house", "pass"}
    assert all(offer & {"ship", "grey"} for offer in spies["ship-timing"].offers)


def test_placement_picks_the_tile_when_ship_timing_explores():
    observations, masks = positions_where_a_ship_may_land()
    explores = agents.combine(Last(), RULES, ship_timing=First())
    assert (explores.act(observations, masks) == SPANS["take"].stop - 1).all()
    lands = agents.combine(First(), RULES, ship_timing=Last())
    assert (lands.act(observations, masks) >= SPANS["ship"].start).all()


def test_combined_probabilities_multiply():
    class LikesTheLastTile(Last):
        def evaluate(self, observations, masks):
            sure = np.arange(masks.shape[1]) == self.act(observations, masks)[:, None]
            return np.where(sure, 0, -np.inf), np.ones(len(masks))

    observations, masks = positions_where_a_ship_may_land()
    agent = agents.combine("random", RULES, placement=LikesTheLastTile())
    log_probs, values = agent.evaluate(observations, masks)
    chances = np.exp(log_probs)
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert chances[:, SPANS["take"].stop - 1] == pytest.approx(3 / masks.sum(axis=1), abs=1e-5)
    assert not values.any()
    assert not hasattr(agents.combine("random", RULES, cards=First()), "evaluate")


@pytest.mark.parametrize(
    "spec", ["random", "greedy", "ismcts,rollouts=2", "search,policy=random,rollouts=4"]
)
def test_agents_respect_a_narrowed_mask(spec):
    observations, masks = positions_where_a_ship_may_land()
    masks[:, SPANS["take"].stop :] = masks[:, SPANS["take"].start] = False
    actions = agents.load(spec, RULES).act(observations, masks)
    assert masks[np.arange(len(masks)), actions].all()


def test_an_unknown_skill_is_refused():
    with pytest.raises(si.InvalidInput, match="did you mean 'houses'"):
        agents.combine("random", RULES, house="random")


def leaning(observations, masks):
    return masks * np.arange(1, masks.shape[1] + 1) ** 3.0


@pytest.mark.parametrize(
    "spec",
    [
        "greedy",
        "champion",
        "champion,sample=true",
        "greedy,noise=0.3",
        "champion,ship-timing=random,placement=[greedy,noise=0.2]",
        agents.from_policy(leaning, "menu", probabilities=True),
    ],
)
def test_probabilities_are_those_with_which_moves_are_played(spec):
    agent, draws = agents.load(spec, RULES), 150
    some, landing = positions(RULES, 1), positions_where_a_ship_may_land()
    observations, masks = (np.r_[a[::37], b[:2]] for a, b in zip(some, landing, strict=True))
    chances = agent.probabilities(observations, masks)
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-9)
    assert not chances[~masks].any()
    assert chances[chances < 0.9].max() > 0
    rows, counts = np.arange(len(masks)).repeat(draws), np.zeros(masks.shape)
    np.add.at(counts, (rows, agent.act(observations[rows], masks[rows])), 1)
    assert not counts[chances == 0].any()
    assert (abs(counts - draws * chances) <= 4 * np.sqrt(draws * chances * (1 - chances)) + 2).all()


def test_an_agent_whose_chances_cannot_be_read_does_not_offer_them():
    unknown = ["ismcts", "greedy,houses=ismcts", "1*greedy+1*random", agents.from_policy(leaning)]
    assert not any(hasattr(agents.load(spec, RULES), "probabilities") for spec in unknown)


def test_a_mixture_draws_a_part_once_a_game_by_its_weight(here):
    (here / "parts.py").write_text(
        "import small_islands_agents as agents\n"
        "ENDS = []\n"
        "class Part(agents.Player):\n"
        "    moves = 0\n"
        "    def __init__(self, tag): self.tag = tag\n"
        "    def move(self, turn): self.moves += 1; return turn.legal_moves[0]\n"
        "    def finish(self, turn):\n"
        "        ENDS.append(self.tag)\n"
        "        assert self.moves == [seat for seat, _ in turn.history].count(turn.seat)\n"
    )
    spec = "6*[parts:Part,tag=a]+2*[parts:Part,tag=b]"
    agents.match([spec, "random"], TWO_ISLANDS, games=12)
    assert (len(ends := sys.modules["parts"].ENDS), set(ends)) == (12, {"a", "b"})
    mixture = agents.load("6*greedy+2*random", RULES)
    assert mixture.weights.tolist() == [0.75, 0.25]
    assert mixture.new_memory(np.arange(4_000))["part"].mean() == pytest.approx(0.25, abs=0.02)
