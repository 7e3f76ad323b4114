"""Guessing each rival's mission from its moves of this round."""

import math

import numpy as np

from small_islands_env.compiled.machine import clear, copy
from small_islands_env.engine.constants import PORT
from small_islands_env.features.appraisal import LANES, ZERO, appraise
from small_islands_env.features.jit import Record, inner, single, unsigned, wide
from small_islands_env.features.scratch import EVIDENCE_KINDS

# Kinds of evidence for a mission, and their weights in a softmax over the deck. These are rounded
# maximum-likelihood fits: version 1 to greedy on the built-in set, 2 to champion-1 on many sets.
(
    SUITS_BOARD, TILE_GAIN, TILE_LOSS, TOKEN_GAIN, EASY_GAIN, SEEN_BEFORE, TILE_READIES,
    TOKEN_READIES, TILE_SPOILS, TOKEN_SPOILS, TILE_IDLE, TOKEN_IDLE, TAKEN, BEST_HOPE, READY,
    DIFFICULTY,
) = range(EVIDENCE_KINDS)  # fmt: skip
WEIGHTS = np.zeros((2, EVIDENCE_KINDS), np.float32)
WEIGHTS[0, :6] = 1.3, 1.3, -1.3, 2.3, -0.1, -0.1
WEIGHTS[1, :8] = -0.4, 0.3, 0.2, -0.35, 0.15, -0.25, 0.1, 0.05
WEIGHTS[1, 8:] = 0.1, -0.15, -0.1, -1.25, 0.1, 0.75, 0.55, -0.75


@inner
def read_rivals(seen: Record, lookup: Record, memory: Record) -> None:
    """Weigh each mission by how well this round's tiles and tokens of a rival served it."""
    public, cards = seen.public, lookup.decks[memory.missions].size
    for seat in range(1, public.players):
        clear(memory.evidence[seat])
    for at in range(memory.islands):
        island = memory.live[at]
        copy(memory.site.bytes, memory.sites[island].bytes)
        appraise(seen, lookup, memory)
        for card in range(cards):
            memory.hopes[island, card] = memory.mission_pay[card] * memory.chance[card]
            memory.met[island, card] = memory.lack[card] == 0
        for seat in range(1, public.players):
            for card in range(cards * (1 - (memory.sites[island].settled >> seat & 1))):
                evidence, hope = memory.evidence[seat], memory.hopes[island, card]
                evidence[SUITS_BOARD, card] += hope**2
                evidence[BEST_HOPE, card] = max(evidence[BEST_HOPE, card], hope)
                evidence[READY, card] += memory.met[island, card]
    for seat in range(max(public.players, 2)):
        read_tiles(seen, lookup, memory, seat)
        read_tokens(seen, lookup, memory, seat)
    for seat in range(1, public.players):
        complete_evidence(seen, lookup, memory, seat)
        for fit in range(memory.version):
            infer_mission(seen, lookup, memory, seat, fit)
    for settled in range(1 << max(public.players, 2)):
        clear(memory.threat[settled])
        for seat in range(1, public.players):
            for card in range(cards * (1 - (settled >> seat & 1))):
                memory.threat[settled, card] += memory.belief[0, seat, card] / (public.players - 1)


@inner
def read_tiles(seen: Record, lookup: Record, memory: Record, seat: int) -> None:
    public = seen.public
    for region in range(public.regions_laid, 0, -1):
        tile, island = public.region_tile[region], public.island_of[region]
        if seen.seats[seat].played_at[tile] > public.round_began[public.round] > 0:
            letter = wide(public.region_tile[region - 1] == tile)
            for count in range(8):  # a token may since have covered one of the tile's resources
                before = memory.sites[island].counts[count] - lookup.counts[tile, letter, count]
                memory.site.counts[count] = max(before, 0)
            note_gain(seen, lookup, memory, seat, wide(island), TILE_GAIN)


@inner
def read_tokens(seen: Record, lookup: Record, memory: Record, seat: int) -> None:
    public, user = seen.public, seen.seats[seat]
    for token in range(4):
        if user.token_used_at[token] > public.round_began[public.round]:
            island, counts = public.island_of[user.token_region[token]], memory.site.counts
            old, new = user.token_symbols[token, 0], user.token_symbols[token, 1]
            for count in range(8):
                counts[count] = memory.sites[island].counts[count]
            counts[new] = max(counts[new] - 1, 0)
            counts[old] += old != PORT
            note_gain(seen, lookup, memory, seat, wide(island), TOKEN_GAIN)


@inner
def note_gain(
    seen: Record, lookup: Record, memory: Record, seat: int, island: int, kind: int
) -> None:
    """Compare an island with `memory.site`: the same without one of the seat's moves."""
    site = memory.sites[island]
    site.my_interest += seat == 0
    site.rival_interest += seat > 0
    if seat == 0 or seen.public.players == 1 or site.settled >> seat & 1:
        return
    appraise(seen, lookup, memory)
    deck = lookup.decks[memory.missions]
    evidence, token = memory.evidence[seat], wide(kind == TOKEN_GAIN)
    for card in range(deck.size):
        gain = memory.hopes[island, card] - memory.mission_pay[card] * memory.chance[card]
        before, after = memory.lack[card] == ZERO, memory.met[island, card] > ZERO
        evidence[kind, card] += math.sqrt(max(gain, 0))
        evidence[TILE_LOSS, card] += single(gain < -0.01)
        evidence[EASY_GAIN, card] += deck.difficulty[card]
        evidence[TILE_READIES + token, card] += single(after > before)
        evidence[TILE_SPOILS + token, card] += single(before > after)
        evidence[TILE_IDLE + token, card] += single(gain < 0.01)


@inner
def complete_evidence(seen: Record, lookup: Record, memory: Record, seat: int) -> None:
    public, deck, evidence = seen.public, lookup.decks[memory.missions], memory.evidence[seat]
    if public.round and lookup.numbers.cards > 1:
        for card in seen.secrets.last_cards[0, : lookup.numbers.cards]:
            evidence[SEEN_BEFORE, lookup.slot[card]] = 1
        for other in range(wide(public.players)):
            evidence[SEEN_BEFORE, lookup.slot[seen.seats[other].revealed[public.round - 1, 0]]] = 1
    for card in range(deck.size):
        evidence[SUITS_BOARD, card] = math.log(evidence[SUITS_BOARD, card] + 0.1)
        evidence[DIFFICULTY, card] = deck.difficulty[card]
    for tile in range(len(public.tile_position)):
        if seen.seats[seat].taken_at[tile] > public.round_began[public.round] > 0:
            for symbol in range(5):
                excess = lookup.symbols[tile, symbol] - lookup.mean_symbols[symbol]
                for card in range(deck.size):
                    evidence[TAKEN, card] += excess * deck.wants[symbol, card]


@inner
def infer_mission(seen: Record, lookup: Record, memory: Record, seat: int, fit: int) -> None:
    public, deck = seen.public, lookup.decks[memory.missions]
    evidence, belief = memory.evidence[seat], memory.belief[fit, seat]
    clear(belief)
    for start in range(0, deck.size, LANES):
        for kind in range(EVIDENCE_KINDS):
            for lane in range(LANES):
                card = unsigned(start + lane)
                belief[card] += WEIGHTS[fit, kind] * evidence[kind, card]
    for place in range(deck.size * memory.told):
        belief[place] = math.log(max(memory.given[seat, place], 1e-30))
    for card in seen.secrets.cards[0]:
        if card:
            belief[lookup.slot[card]] = -1e3
    if seen.seats[seat].revealed[public.round, 0]:
        belief[lookup.slot[seen.seats[seat].revealed[public.round, 0]]] = 1e3
    top, total = -1e9, 0.0
    for card in range(deck.size):
        top = max(top, belief[card])
    for card in range(deck.size):
        belief[card] = math.exp(max(belief[card] - top, -30))  # far lower ones would be denormal
        total += belief[card]
    for card in range(deck.size):
        belief[card] /= total
