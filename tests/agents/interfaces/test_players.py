"""Players, and the batched memory that they are built on."""

import copy
import pickle
import threading

import gymnasium
import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from short_games import short
from small_islands_agents.arena import matches
from small_islands_agents.baselines.composites import Noisy
from small_islands_agents.search.search import Search
from small_islands_env.envs.agents import ask

RULES = si.Rules()


class Dice(agents.Player):
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def move(self, turn):
        return self.rng.choice(np.flatnonzero(turn.mask))


@pytest.fixture
def diarist():
    """A class of players that keep all their turns, and the list of those that had any."""

    class Diarist(Dice):
        played = []  # noqa: RUF012

        def move(self, turn):
            self.note(turn)
            return turn.legal_moves[self.rng.integers(len(turn.legal_moves))]

        def note(self, turn):
            if not hasattr(self, "turns"):
                self.turns = []
                self.played.append(self)
            self.turns.append(turn)

        finish = note

    return Diarist


def as_seen(record, seat):
    game, history = si.Game(si.Rules(**record["rules"]), deal=record["deal"]), []
    for move in record["moves"]:
        hidden = move.startswith("choose") and game.seat != seat
        history.append((game.seat, "choose" if hidden else move))
        game.play(move)
    return history, game


def assert_one_whole_game(player):
    *turns, end = player.turns
    assert len({turn.seat for turn in player.turns}) == 1
    assert all(turn.history == end.history[: len(turn.history)] for turn in turns)
    own = [n for n, (seat, _) in enumerate(end.history) if seat == end.seat]
    assert [len(turn.history) for turn in turns] == own
    assert (end.legal_moves, end.mask.any()) == ([], False)


@pytest.mark.slow
@pytest.mark.parametrize(("players", "mode"), [(1, "normal"), (3, "advanced")])
def test_an_instance_has_one_seat_of_one_game_and_its_history(players, mode, diarist, tmp_path):
    rules = short(players, mode) if players > 1 else si.Rules(1)
    result = agents.match([diarist, diarist], rules, games=1, records=tmp_path)
    assert len(diarist.played) == result.games * players
    games = [si.Game.load(path).record() for path in sorted(tmp_path.iterdir())]
    wanted = [(seat, *as_seen(record, seat)) for record in games for seat in range(players)]
    for player in diarist.played:
        assert_one_whole_game(player)
        end = player.turns[-1]
        game = next(g for seat, history, g in wanted if (seat, history) == (end.seat, end.history))
        assert (end.scores, end.observation.tolist()) == (
            game.scores,
            game.observe(end.seat).tolist(),
        )
        assert end.observation.base is None


@pytest.mark.slow
def test_results_do_not_depend_on_chunks(monkeypatch):
    whole = agents.match([Dice, Dice], short(), games=6, seed=3).scores
    monkeypatch.setattr(matches, "FIRST_BATCH_GAMES", 2)
    assert (agents.match([Dice, Dice], short(), games=6, seed=3).scores == whole).all()
    assert len(np.unique(whole, axis=0)) == 3  # on a deal, a seat has one seed


class Counter:
    """Batched memory: a row counts its seat's turns, and keeps the observer and the last clock."""

    def __init__(self):
        self.finished, self.rows = [], 0

    def new_memory(self, seeds):
        return np.full((len(seeds), 3), [0, -1, 0])

    def act(self, observations, masks, memory):
        seen, self.rows = si.Observation(RULES, observations), self.rows + len(masks)
        assert ((memory[:, 1] == seen.observer) | (memory[:, 0] == 0)).all()
        assert (memory[:, 2] <= seen.clock).all()
        memory[:] = np.column_stack([memory[:, 0] + 1, seen.observer, seen.clock])
        return masks.argmax(axis=1)

    def finish(self, observations, memory):
        self.finished += memory[:, 0].tolist()


def test_batched_memory_gets_its_own_rows():
    counter = Counter()
    agents.match([counter, "random"], games=6, backend="numba")
    assert len(counter.finished) == 6
    assert sum(counter.finished) == counter.rows


@pytest.mark.slow
def test_memory_goes_through_skills_and_noise(diarist):
    counter = Counter()
    mixed = agents.combine("random", RULES, placement=diarist, ship_timing=counter, cards=counter)
    noisy = Noisy(mixed, 0.3)
    agents.match([noisy, "random"], games=2)
    assert len(counter.finished) == len(diarist.played) == 2
    assert min(counter.finished) >= 4
    for player in diarist.played:
        *turns, end = player.turns
        kinds = {move.split()[0] for turn in turns for move in turn.legal_moves}
        assert kinds <= {"take", "place", "discard"}
        assert all(turn.history == end.history[: len(turn.history)] for turn in turns)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:a masked action")
def test_a_player_is_an_opponent_in_both_environments(diarist):
    rng = np.random.default_rng(0)
    env = gymnasium.make("SmallIslands-v0", opponent=diarist, components=short().components)
    env.reset(seed=0)
    while not env.step(0)[2]:  # a masked action is replaced, and the history has the true move
        pass
    (player,) = diarist.played
    assert player.turns[-1].history == as_seen(env.unwrapped.game.record(), 1 - env.seat)[0]

    many, ended = (
        gymnasium.make_vec(
            "SmallIslands-v0", 2, opponent=diarist, players=3, components=short().components
        ),
        0,
    )
    _, info = many.reset(seed=0)
    while ended < 3:
        *_, done, _, info = many.step(si.random_actions(info["action_mask"], rng))
        ended += done.sum()
    finished = [player for player in diarist.played if not player.turns[-1].legal_moves]
    assert len(finished) == 1 + 2 * ended
    for player in finished:
        assert_one_whole_game(player)


def test_a_copy_of_an_environment_has_its_own_players():
    env = gymnasium.make("SmallIslands-v0", opponent=Dice, seat=1)
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    for _ in range(4):
        action = env.action_masks().argmax()
        assert (env.step(action)[0] == twin.step(action)[0]).all()
    pickle.dumps(agents.load("random,noise=0.1", RULES))


def test_memory_is_refused_by_name_where_it_cannot_be_served():
    batch = si.Batch(RULES, 1)
    with pytest.raises(si.InvalidInput, match="policy: 'Dice' has memory"):
        Search(RULES, policy=Dice)
    with pytest.raises(si.InvalidInput, match="agent 'Dice' has memory"):
        agents.load(Dice, RULES).act(batch.observe(), batch.mask())
    with pytest.raises(si.InvalidInput, match="agent 'Counter' has memory"):
        ask(Counter(), batch.observe(), batch.mask())


def test_an_instance_cannot_serve_two_seats():
    one = Dice(0)
    with pytest.raises(si.InvalidInput, match="give the class"):
        agents.match([one, "random"], games=2)
    with pytest.raises(agents.AgentFailed, match="a new Player at every call"):
        agents.match([lambda: one, "random"], games=4)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("take t01", "in phase 'setup' this seat can only place"),
        (0, "its action 0 is not legal"),
        (None, "text or an action number, not None"),
        (1.0, "text or an action number"),
        (SystemExit, r"it raised SystemExit: 3 \(test_players.py:\d+\)"),
    ],
)
def test_a_failing_player_is_named_with_its_game(answer, cause):
    class Odd(agents.Player):
        parallel = 2

        def move(self, turn):
            if answer is SystemExit:
                raise SystemExit(3)
            return answer

    with pytest.raises(agents.AgentFailed, match=f"'Odd' failed: at move 1 of deal 0, .*{cause}"):
        agents.match([Odd, "random"], games=4)


def test_players_wait_side_by_side_up_to_their_limit():
    together, inside, most = threading.Barrier(3, timeout=30), set(), []

    class Slow(agents.Player):
        parallel = 3

        def move(self, turn):
            inside.add(self)
            most.append(len(inside))
            together.wait()
            inside.remove(self)
            return turn.legal_moves[0]

    slow, batch = agents.load(Slow, RULES), si.Batch(RULES, 9)
    slow.act(batch.observe(), batch.mask(), slow.new_memory(np.arange(9)))
    assert (len(most), max(most)) == (9, 3)
