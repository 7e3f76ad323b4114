"""A text agent that only parses the prompt, to show that the prompt is enough to play well.

small-islands arena benchmarks/prompt_reader.py:reader greedy
"""

import re

from small_islands_agents import from_text

GOOD_HOUSE, TOKEN_PRICE = 6, 20  # in points, and in points squared


def value(text: str) -> float:
    """Of the islands in brackets: the square of the pay, less for each thing that is lacking."""
    total = sum(int(pay) ** 2 for pay in re.findall(r"\[pays (\d+)", text)) * 1.0
    for lacks, pay in re.findall(r"\[lacks ([^;]*); worth (\d+)", text):
        missing = sum(map(int, re.findall(r"\d+", lacks)))
        total += (int(pay) + missing) ** 2 * 0.4**missing
    return total


def liking(card: str, tile: str) -> float:
    """How well a tile's symbols suit a card."""
    wanted, unwanted = re.sub(r"than \w+", "", card), "".join(re.findall(r"than \w+", card))
    return sum(
        int(count) * (wanted.count(symbol) - unwanted.count(symbol) + 0.3)
        for count, symbol in re.findall(r"(\d+) (flower|fruit|lea|temple|port|spot)", tile)
    )


def reply(prompt: str) -> str:
    position, _, moves = prompt.partition("\nYour move: ")
    own = position.partition("(you)")[2].partition("\nSeat")[0]
    card = " ".join(re.findall(r"^ plays .*", own, re.M))
    islands = dict(re.findall(r"^ (\S+[ab]): (.*)", position, re.M))
    rounds_left = 4 - int(re.findall(r"Round (\d)", position)[0])
    spare = int(re.findall(r"(\d) houses? left", own)[0]) - 2 * rounds_left

    def score(move: str, outcome: str) -> float:
        kind, pays = move.split()[0], [int(n) for n in re.findall(r"for (\d+)", outcome)]
        harbour = sum(map(int, re.findall(r"ship gains (\d+)", outcome)))
        gain = value(outcome) - sum(
            value(islands[n]) for n in set(re.findall(r"\S+\d[ab]\b", outcome))
        )
        if kind == "choose":
            ready, _, near = outcome.partition("one short")
            worth = [sum(int(n) ** 2 for n in re.findall(r"for (\d+)", s)) for s in (ready, near)]
            return worth[0] + 0.6 * worth[1]
        if kind == "take":
            return liking(card, outcome)
        if kind in ("ship", "grey"):
            enough = sum(pay >= GOOD_HOUSE for pay in pays) >= min(max(spare, 1), 2)
            return (100 if enough else -100) + (
                harbour if kind == "ship" else 3.5 * bool(rounds_left)
            )
        if kind in ("cover", "port"):
            return gain + 8 * harbour - (TOKEN_PRICE if rounds_left else 1)
        if kind == "house":
            return value(outcome) + 0.5 - (0 if spare > 0 else GOOD_HOUSE**2)
        return gain + 8 * harbour

    options = re.findall(r"^ ([^|\n]*?)(?: \|.*)? => (.*)", moves, re.M)
    return "Move: " + max(options, key=lambda option: score(*option))[0]


reader = from_text(reply, name="reader")
