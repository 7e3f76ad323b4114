"""The keys of a PPO recipe."""

from dataclasses import dataclass

from small_islands_agents import SKILLS, load
from small_islands_agents.beliefs import load_belief_network
from small_islands_agents.network import load_network
from small_islands_agents.toolkit import Workers
from small_islands_env import InvalidInput
from small_islands_env.toolkit import checks, files
from small_islands_train.runs.recipe import Recipe, between

PAST = "past"  # as an opponent: an earlier version of the learner


@dataclass(frozen=True)
class PPORecipe(Recipe):
    start_from: str = ""  # initial weights: an agent file, a run folder or "champion"

    skills: tuple[str, ...] = SKILLS  # what the network decides
    partner: str = "greedy"  # who makes the learner's other decisions
    opponents: tuple[str, ...] = ()  # the league: agents, or "past"; one is drawn per iteration
    opponent_share: float = between(0.25, 0, 1)  # of the games; the rest are self-play
    snapshots: int = between(8, 1, 100)  # past versions kept for the league
    snapshot_every: int = between(20, 1, 10**6)  # iterations

    games: int = between(64, 1, 20_000)  # whole games per iteration
    minibatch: int = between(512, 2, 10**6)
    epochs: int = between(1, 1, 100)
    learning_rate: float = between(0.007, 0, 1)  # like `entropy`, it moves to its final value
    final_learning_rate: float = between(0.0, 0, 1)
    entropy: float = between(0.02, 0, 10)
    final_entropy: float = between(0.005, 0, 10)
    clip: float = between(0.2, 0, 10)
    gae_lambda: float = between(0.8, 0, 1)  # per move of the same seat; there is no discount
    value_lambda: float = between(0.9, 0, 1)  # the same, for the values' targets
    win_weight: float = between(0.5, 0, 100)  # of the final reward
    margin_weight: float = between(1.0, 0, 100)  # of ten points' lead over the rivals' mean
    value_weight: float = between(0.5, 0, 100)
    moves_kept: float = between(12.0, 1, 10**9)  # of a position, for the update

    conceal: float = between(0.0, 0, 1_000)  # points of margin charged for a bit given away
    observer: str = ""  # a belief file or "champion", from which the learner's observer starts

    workers: int = between(0, 0, 1_024)  # Ray workers that play the games; 0 for none
    address: str = ""  # of a Ray cluster

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.count(self.skills, "skills", 1, len(SKILLS))
        for skill in self.skills:
            checks.one_of(skill, "skills", SKILLS)
        if not self.win_weight and not self.margin_weight:
            raise InvalidInput("win_weight and margin_weight: with both 0 there is no reward")
        if self.conceal and not self.margin_weight:
            raise InvalidInput("conceal: is charged in points, so margin_weight must be above 0")

    @property
    def learned_skills(self) -> tuple[tuple[str, ...], str]:
        return self.skills, self.partner

    def check_needs(self, *, fresh: bool) -> None:
        super().check_needs(fresh=fresh)
        Workers(self.workers, self.address or None)
        for key, specs in {"partner": [self.partner], "opponents": self.opponents}.items():
            with files.naming(key):
                for spec in set(specs) - {PAST}:
                    load(spec, self.setups[0])
        if self.start_from and fresh:
            with files.naming("start_from"):
                load_network(self.start_from)
        if self.conceal and self.observer and fresh:
            with files.naming("observer"):
                for setup in self.setups:
                    load_belief_network(self.observer, setup)
