"""A twin of a game differs in all that one seat cannot know, and must look the same to it.

Twins are built from records by the rules' own words, without `imagine` or the engine's arrays.
"""

import random
from collections import Counter

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.arena.playing import enter
from small_islands_env import views
from small_islands_env.envs import SeatedAgents
from support import SETUPS, odd_rules, random_variant

CUTS = 3  # twins for each game


class Story:
    """A game played at random, and what is needed to tell it otherwise."""

    def __init__(self, rules, seed):
        self.rules, self.random = rules, random.Random(seed)
        game, self.seats, self.views = si.Game(rules, seed, backend="numba"), [], []
        while not game.done:
            self.seats.append(game.seat)
            self.views.append(si.Observation(rules, game.observe()))
            actions = np.flatnonzero(game.mask())
            if game.phase == "turn" and self.random.random() < 0.7:  # or rounds would be short
                actions = actions[:3]
            game.step(self.random.choice(actions[:-1] if game.phase == "house" else actions))
        record = game.record()
        self.deal, self.moves = record["deal"], record["moves"]

    def shuffled(self, items):
        return self.random.sample(list(items), len(items))

    def twin(self, observer, cut):
        """Another deal and other moves, up to move `cut`. Not every attempt gives a true twin."""
        moves, deal = self.moves[:cut], {"tiles": self.other_tiles(observer, cut)}
        for deck, name in enumerate(self.rules.decks):
            deal[name] = None
            while deal[name] is None:
                deal[name] = self.other_cards(deck, observer, cut, moves)
        if "discoveries" in self.deal:
            now = self.views[cut]
            mine = now.discovered[0, (observer - self.seats[cut]) % self.rules.seats]
            orders = enumerate(self.deal["discoveries"])
            deal["discoveries"] = [o if mine[k] else self.shuffled(o) for k, o in orders]
        if self.rules.solo:
            past = self.deal["expeditions"][: self.views[cut].round[0]]
            deal["expeditions"] = past + self.random.choices(range(4), k=4 - len(past))
        return deal, moves

    def other_tiles(self, observer, cut):
        tiles, size = list(self.deal["tiles"]), self.rules.numbers.hand
        shown = {word for move in self.moves[:cut] for word in move.split()}
        drawn = len(tiles) - self.views[cut].pile_size[0]
        secret = list(range(drawn, len(tiles)))
        for rival in set(range(self.rules.players)) - {observer} if drawn else ():
            hand = slice(size * rival, size * (rival + 1))
            tiles[hand] = self.shuffled(tiles[hand])
            secret += [at for at in range(hand.start, hand.stop) if tiles[at] not in shown]
        for at, tile in zip(secret, self.shuffled([tiles[at] for at in secret]), strict=True):
            tiles[at] = tile
        return tiles

    def other_cards(self, deck, observer, cut, moves):
        """New orders of a deck, or None at a dead end. Rewrites the rivals' choices in `moves`."""
        rules, now, orders = self.rules, self.views[cut], self.deal[self.rules.decks[deck]]
        if rules.numbers.cards == 1:
            return self.other_single_cards(orders, observer, now)
        choices = {  # (round, seat): the move's number
            (view.round[0], self.seats[at]): at
            for at, view in enumerate(self.views)
            if self.moves[at].startswith("choose") and view.deck[0] == deck
        }
        phase, result, kept = si.PHASES[now.phase[0]], [], [[] for _ in range(rules.players)]
        for round_ in range(0 if phase == "setup" else now.round[0] + 1):
            revealed = round_ < now.round[0] or phase == "house"
            hands = [list(cards) for cards in kept]
            for seat, hand in enumerate(hands):
                at = choices[round_, seat]
                view = self.views[at]
                own = [view.lookup.cards.names[card] for card in view.cards[0, deck] if card]
                known = own if seat == observer else self.moves[at].split()[1 : 1 + revealed]
                hand += [card for card in known if card not in hand]
            held = [card for hand in hands for card in hand]
            if len(set(held)) < len(held):
                return None
            rest, order = self.shuffled([c for c in orders[round_] if c not in held]), []
            carried = [card for cards in kept for card in cards]
            for seat, hand in enumerate(hands):
                hand += [rest.pop() for _ in range(rules.numbers.cards - len(hand))]
                fresh, at = hand[len(kept[seat]) :], choices[round_, seat]
                order += fresh if seat == observer else self.shuffled(fresh)
                play, keep = self.moves[at].split()[1:]
                if seat != observer:
                    play = play if revealed else self.random.choice(hand)
                    keep = self.random.choice([card for card in hand if card != play])
                if at < cut:
                    moves[at] = f"choose {play} {keep}"
                kept[seat] = [keep]
            result.append(order + rest + carried)
        return result + [self.shuffled(order) for order in orders[len(result) :]]

    def other_single_cards(self, orders, observer, now):
        """Each seat plays the card that it is dealt, so only those of past rounds are known."""
        phase, result = si.PHASES[now.phase[0]], []
        for round_, order in enumerate(orders):
            known = [observer] if round_ == now.round[0] and phase != "setup" else []
            if round_ < now.round[0] + (phase == "house"):
                known = range(self.rules.players)
            rest = self.shuffled([card for at, card in enumerate(order) if at not in known])
            result.append([card if at in known else rest.pop() for at, card in enumerate(order)])
        return result


def experience(rules, reward, deal, moves, observer, shown):
    """All that reaches a seat, at every step, and the env."""
    env, agent = si.env(rules, reward=reward, view=shown, backend="numba"), f"player_{observer}"
    env.reset(options={"deal": deal})
    seen = [env.observe(agent)]
    for move in moves:
        if shown != "bytes":  # a view need not offer the move
            env.game.play(move)
            env.agent_selection = f"player_{env.game.seat}"
            seen.append(env.observe(agent))
            continue
        env.step(env.game.action(move))
        seen.append((env.observe(agent), env.rewards[agent], dict(env.infos[agent])))
        seen.append(env.last() if env.agent_selection == agent else env.agent_selection)
    return seen, env


def on_the_table(env, observer):
    """What a twin has to hit by luck: the automaton's conduct, and the seat's own tokens."""
    view = si.Observation(env.rules, env.game.observe(observer))
    return view.taken_at, view.landed, view.discovery_values


def compare_with_twins(rules, seed, wanted=lambda view: True, shown="bytes"):
    """Cuts a game at early, middle and late positions. Returns how often each secret differed."""
    story, changed = Story(rules, seed), Counter()
    positions = [at for at, view in enumerate(story.views) if wanted(view)]
    for part, cuts in enumerate(filter(len, np.array_split(positions, CUTS))):
        cut = story.random.choice(cuts.tolist())
        observer = story.random.randrange(rules.players)
        reward = ("win", "score", "margin")[(seed + part) % 3]
        truth, env = experience(rules, reward, story.deal, story.moves[:cut], observer, shown)
        for _ in range(4):
            deal, moves = story.twin(observer, cut)
            try:
                fiction, twin = experience(rules, reward, deal, moves, observer, shown)
            except si.IllegalMove:  # the automaton went another way, or a discarded hand now fits
                continue
            if data_equivalence(on_the_table(env, observer), on_the_table(twin, observer)):
                assert data_equivalence(truth, fiction, exact=True), (seed, cut, observer)
                changed.update(key for key in deal if deal[key] != story.deal[key])
                if rules.solo:
                    now = story.views[cut].round[0]
                    changed["expedition"] += (
                        deal["expeditions"][now] != story.deal["expeditions"][now]
                    )
                changed["choices"] += moves != story.moves[:cut]
                changed["discovery values"] += twin.game.scores != env.game.scores
                break
    return changed


@pytest.mark.parametrize(("players", "mode"), SETUPS)
def test_no_secret_shows(players, mode):
    rules = si.Rules(players, mode)
    changed = sum((compare_with_twins(rules, seed) for seed in range(2)), Counter())
    secrets = ["tiles", *rules.decks, "expeditions" if rules.solo else "choices"]
    assert min(changed[secret] for secret in secrets) >= 3


@pytest.mark.slow
@pytest.mark.parametrize("shown", views.NAMES[1:])
@pytest.mark.parametrize(("players", "mode"), [(1, "normal"), (2, "normal"), (4, "advanced")])
def test_no_secret_shows_in_any_view(shown, players, mode):
    rules = si.Rules(players, mode)
    changed = compare_with_twins(rules, 2, shown=shown)
    assert min(changed[secret] for secret in ["tiles", *rules.decks]) >= 2


@pytest.mark.parametrize("players", [2, 4])
def test_a_rivals_discovery_token_shows_in_no_reward(treasure, players):
    def several_have_one(view):
        return view.discovered[0].any(axis=1).sum() > 1

    changed = sum(
        (compare_with_twins(treasure(players), seed, several_have_one) for seed in range(2)),
        Counter(),
    )
    assert changed["discovery values"] >= 3


def test_no_secret_shows_with_odd_components():
    changed = sum((compare_with_twins(rules, 0) for rules in odd_rules()[:6]), Counter())
    assert changed["tiles"] >= 12


@pytest.mark.slow
def test_no_secret_shows_in_a_variant():
    changed = {cards: Counter() for cards in (1, 2, 3)}
    for seed in range(16):
        rules = random_variant(seed)
        changed[rules.numbers.cards] += compare_with_twins(rules, seed)
    for counts in changed.values():
        assert min(counts["tiles"], counts["objectives"] + counts["missions"]) >= 3


def test_an_expedition_under_way_does_not_show():
    def under_way(view):
        return view.least_expedition[0] > 0

    changed = sum((compare_with_twins(si.Rules(1), n, under_way) for n in range(12)), Counter())
    assert changed["expedition"] >= 3


def a_players_input(rules, deal, moves, observer):
    """All that the observer's `Player` is given while these moves are played, and the scores."""
    given = []

    class Scripted(agents.Player):
        def __init__(self, seed):
            self.seed = seed

        def move(self, turn):
            self.finish(turn)
            return moves[len(turn.history)]

        def finish(self, turn):
            if turn.seat == observer:
                text = turn.text() if len(given) % 5 == 0 or not turn.legal_moves else ""
                arrays = turn.observation.tobytes(), turn.mask.tobytes()
                given.append((self.seed, arrays, turn.legal_moves, turn.history, turn.scores, text))

    batch = si.Batch.from_deals(rules, [deal], backend="numba")
    seated = SeatedAgents([enter(Scripted, rules, 0)], np.zeros((1, rules.players), int))
    while not batch.done.all():
        with seated.watching(batch, actions := seated.act(batch, batch.mask())):
            batch.step(actions)
    return given, batch.scores.tolist()


@pytest.mark.slow
@pytest.mark.parametrize(("players", "mode"), [(2, "normal"), (3, "advanced"), (4, "normal")])
def test_no_secret_shows_to_a_player_from_the_start_to_the_end(players, mode):
    rules, observer = si.Rules(players, mode), players // 2
    story = Story(rules, seed=players)
    truth, scores = a_players_input(rules, story.deal, story.moves, observer)
    assert "The game is over" in truth[-1][-1]
    deal, moves = story.twin(observer, len(story.moves) - 1)
    if "discoveries" in deal:  # their sums are shown at the end
        deal["discoveries"] = story.deal["discoveries"]
    assert deal["tiles"] != story.deal["tiles"]
    assert moves != story.moves[:-1]
    assert a_players_input(rules, deal, [*moves, story.moves[-1]], observer) == (truth, scores)
