import json
import sys
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_app.cli import main
from support import DATA, ROOT, SETUPS, odd_rules

SAMPLE = DATA / "formats" / "decisions-1.parquet"
KEY = b"small_islands.decisions"


class First:
    def act(self, observations, masks):
        return masks.argmax(axis=1)


class RoundRecorder:
    """Plays at random, and notes all that it is handed."""

    def __init__(self, seed):
        self.rng, self.seen = np.random.default_rng(seed), Counter()

    def act(self, observations, masks):
        actions = si.random_actions(masks, self.rng)
        self.seen.update(fingerprints(observations, masks, actions))
        return actions


def fingerprints(observations, masks, actions):
    rows = zip(observations, masks, actions.tolist(), strict=True)
    return [hash((seen.tobytes(), mask.tobytes(), action)) for seen, mask, action in rows]


def replayed(chunks):
    """Fingerprints by row."""
    found = {}
    for chunk in chunks:
        prints = fingerprints(chunk.observations, chunk.masks, chunk.actions)
        found.update(zip(chunk.rows.tolist(), prints, strict=True))
    return [found[row] for row in range(len(found))]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "games.parquet"


@pytest.mark.parametrize(
    ("rules", "games", "backend"),
    [
        *((si.Rules(*setup), 4, "numpy") for setup in SETUPS),
        (si.Rules(), 70, "numba"),
        (odd_rules()[0], 4, "numpy"),
        (si.Rules(1, components=DATA / "formats" / "components-1.toml"), 4, "numpy"),
        (si.Rules(3, reveal="all"), 3, "numpy"),
    ],
)
def test_replay_gives_what_the_agents_were_handed(rules, games, backend, path):
    witnesses = {"a": RoundRecorder(0), "b": RoundRecorder(1)}
    agents.match(witnesses, rules, games, seed=5, decisions=path)
    decisions = agents.load_decisions(path)
    assert decisions.rules == rules
    for name, recorder in witnesses.items():
        rows = decisions.table.filter(pc.field("agent") == name)
        assert Counter(replayed(decisions.replay(rows, games=50, backend=backend))) == recorder.seen


@pytest.mark.parametrize(("players", "mode"), [(1, "normal"), (2, "normal"), (3, "advanced")])
def test_every_column_agrees_with_the_records(players, mode, path, tmp_path):
    rules = si.Rules(players, mode)
    result = agents.match(["greedy", "random"], rules, 4, records=tmp_path, decisions=path)
    rows, discoveries = iter(pq.read_table(path).to_pylist()), 0
    components = rules.component_set
    tiles, cards = components.starting_tiles + components.tiles, components.cards

    def names(numbers, things):
        return " ".join(things[number - 1].name for number in numbers.ravel() if number)

    for number, file in enumerate(sorted(tmp_path.glob("game-*.json"))):
        record, end = json.loads(file.read_text()), si.Game.load(file)
        game = si.Game(rules, deal=record["deal"])
        winners = np.equal(end.scores, max(end.scores))
        for count, move in enumerate(record["moves"]):
            row, seat, hidden = next(rows), game.seat, game.phase == "choose"
            mine, *rivals = (
                si.Observation(rules, game.observe((seat + place) % players))
                for place in range(players)
            )
            assert json.loads(row.pop("secret_deal") or "null") == (
                None if count else record["deal"]
            )
            assert row == {
                "game": number,
                "deal": result.deal[number],
                "move_number": count,
                "round": mine.round[0],
                "seat": seat,
                "agent": record["agents"][seat],
                "phase": game.phase,
                "kind": move.split()[0],
                "move": "choose" if hidden else move,
                "action": None if hidden else game.action(move),
                "legal_moves": len(game.legal_moves()),
                "final_score": end.scores[seat],
                "win_share": winners[seat] / winners.sum(),
                "reward": end.rewards[seat],
                "secret_move": move,
                "secret_action": game.action(move),
                "secret_hand": names(mine.hand, tiles),
                "secret_cards": names(mine.cards, cards),
                "secret_played": names(mine.played, cards),
                "secret_kept": names(mine.kept, cards),
                "secret_discovery_points": mine.discovery_values.sum(),
                **{
                    f"secret_rival_{place}_played": names(rival.played, cards)
                    for place, rival in enumerate(rivals, 1)
                },
            }
            discoveries += row["secret_discovery_points"]
            game.play(move)
    assert next(rows, None) is None
    assert discoveries or mode == "normal"


def test_any_selection_replays_in_bounded_chunks():
    decisions = agents.load_decisions(SAMPLE)
    everything, table = replayed(decisions.replay()), decisions.table.to_pandas()
    chosen = table[table.win_share == 1].sample(200, replace=True, random_state=0)
    chunks = list(decisions.replay(chosen, games=1))
    assert replayed(chunks) == [everything[row] for row in chosen.index]
    assert [set(chosen.game.iloc[chunk.rows]) for chunk in chunks] == [{0}, {1}]
    assert list(decisions.replay(table[:0])) == []


def test_a_copy_with_some_of_the_games_loads(path):
    whole = agents.load_decisions(SAMPLE)
    second = whole.table.filter(pc.field("game") == 1)
    pq.write_table(second, path)
    assert replayed(agents.load_decisions(path).replay()) == replayed(whole.replay(second))


def test_the_stored_format_is_still_written_and_described(path):
    agents.match({"a": First(), "b": First()}, games=2, decisions=path)
    written, stored = pq.read_table(path), pq.read_table(SAMPLE)
    assert written.equals(stored)
    assert json.loads(written.schema.metadata[KEY]) == json.loads(stored.schema.metadata[KEY])
    page = (ROOT / "docs" / "data.md").read_text()
    assert [name for name in written.column_names if f"`{name}`" not in page] == []


def games_in(path):
    return sorted(set(agents.load_decisions(path).table["game"].to_pylist()))


def test_the_file_appears_whole_with_a_row_group_for_each_chunk(path):
    path.write_text("older")

    def nothing_replaced_yet(result):
        assert path.read_text() == "older"

    agents.match([First(), First()], games=70, decisions=path, progress=nothing_replaced_yet)
    assert (games_in(path), pq.read_metadata(path).num_row_groups) == (list(range(70)), 2)
    assert list(path.parent.iterdir()) == [path]


def test_an_early_stop_keeps_the_games_that_count(path):
    result = agents.match(["greedy", "random"], games=10_000, stop_early=True, decisions=path)
    assert (result.status, games_in(path)) == ("decided", list(range(result.games)))


@pytest.mark.parametrize(
    ("fault", "raised"), [(KeyError, agents.AgentFailed), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_failure_or_ctrl_c_keeps_the_games_so_far(fault, raised, path):
    class Tires(First):
        def __init__(self, tired):
            self.tired = tired

        def act(self, observations, masks):
            if self.tired:
                raise fault
            return super().act(observations, masks)

    finished = []
    with pytest.raises(raised):
        agents.match([Tires(finished), First()], decisions=path, progress=finished.append)
    assert games_in(path) == list(range(64))
    with pytest.raises(raised):  # with no game finished, the older file stays
        agents.match([Tires(True), First()], decisions=path)
    assert (games_in(path), list(path.parent.iterdir())) == (list(range(64)), [path])


def test_a_full_disk_leaves_the_older_file(path, monkeypatch):
    def full(*_):
        raise OSError(28, "")

    def fill_the_disk(result):
        monkeypatch.setattr(pq.ParquetWriter, "write_table", full)

    path.write_text("older")
    with pytest.raises(si.InvalidInput, match="cannot be written: No space"):
        agents.match([First(), First()], games=66, decisions=path, progress=fill_the_disk)
    assert (path.read_text(), list(path.parent.iterdir())) == ("older", [path])


def with_heading(table, **changes):
    heading = json.loads(table.schema.metadata[KEY]) | changes
    return table.replace_schema_metadata({KEY: json.dumps(heading)})


def with_cell(table, name, row, value):
    cells = table[name].to_pylist()
    cells[row] = value
    return table.set_column(table.column_names.index(name), name, pa.array(cells, table[name].type))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda t: pa.table({"game": [1]}), "not one that `arena --decisions` wrote"),
        (lambda t: t.replace_schema_metadata({KEY: b"\xff{"}), "heading: is not valid JSON"),
        (lambda t: with_heading(t, format=2), "reads format 1, not 2"),
        (lambda t: with_heading(t, layout=0), "numbered for layout 0"),
        (lambda t: with_heading(t, rules={"components": "mine.toml"}), "rules: components"),
        (lambda t: with_heading(t, rules={"players": 3}), "game 0: move .* does not follow"),
        (lambda t: t.slice(0, 0), "number of rows"),
        (lambda t: t.drop_columns("secret_deal"), "needs one column 'secret_deal'"),
        (lambda t: t.set_column(0, "game", t["agent"]), "'game' must be int32"),
        (lambda t: t.filter(pc.field("agent") == "a"), "game 0: rows are missing"),
        (lambda t: pa.concat_tables([t, t]), "out of order"),
        (lambda t: with_cell(t, "seat", 3, None), "'seat' has gaps"),
        (lambda t: with_cell(t, "secret_deal", 0, None), "game 0: secret_deal: is empty"),
        (lambda t: with_cell(t, "secret_deal", 0, "{}"), "the key 'tiles' is missing"),
        (lambda t: with_cell(t, "secret_action", 9, 2568), "game 0: move 9 does not follow"),
        (lambda t: with_cell(t, "secret_action", 9, 9999), "game 0: move 9 does not follow"),
        (lambda t: with_cell(t, "legal_moves", 9, 0), "game 0: move 9 does not follow"),
    ],
)
def test_an_edited_or_foreign_file_is_refused(edit, message, path):
    pq.write_table(edit(pq.read_table(SAMPLE)), path)
    with pytest.raises(si.InvalidInput, match=f"games.parquet: .*{message}"):
        list(agents.load_decisions(path).replay())


def test_a_damaged_file_is_refused(path):
    whole = SAMPLE.read_bytes()
    column = pq.read_metadata(SAMPLE).row_group(0).column(11)
    at = column.dictionary_page_offset + column.total_compressed_size - 1
    flipped = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
    for content in (b"", b"game,move\n", whole[:-100], flipped):
        path.write_bytes(content)
        with pytest.raises(si.InvalidInput, match=r"games\.parquet: cannot be read as Parquet"):
            agents.load_decisions(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": [1, 2]}, "must be a table"),
        ({"rows": pa.table({"game": [0]})}, "must be a table"),
        ({"rows": {"game": [0.5], "move_number": [0]}}, "whole numbers"),
        ({"rows": {"game": [7], "move_number": [0]}}, "no move 0 in game 7"),
        ({"rows": {"game": [0], "move_number": [-1]}}, "no move -1 in game 0"),
        ({"games": 0}, "games: must be from 1"),
        ({"backend": "jax"}, "backend"),
    ],
)
def test_a_bad_selection_is_refused_at_once(options, message):
    with pytest.raises(si.InvalidInput, match=message):
        agents.load_decisions(SAMPLE).replay(**options)


def test_the_command_writes_the_file(path):
    assert main(["arena", "random", "greedy", "random", "--games=4", f"--decisions={path}"]) == 0
    assert games_in(path) == list(range(6))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("random --decisions games.csv", "must end in .parquet"),
        ("random --decisions a.parquet --json a.parquet", "a file of their own"),
        ("nobody --decisions new/a.parquet", "'nobody' is unknown"),
        ("--benchmark --decisions a.parquet", "takes no --decisions"),
    ],
)
def test_the_command_refuses_before_it_writes(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["arena", "random", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_a_folder_in_the_way_is_refused(path):
    path.mkdir()
    with pytest.raises(si.InvalidInput, match="not a plain file"):
        agents.match([First(), First()], decisions=path)


def test_a_missing_extra_is_named(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(si.InvalidInput, match="the extra 'data'"):
        agents.match([First(), First()], decisions=path)
    with pytest.raises(si.InvalidInput, match="the extra 'data'"):
        agents.load_decisions(SAMPLE)
