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
from arena_support import SMALL, First
from small_islands_app.cli import main
from support import DATA, ROOT, odd_rules, variant_rules

SAMPLE = DATA / "formats" / "decisions-1.parquet"
KEY = b"small_islands.decisions"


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
        (si.Rules(4, "advanced"), 4, "numpy"),
        (SMALL, 70, "numba"),
        *((rules, 2, "numpy") for rules in variant_rules()[:120:30]),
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


@pytest.mark.parametrize("rules", [si.Rules(1), si.Rules(3, "advanced"), SMALL])
def test_every_column_agrees_with_the_records(rules, path, tmp_path):
    players, mode = rules.players, rules.mode
    result = agents.match(["greedy", "random"], rules, 2, records=tmp_path, decisions=path)
    rows, discoveries = iter(pq.read_table(path).to_pylist()), 0
    tiles, cards = si.layout(rules).tiles, si.layout(rules).cards

    def names(numbers, things):
        return " ".join(things[number] for number in numbers.ravel() if number)

    for number, file in enumerate(sorted(tmp_path.glob("game-*.json"))):
        record, end = json.loads(file.read_text()), si.Game.load(file)
        game = si.Game(rules, deal=record["deal"])
        winners = np.equal(end.scores, max(end.scores))
        paid = {seat: [] for seat in range(players)}
        for count, move in enumerate(record["moves"]):
            row, seat, hidden = next(rows), game.seat, game.phase == "choose"
            paid[seat].append(row.pop("step_reward"))
            at_random = record["agents"][seat] == "random"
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
                "probability": pytest.approx(1 / len(game.legal_moves())) if at_random else None,
                "value": 0 if at_random else None,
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
        for seat, rewards in paid.items():
            assert rewards == [0] * (len(rewards) - 1) + [end.rewards[seat]]
    assert next(rows, None) is None
    assert discoveries or mode == "normal"


@pytest.mark.slow
def test_a_network_gives_the_probability_of_its_move_and_its_value(path):
    agents.match(["champion,sample=true,name=mine", "random"], games=2, decisions=path)
    decisions = agents.load_decisions(path)
    rows = decisions.table.to_pandas().query("agent == 'mine'")
    (chunk,) = decisions.replay(rows)
    network = agents.load("champion", decisions.rules)
    log_probs, values = network.evaluate(chunk.observations, chunk.masks)
    chances = np.exp(log_probs[np.arange(len(rows)), chunk.actions])
    assert rows.probability.to_numpy() == pytest.approx(chances, abs=1e-4)
    assert rows.value.to_numpy() == pytest.approx(values, abs=1e-4)
    assert decisions.agents[0]["resolved"] == "champion-3,sample=true"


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
    written, old = pq.read_table(path), pq.read_table(SAMPLE)
    stored = agents.load_decisions(SAMPLE.with_stem("decisions-2")).table
    assert written.equals(stored)
    assert written.select(old.column_names).equals(old)
    new, kept = (json.loads(table.schema.metadata[KEY]) for table in (written, stored))
    assert new | {"agents": None} == kept | {"agents": None}
    page = (ROOT / "docs" / "arena.md").read_text()
    assert [name for name in written.column_names if f"`{name}`" not in page] == []


def games_in(path):
    return sorted(set(agents.load_decisions(path).table["game"].to_pylist()))


def test_the_file_appears_whole_with_a_row_group_for_each_chunk(path):
    path.write_text("older")

    def nothing_replaced_yet(result):
        assert path.read_text() == "older"

    agents.match([First(), First()], SMALL, games=70, decisions=path, progress=nothing_replaced_yet)
    assert (games_in(path), pq.read_metadata(path).num_row_groups) == (list(range(70)), 2)
    assert list(path.parent.iterdir()) == [path]


def test_an_early_stop_keeps_the_games_that_count(path):
    result = agents.match(["greedy", "random"], SMALL, 10_000, stop_early=True, decisions=path)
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
        agents.match([Tires(finished), First()], SMALL, decisions=path, progress=finished.append)
    assert games_in(path) == list(range(64))
    assert agents.load_decisions(path).status == ("failed" if fault is KeyError else "interrupted")
    with pytest.raises(raised):  # with no game finished, nothing is written
        agents.match([Tires(True), First()], decisions=path)
    assert (games_in(path), list(path.parent.iterdir())) == (list(range(64)), [path])


def test_a_full_disk_leaves_the_older_file(path, monkeypatch):
    def full(*_):
        raise OSError(28, "")

    def fill_the_disk(result):
        monkeypatch.setattr(pq.ParquetWriter, "write_table", full)

    path.write_text("older")
    with pytest.raises(si.InvalidInput, match="cannot be written: No space"):
        agents.match([First(), First()], SMALL, games=66, decisions=path, progress=fill_the_disk)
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
        (lambda t: with_heading(t, format=3), "reads format 2, not 3"),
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
