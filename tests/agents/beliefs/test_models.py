import numpy as np
import pytest
import torch

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.beliefs import load_beliefs
from small_islands_agents.network.files import read_tensors, write_tensors
from small_islands_app.cli import main
from small_islands_env.components import generate_components
from small_islands_train import train_beliefs
from support import DATA, SETUPS, odd_rules, step_randomly, variant_rules

SAMPLE = DATA / "formats" / "beliefs-1.safetensors"


@pytest.mark.parametrize(("players", "mode"), SETUPS[::3])
def test_every_position_gets_probabilities_that_imagine_takes(players, mode):
    rules = si.Rules(players, mode)
    batch, seen = si.Batch(rules, 1), []
    while not batch.done.all():
        seen.append(step_randomly(batch, 3).observe(players - 1)[0])
    chances, views = load_beliefs("champion", rules).predict(seen), si.Observation(rules, seen)
    assert chances.shape == (len(seen), players - 1, 37)
    assert chances.sum(axis=2) == pytest.approx(len(rules.decks), abs=1e-4)
    for row, of_rivals in enumerate(chances):
        assert not of_rivals[:, views.cards[row]].any()
        for rival, cards in enumerate(views.revealed[row, 1:players, views.round[row]]):
            assert (of_rivals[rival, cards[cards > 0]] == 1).all()
    worlds = si.Batch.imagine(rules, seen, beliefs=chances)
    assert np.array_equal(worlds.observe(players - 1), seen)


def test_a_guess_does_not_depend_on_the_other_rows():
    rules = si.Rules(3)
    seen = [step_randomly(si.Batch(rules, 1, seed), 9 * seed).observe()[0] for seed in range(8)]
    beliefs = load_beliefs("champion", rules)
    alone = np.concatenate([beliefs.predict(row) for row in seen])
    assert beliefs.predict(seen) == pytest.approx(alone, abs=1e-4)


def test_the_named_models_believe_what_their_names_say():
    rules = si.Rules(3)
    batch = step_randomly(si.Batch(rules, 16), 12)
    seen, rows = si.Observation(rules, batch.observe(0)), np.arange(16)
    uniform, fixed = (agents.belief_model(m, rules).predict(seen.rows) for m in ("Uniform", "o03"))
    assert set(uniform.ravel()) == {0, 1 / 9}
    assert not uniform[rows[:, None], :, seen.cards[:, 0]].any()
    holds = (seen.cards == 3).any(axis=(1, 2))
    assert holds.any()
    assert fixed[holds] == pytest.approx(uniform[holds])
    assert fixed[~holds, :, 3] == pytest.approx(1)

    true = agents.belief_model("privileged", rules)
    cards = [si.Observation(rules, batch.observe(seat)).played[:, 0] for seat in (1, 2)]
    assert (cards == true.predict(batch.observe(0, privileged=True)).argmax(axis=2).T).all()
    with pytest.raises(si.InvalidInput, match="needs the true cards"):
        true.predict(seen.rows)


@pytest.mark.parametrize("name", ["uniform", "built-in", "champion", "m01+r01"])
def test_every_model_believes_a_face_up_card(name):
    rules = si.Rules(mode="advanced", face_up=[1])
    batch = step_randomly(si.Batch(rules, 4), 12)
    played = si.Observation(rules, batch.observe(1)).played
    chances = agents.belief_model(name, rules).predict(batch.observe(0))[:, 0]
    assert (np.take_along_axis(chances, played.astype(int), axis=1) == 1).all()


@pytest.mark.slow
def test_the_shipped_models_serve_variants():
    for rules in variant_rules()[::12]:
        seen = step_randomly(si.Batch(rules, 3), 9).observe()
        for name in ("built-in", "champion"):
            chances = agents.belief_model(name, rules).predict(seen)
            assert np.array_equal(si.Batch.imagine(rules, seen, beliefs=chances).observe(), seen)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda n: np.ones((n, 37)), r"must return numbers of shape \[2, 1, 37\]"),
        (lambda n: -np.ones((n, 1, 37)), "must return probabilities"),
        (lambda n: np.full((n, 1, 37), np.nan), "must return probabilities"),
        (lambda n: n // 0, "it raised ZeroDivisionError"),
    ],
)
def test_a_faulty_model_is_named(answer, cause):
    class Faulty:
        def predict(self, observations):
            return answer(len(observations))

    with pytest.raises(si.InvalidInput, match=f"beliefs 'Faulty'.*{cause}"):
        agents.belief_model(Faulty(), si.Rules()).predict(si.Batch(si.Rules(), 2).observe())


def test_a_model_for_odd_components_is_saved_and_kept_to_them(tmp_path):
    rules, file = next(r for r in odd_rules() if r.players > 2), tmp_path / "odd.safetensors"
    trained = train_beliefs("random", file, rules, games=16, quiet=True)
    seen = step_randomly(si.Batch(rules, 4), 16).observe()
    assert np.array_equal(load_beliefs(file, rules).predict(seen), trained.predict(seen))
    header, played = read_tensors(file, "beliefs")[0], agents.identify("random")
    assert (header["agent"], header["fingerprint"]) == (played.name, played.fingerprint)
    with pytest.raises(si.InvalidInput, match="other components"):
        load_beliefs(file, si.Rules())


def test_a_model_from_generated_sets_reads_any_set_by_its_shared_weights(tmp_path):
    file, other = tmp_path / "any.safetensors", si.Rules(components=generate_components(3))
    trained = train_beliefs("random", file, games=16, generated="new-objectives", quiet=True)
    seen = step_randomly(si.Batch(other, 4), 16).observe()
    loaded = load_beliefs(file, other)
    assert trained.source.network.habits.any()
    assert not loaded.source.network.habits.any()
    assert loaded.predict(seen).sum(axis=2) == pytest.approx(1)


def test_the_stored_sample_gives_the_guess_that_it_always_gave():
    seen = si.Game.load(DATA / "formats" / "beliefs-1-position.json").observe()
    chances = load_beliefs(SAMPLE, si.Rules()).predict(seen)[0, 0]
    assert (chances.argmax(), chances.max()) == pytest.approx((9, 0.768), abs=1e-3)
    with pytest.raises(si.InvalidInput, match="no game in advanced mode"):
        load_beliefs(SAMPLE, si.Rules(mode="advanced"))


@pytest.mark.parametrize(
    ("header", "tensors", "cause"),
    [
        ({"format": 2}, {}, "not 2"),
        ({"clues": 2}, {}, "not 2"),
        ({"rules": []}, {}, "rules"),
        ({}, {"habits": torch.zeros(3)}, "does not fit"),
        ({}, {"temperature": torch.zeros(())}, "above 0"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, header, tensors, cause):
    stored, weights = read_tensors(SAMPLE, "beliefs")
    write_tensors(tmp_path / "b", "beliefs", stored | header, weights | tensors)
    with pytest.raises(si.InvalidInput, match=cause):
        load_beliefs(tmp_path / "b", si.Rules())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("random --out b --players 1", "automaton has no cards"),
        ("random --out b --games 999999", "games: must be from"),
        ("random --out .", "cannot be written"),
        ("gredy --out b", "did you mean 'greedy'"),
        ("random --out b --all-setups --mode normal", "takes neither"),
        ("agent.safetensors --out agent.safetensors", "is read by this command"),
    ],
)
def test_bad_commands_are_refused_before_any_work(line, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["beliefs", *line.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
