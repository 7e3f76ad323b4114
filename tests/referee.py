"""The rules for two to four players once more, slowly, in the words of docs/rules.md.

It shares nothing with the engine. A game is a generator: it yields the seat, the phase and the
legal moves, and is sent the move.
"""

from collections import Counter
from itertools import permutations

CORNERS, RESOURCES = ("NE", "SE", "SW", "NW"), ("flower", "fruit", "leaf")
# For each step to a neighbour: the pairs of its corner and ours that meet.
EDGES = {(0, 1): ((2, 3), (1, 0)), (1, 0): ((3, 0), (2, 1))}
EDGES |= {(-x, -y): tuple(pair[::-1] for pair in pairs) for (x, y), pairs in EDGES.items()}
NUMBERS = {"rounds": 4, "navigation": 6, "hand": 2, "market": 3, "cards": 3, "houses": 8}
NUMBERS |= {"houses_per_round": 4, "port_tokens": True}


def cell_of(text):
    return tuple(map(int, text.split(",")))


class Referee:
    def __init__(self, rules, deal):
        self.set, self.deal, self.players = rules["components"], deal, rules["players"]
        self.house_spots, self.numbers = rules["house_spots"], NUMBERS | self.set["rules"]
        self.decks = ["objectives"] if rules["mode"] == "normal" else ["missions", "rewards"]
        self.faces = self.set["starting_tiles"] | self.set["tiles"]
        self.board, self.ports, self.island, self.counts = {}, Counter(), {}, {}
        self.scores, self.houses = [0] * self.players, [[] for _ in range(self.players)]
        self.tokens = [set(self.set["bonus_tokens"]) for _ in range(self.players)]
        self.ships, self.won, self.ending = {}, [], None

    def face(self, tile, turns):
        """Each corner's region, by its letter; None for sea."""
        owners = {
            (CORNERS.index(corner) + turns) % 4: letter
            for letter, region in zip("ab", self.faces[tile], strict=False)
            for corner in region["corners"].split()
        }
        return tuple(map(owners.get, range(4)))

    def meetings(self, cell):
        for (dx, dy), pairs in EDGES.items():
            if (other := (cell[0] + dx, cell[1] + dy)) in self.board:
                yield from ((other, self.board[other][theirs], ours) for theirs, ours in pairs)

    def cells_for(self, face):
        cells = {(x + dx, y + dy) for x, y in self.board for dx, dy in EDGES} - set(self.board)
        if "cells" in self.set.get("board", {}):
            cells &= set(map(cell_of, self.set["board"]["cells"]))
        return [
            f"{x},{y}"
            for x, y in cells
            if all(bool(theirs) == bool(face[ours]) for _, theirs, ours in self.meetings((x, y)))
        ]

    def lay(self, tile, cell, turns):
        face = self.board[cell] = self.face(tile, turns)
        for letter, region in zip("ab", self.faces[tile], strict=False):
            self.island[cell, letter] = (cell, letter)
            self.counts[cell, letter] = Counter(region["symbols"]) + Counter(spot=region["spots"])
            self.ports[cell] += region["symbols"].count("port")
        for other, theirs, ours in self.meetings(cell):
            if theirs:
                both = self.island[other, theirs], self.island[cell, face[ours]]
                older, younger = sorted(both, key=list(self.island).index)
                if older != younger:
                    self.counts[older] += self.counts.pop(younger)
                    self.island |= {r: older for r, i in self.island.items() if i == younger}

    def place(self, seat, phase, hand):
        moves = [
            f"place {tile} {cell} r{turns}"
            for tile in hand
            for turns in range(4)
            if self.face(tile, turns) not in [self.face(tile, t) for t in range(turns)]
            for cell in self.cells_for(self.face(tile, turns))
        ]
        _, tile, *where = (yield seat, phase, moves or [f"discard {t}" for t in hand]).split()
        hand.remove(tile)
        if where:
            self.lay(tile, cell_of(where[0]), int(where[1][1]))

    def use_token(self, seat):
        tokens, uses = self.tokens[seat], {}
        for ((x, y), letter), island in self.island.items():
            for old, new in permutations(RESOURCES, 2):
                token = new if new in tokens else "any"
                if island == ((x, y), letter) and self.counts[island][old] and token in tokens:
                    uses[f"cover {x},{y}{letter} {old} {new}"] = token, island, {old: -1, new: 1}
            if self.numbers["port_tokens"] and None in self.board[x, y] and self.ports[x, y] < 2:
                uses |= {f"port {x},{y}{letter} {t}": (t, island, {"port": 1}) for t in tokens}
        if uses and (move := (yield seat, "bonus", [*uses, "pass"])) != "pass":
            token, island, change = uses[move]
            tokens.remove(token)
            self.counts[island].update(change)
            self.ports[cell_of(move.split()[1][:-1])] += move.startswith("port")

    def size(self, island):
        return len({cell for (cell, _), other in self.island.items() if other == island})

    def may_build(self, seat, mission, island):
        count = self.counts[island]
        if "more" in mission:
            met = count[mission["more"][0]] > count[mission["more"][1]]
        elif "at_least" in mission:
            met = all(count[symbol] >= n for symbol, n in mission["at_least"].items())
        else:
            pairs = [p for p in permutations(RESOURCES, 2) if mission["equal"] in (p[0], "any")]
            met = any(count[a] == count[b] > 0 for a, b in pairs)
        room = count["spot"] > count["house"] or not self.house_spots
        housed = island in map(self.island.get, self.houses[seat])
        return met and room and not housed and self.size(island) >= 2

    def build(self, seat, reward, island):
        count = self.counts[island]
        held = [count[resource] for resource in RESOURCES if count[resource]] or [0]
        bands = [0, *(n for least, n in reward.get("size", []) if self.size(island) >= least)]
        points = reward.get("plus", 0) + sum(n * count[s] for s, n in reward.get("per", {}).items())
        points += reward.get("scarcest", 0) * min(held) + reward.get("commonest", 0) * max(held)
        values = self.set["discovery_tokens"]
        if reward.get("discovery") and count["temple"] and len(self.won) < len(values):
            left = [t for t in self.deal["discoveries"][len(self.won)] if t not in self.won]
            self.won.append(max(left[: count["temple"]], key=values.__getitem__))
            points += values[self.won[-1]]
        self.scores[seat] += points + bands[-1]
        self.houses[seat].append(island)
        count["house"] += 1

    def score(self, lander, played):
        for seat in self.clockwise(lander):
            cards = [self.set[deck][played[seat, deck]] for deck in self.decks]
            mission, reward = cards if cards[1:] else (cards[0]["mission"], cards[0]["reward"])
            left = self.numbers["houses"] - len(self.houses[seat])
            for _ in range(min(self.numbers["houses_per_round"], left)):
                sites = [island for island in self.counts if self.may_build(seat, mission, island)]
                moves = {f"house {x},{y}{letter}": ((x, y), letter) for (x, y), letter in sites}
                if not moves or (move := (yield seat, "house", [*moves, "pass"])) == "pass":
                    break
                self.build(seat, reward, moves[move])

    def clockwise(self, first):
        return [(first + n) % self.players for n in range(self.players)]

    def choose(self, round_, starter, kept):
        held, played = {}, {}
        for deck in self.decks:
            order = (card for card in self.deal[deck][round_] if card not in kept.values())
            for seat in range(self.players):
                cards = held[seat, deck] = [kept[seat, deck]] if kept else []
                cards += [next(order) for _ in range(self.numbers["cards"] - len(cards))]
        for key in ((seat, deck) for seat in self.clockwise(starter) for deck in self.decks):
            played[key] = held[key][0]
            if moves := [f"choose {a} {b}" for a, b in permutations(held[key], 2)]:
                _, played[key], kept[key] = (yield key[0], "choose", moves).split()
        return played

    def play(self):
        numbers, starting = self.numbers, sorted(self.set["starting_tiles"])
        fixed = self.set.get("board", {}).get("tiles") or {starting[0]: "0,0 r0"}
        for tile in sorted(fixed):
            self.lay(tile, cell_of(fixed[tile].split()[0]), int(fixed[tile][-1]))
            starting.remove(tile)
        while starting:
            yield from self.place(0, "setup", starting)
        pile, kept, seat = list(self.deal["tiles"]), {}, 0
        hands = [[pile.pop(0) for _ in range(numbers["hand"])] for _ in range(self.players)]
        market = [pile.pop(0) for _ in range(numbers["market"])]
        grey = max(numbers["rounds"] - self.players, 0)
        for round_ in range(numbers["rounds"]):
            played, navigation = (yield from self.choose(round_, seat, kept)), numbers["navigation"]
            while True:
                ships = ["ship"] * (seat not in self.ships) + ["grey"] * (grey > 0)
                moves = [f"take {tile}" for tile in market]
                if navigation == 0:
                    moves += [f"{s} {cell}" for s in ships for cell in self.cells_for((None,) * 4)]
                if not moves:
                    self.ending = "stranded"
                    break
                kind, what = (yield seat, "turn", moves).split()
                if kind != "take":
                    self.board[cell_of(what)], grey = (None,) * 4, grey - (kind == "grey")
                    self.ships |= {seat: cell_of(what)} if kind == "ship" else {}
                    break
                market.remove(what)
                hands[seat].append(what)
                yield from self.place(seat, "place", hands[seat])
                yield from self.use_token(seat)
                market, pile = market + pile[:1], pile[1:]
                navigation, seat = max(navigation - 1, 0), (seat + 1) % self.players
            yield from self.score(seat, played)
            self.ending = self.ending or ("ships" if round_ + 1 == numbers["rounds"] else None)
            self.ending = self.ending or ("tiles" if len(pile) < numbers["navigation"] else None)
            if self.ending:
                break
            seat = (seat + 1) % self.players
        for owner, (x, y) in self.ships.items():
            around = [(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
            self.scores[owner] += sum(self.ports[cell] for cell in around)
        yield 0, "over", []
