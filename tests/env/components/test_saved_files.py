"""Component files and records as people save and type them."""

import json
import re

import pytest

import small_islands_env as si
from small_islands_env._plumbing import files
from small_islands_env.components import load_components
from support import DATA, play_randomly

SAMPLE = DATA / "formats" / "components-1.toml"
SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "two BOMs": lambda text: f"\ufeff{text}".encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no-break spaces": lambda text: text.replace("  ", "\xa0 ").replace(" =", "\xa0=").encode(),
}
SYMBOL = r"\b(flower|fruit|leaf|temple|port|any)\b"
TYPED = {
    "capitals": lambda text: re.sub(SYMBOL, lambda found: found[0].upper(), text),
    "small corners": lambda text: re.sub(r"\b[NS][EW]\b", lambda found: found[0].lower(), text),
    "commas": lambda text: re.sub(r"([NS][EW]) ", r"\1, ", text),
    "bare commas": lambda text: re.sub(r"([NS][EW]) ", r"\1,", text),
    "a list of corners": lambda text: text.replace('"NW NE"', '["NW", "NE"]'),
}


@pytest.fixture(scope="module")
def record():
    return play_randomly(si.Game(si.Rules(1, "advanced", SAMPLE)), 30).record()


@pytest.mark.parametrize("way", SAVED)
def test_any_editor_will_do(way, record, tmp_path):
    (tmp_path / "set.toml").write_bytes(SAVED[way](SAMPLE.read_text()))
    (tmp_path / "game.json").write_bytes(SAVED[way](json.dumps(record, indent=2)))
    assert load_components(tmp_path / "set.toml") == load_components(SAMPLE)
    assert si.Game.load(tmp_path / "game.json").record() == record


@pytest.mark.parametrize("way", TYPED)
def test_words_may_be_typed_freely(way):
    text = TYPED[way](SAMPLE.read_text())
    assert text != SAMPLE.read_text()
    assert load_components(text) == load_components(SAMPLE)


def test_moves_may_be_typed_freely():
    record = play_randomly(si.Game(seed=1)).record()
    typed = [re.sub(r"^\w+| r\d$|[ab]\b.*", lambda m: m[0].upper(), m) for m in record["moves"]]
    typed = [f" {move.replace(' ', '  ').replace(',', ', ')}\t" for move in typed]
    assert si.Game.from_record({**record, "moves": typed}).record() == record


def test_an_old_windows_file_keeps_its_accents(tmp_path):
    (tmp_path / "set.toml").write_bytes(
        SAMPLE.read_text().replace("Sample", "Îles").encode("cp1252")
    )
    assert load_components(tmp_path / "set.toml").name == "Îles"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("word", ["a", "é", "año", "ÉÉ", "½ ÿ", "Île d’Yeu – 5€"])
def test_a_short_file_is_never_misread(word, encoding, tmp_path):
    """Detectors that guess from letter statistics fail on these."""
    for end in ("", "\n"):
        (tmp_path / "a.toml").write_bytes(f'a="{word}"{end}'.encode(encoding))
        assert files.read_toml(tmp_path / "a.toml") == {"a": word}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.toml", b"", "the key 'format' is missing"),
        (
            "a.toml",
            b"format = 1\nname = oops",
            "is not valid TOML: string values must be quoted",
        ),
        ("a.toml", "name = “Isles”".encode(), 'use straight quotes (")'),
        ("a.toml", b"\x89PNG\x81\x00", "is not text"),
        ("a.toml", b"a = " + b"[" * 100_000, "nested more than 32 deep"),
        ("a.toml", b"a." * 100_000 + b"a = 1", "nested more than 32 deep"),
        ("a.toml", b"#" * 10_000_001, "larger than the limit of 10 MB"),
        ("a.json", b"", "is empty"),
        ("a.json", b"[" * 40 + b"]" * 40, "nested more than 32 deep"),
        ("a.json", b"[" * 100_000, "nested more than 32 deep"),
        ("a.json", b"[]", "record: must be a table"),
        ("a.json", b'{"format": 1, "format": 1}', "the key 'format' appears twice"),
        ("a.json", b'{"format": 1}\n{"format": 1}\n', "holds more than one"),
        ("a.json", b'{"format": ' + b"9" * 5000 + b"}", "a number with thousands of digits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_by_name(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    read = load_components if name.endswith("toml") else si.Game.load
    with pytest.raises(si.InvalidInput, match=f"{name}: .*{re.escape(cause)}"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda r: r["rules"].update(player=1), "unknown key 'player'; did you mean 'players'?"),
        (lambda r: r["rules"].update(components=str(SAMPLE)), "is unknown; choose from standard-1"),
        (lambda r: r["deal"].update(tile=[]), "deal: unknown key 'tile'; did you mean 'tiles'?"),
        (lambda r: r["deal"].pop("expeditions"), "deal: the key 'expeditions' is missing"),
        (lambda r: r["deal"]["tiles"].pop(), "deal.tiles: must have exactly 17 entries, not 16"),
        (lambda r: r["deal"].update(tiles=["sea"] * 17), "'sea' appears 17 times"),
        (lambda r: r["deal"].update(tiles=["nek"] * 17), "did you mean 'neck'?"),
        (lambda r: r["deal"].update(tiles=[[]] * 17), "[] is not in the components"),
        (lambda r: r["deal"]["rewards"][1].pop(), "deal.rewards, round 2: must have exactly 3"),
        (lambda r: r["deal"].update(discoveries=[[0, 1, 3]] * 3), "3 is not in the components"),
        (lambda r: r["deal"].update(expeditions=[0, 0, 0, 4]), "must be from 0 to 3, not 4"),
        (lambda r: r["moves"].insert(2, "pass"), "move 3: 'pass' is not a legal move"),
        (lambda r: r["moves"].insert(0, 7), "move 1: 7 is not a legal move: a move is text"),
    ],
)
def test_a_wrong_record_is_refused_with_its_entry(spoil, cause, record, tmp_path):
    wrong = json.loads(json.dumps(record))
    spoil(wrong)
    (tmp_path / "game.json").write_text(json.dumps(wrong))
    with pytest.raises(si.InvalidInput, match=rf"game\.json: .*{re.escape(cause)}"):
        si.Game.load(tmp_path / "game.json")
