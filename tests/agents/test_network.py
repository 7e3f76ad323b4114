import json
import pickle
import warnings

import numpy as np
import pytest
import safetensors.torch
import torch

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.network import Network, NetworkAgent, Shape, extract, save_agent
from small_islands_agents.network.files import read_tensors, write_tensors
from small_islands_env.engine.capacity import COMPACT, capacity_for
from small_islands_env.features import columns
from small_islands_env.features.lookup import feature_lookup
from support import DATA, SETUPS, odd_rules, standard_content, step_randomly

RULES = si.Rules()
# The larger capacity would be compiled a second time, so one test alone covers it.
SMALL_ODD = [rules for rules in odd_rules() if capacity_for(rules.component_set) == COMPACT]
LARGE_ODD = [rules for rules in odd_rules() if rules not in SMALL_ODD]


def network(seed=0):
    torch.manual_seed(seed)
    return Network(Shape(8, 1, 16, 1, 8, 1))


def positions(rules, games=3):
    """Copies of some games at every step of greedy and random play."""
    batch, player = si.Batch(rules, games, seed=3), agents.load("greedy,noise=0.3", rules)
    while not batch.done.all():
        yield batch.select(~batch.done)
        batch.step(player.act(batch.observe(), batch.mask()))


def named(matrix, kind):
    return matrix.view(kind)[:, 0]


@pytest.mark.parametrize("rules", [si.Rules(*s) for s in SETUPS] + SMALL_ODD[:4] + LARGE_ODD[:1])
def test_a_network_gives_a_distribution_over_the_legal_moves(rules):
    seen = [(batch.observe(), batch.mask()) for batch in positions(rules, 2)]
    observations, masks = map(np.concatenate, zip(*seen, strict=True))
    agent = NetworkAgent(network(), rules)
    log_probs, values = agent.evaluate(observations, masks)
    assert np.array_equal(np.isfinite(log_probs), masks)
    assert np.exp(log_probs).sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert (abs(values) <= 1).all()
    assert masks[np.arange(len(masks)), agent.act(observations, masks)].all()


def test_the_uses_of_tokens_count_together_against_a_pass():
    batch = next(b for b in positions(RULES, 1) if si.PHASES[b.phase[0]] == "bonus")
    seen, spans, eager = (batch.observe(), batch.mask()), si.layout(RULES).actions, network()
    passing = spans["pass"].start
    assert NetworkAgent(eager, RULES).act(*seen) == [passing]
    named(eager.shortcut.data.numpy()[None], columns.MOVE)["kind"][0, -1] = -0.45
    log_probs = NetworkAgent(eager, RULES).evaluate(*seen)[0][0]
    assert log_probs.argmax() == passing
    assert np.exp(log_probs[passing]) < 0.5
    log_probs[passing] = -np.inf
    assert log_probs[NetworkAgent(eager, RULES).act(*seen)] == pytest.approx(
        log_probs.max(), abs=1e-3
    )


def test_nonsense_is_refused_or_survived():
    layout, rng = si.layout(RULES), np.random.default_rng(0)
    agent, everything = NetworkAgent(network(), RULES), np.ones((8, layout.action_size), bool)
    with pytest.raises(si.InvalidInput, match="out of its bounds"):
        agent.act(np.full((8, layout.observation_size), 255, np.uint8), everything)
    with pytest.raises(si.InvalidInput, match=r"masks: must .* shape"):
        agent.act(si.Batch(RULES, 8).observe(), everything[:, :5])
    noise = rng.integers(layout.observation_high, size=(8, layout.observation_size), endpoint=True)
    for observations in (noise, step_randomly(si.Batch(RULES, 8), 50).observe()):
        features = extract(RULES, observations, everything)
        assert len(features.moves) == everything.size
        assert 0 <= features.bag_islands.min() <= features.bag_islands.max() < len(features.islands)


def test_a_position_is_judged_alike_in_any_company_and_under_a_narrower_mask():
    seen = [(batch.observe(), batch.mask()) for batch in positions(RULES)]
    observations, masks = map(np.concatenate, zip(*seen, strict=True))
    whole = extract(RULES, observations, masks)
    kept = np.random.default_rng(0).random(len(whole.action)) < 0.3
    narrow = np.zeros_like(masks)
    narrow[whole.position[kept], whole.action[kept]] = True
    part = extract(RULES, observations[::-1], narrow[::-1])
    order = np.argsort(-part.position, kind="stable")
    assert np.array_equal(part.context[::-1], whole.context)
    assert np.array_equal(part.moves[order], whole.moves[kept])


@pytest.mark.parametrize("rules", [RULES, si.Rules(3, "advanced"), *SMALL_ODD[:3]])
def test_features_know_where_a_house_may_go_and_what_it_pays(rules):
    unit, checked = feature_lookup(rules.component_set)["unit"][0], 0
    houses = si.layout(rules).actions["house"]
    for batch in positions(rules):
        for game in np.flatnonzero(batch.phase == si.PHASES.index("house")):
            sites = np.flatnonzero(batch.mask()[game, houses]) + houses.start
            copies = batch.select([game] * len(sites))
            seen, seat = si.Observation(rules, copies.observe()), copies.seat
            if seen.lookup.cards.discovery[seen.played[0]].any():
                continue
            features = extract(rules, seen.rows[:1], copies.mask()[:1])
            copies.step(sites)
            built = si.Observation(rules, copies.observe(seat))
            points = built.house_points[:, 0, seen.houses_built[0, 0]]
            lost = -named(features.moves, columns.MOVE)["ready_gain"][: len(sites)]
            assert lost == pytest.approx(np.minimum(points / unit, 5), abs=1e-4)
            checked += 1
    assert checked


def test_a_move_changes_the_islands_as_its_features_foretell():
    names, checked = ("commonest", "middle", "scarcest", "temples", "ports", "played_ready"), 0
    rng = np.random.default_rng(0)

    def bag(features, number):
        run = slice(*np.append(features.bag_starts, len(features.bag_signs))[number : number + 2])
        islands = named(features.islands, columns.ISLAND)[features.bag_islands[run]]
        return np.array([islands[name] @ features.bag_signs[run] for name in names])

    content = standard_content()
    content["objectives"]["o11"]["reward"] = {"plus": 5}  # sizes are only estimated
    rules = si.Rules(components=content)
    for batch in positions(rules, 1):
        if si.PHASES[batch.phase[0]] in ("place", "bonus"):
            before, seat = extract(rules, batch.observe(), batch.mask()), batch.seat
            move = rng.integers(len(before.action))
            batch.step(before.action[[move]])
            after = extract(rules, batch.observe(seat), np.zeros_like(batch.mask()))
            assert bag(before, 0) + bag(before, 1 + move) == pytest.approx(bag(after, 0), abs=1e-4)
            checked += 1
    assert checked > 30


def test_rivals_cards_reach_the_critic_alone():
    batch = list(positions(RULES))[40]
    cards = np.full((len(batch), 3, 2, 2), 1, np.uint8)
    blind, told = (
        network()(extract(RULES, batch.observe(), batch.mask(), c)) for c in (None, cards)
    )
    assert torch.equal(blind.log_probs, told.log_probs)
    assert torch.equal(blind.values, told.values)
    assert not torch.equal(blind.privileged_values, told.privileged_values)


def test_an_agent_file_gives_back_the_agent(tmp_path):
    save_agent(tmp_path / "agent.safetensors", network(), RULES)
    batch = list(positions(RULES))[30]
    wanted = NetworkAgent(network(), RULES).evaluate(batch.observe(), batch.mask())
    for source in (tmp_path, tmp_path / "agent.safetensors"):
        found = agents.load(str(source), RULES).evaluate(batch.observe(), batch.mask())
        assert all(map(np.array_equal, found, wanted))


def test_a_stored_agent_of_format_1_still_plays_well():
    stored = DATA / "formats" / "run-1"
    assert agents.match([stored, "random"], games=20).standings[0].score.mean > 35


def test_an_agent_says_when_the_components_differ(tmp_path):
    save_agent(tmp_path / "agent.safetensors", network(), RULES)
    content = standard_content() | {"name": "mine"}
    with warnings.catch_warnings(action="error"):
        agents.load(tmp_path, si.Rules(4, "advanced", content))
    content["tiles"]["t01"][0]["spots"] = 3
    with pytest.warns(UserWarning, match=r"trained on other components \('standard-1'\)"):
        agents.load(tmp_path, si.Rules(components=content))
    with pytest.warns(UserWarning, match="also named 'standard-1' but differ in their tiles,"):
        agents.load(tmp_path, si.Rules(components=content | {"name": "standard-1"}))


def test_a_network_agent_takes_tensors():
    batch, agent = si.Batch(RULES, 3), NetworkAgent(network(), RULES)
    arrays = batch.observe(), batch.mask()
    tensors = [torch.tensor(a, dtype=torch.float32, requires_grad=True) for a in arrays]
    assert all(map(np.array_equal, agent.evaluate(*tensors), agent.evaluate(*arrays)))
    assert arrays[1][np.arange(3), agent.act(*tensors)].all()


@pytest.mark.parametrize(
    ("partner", "cause"),
    [
        ("planted:make", "never imports code"),
        ("greedy,cards=planted:make", "never imports code"),
        ("runs/gone", "no such file"),
        ("agent.safetensors", "its own partner"),
    ],
)
def test_nobody_stands_in_for_a_partner_that_cannot_be_loaded(here, partner, cause):
    (here / "planted.py").write_text("raise SystemExit")
    save_agent("agent.safetensors", network(), RULES, skills=["houses"], partner=partner)
    with pytest.raises(si.InvalidInput, match=f"{cause}.* as in .*,partner=AGENT"):
        agents.load("agent.safetensors", RULES)
    batch = si.Batch(RULES, 1)
    for spec in ("agent.safetensors,partner=random", "random,houses=agent.safetensors"):
        chances = agents.load(spec, RULES).probabilities(batch.observe(), batch.mask())
        assert chances == pytest.approx(batch.mask() / batch.mask().sum())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "format: this release reads format 2"),
        ({"layout": 9}, "layout: this release reads"),
        ({"shape": {"island_width": 9}}, "does not fit"),
        ({"shape": {"island_width": 10**9}}, "island_width: must be from"),
        ({"rules": [{"components": "/etc/passwd"}]}, "components"),
        ({"skills": ["flying"]}, "'flying' is unknown"),
    ],
)
def test_a_wrong_header_is_refused_with_its_cause(tmp_path, change, message):
    file = tmp_path / "agent.safetensors"
    save_agent(file, network(), RULES)
    header, weights = read_tensors(file, "agent")
    write_tensors(file, "agent", {**header, **change}, weights)
    with pytest.raises(si.InvalidInput, match=f"agent.safetensors: .*{message}"):
        agents.load(file, RULES)


def test_other_files_are_refused(tmp_path):
    file = tmp_path / "agent.safetensors"
    with pytest.raises(si.InvalidInput, match="a folder without an agent file"):
        agents.load(tmp_path, RULES)
    broken = network()
    broken.shortcut.data[0] = np.nan
    save_agent(file, network(), RULES)
    write_tensors(file, "agent", read_tensors(file, "agent")[0], broken.state_dict())
    whole = file.read_bytes()
    contents = {
        whole: "not finite",
        whole[:-10]: "not a whole agent file",
        b"": "not a whole agent file",
        pickle.dumps({"weights": 1}): "not a whole agent file",
        json.dumps({}).encode(): "not a whole agent file",
        safetensors.torch.save({"w": torch.zeros(1)}): "no Small Islands agent",
    }
    for content, message in contents.items():
        file.write_bytes(content)
        with pytest.raises(si.InvalidInput, match=message):
            agents.load(file, RULES)
    with file.open("wb") as stream:
        stream.truncate(500_000_001)
    with pytest.raises(si.InvalidInput, match="limit of 500 MB"):
        agents.load(file, RULES)
