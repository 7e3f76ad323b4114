import sys

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents import specs
from small_islands_agents.baselines.random import Noisy
from support import step_randomly

RULES = si.Rules()


class Remembers:
    def __init__(self, *given):
        self.given = given

    def act(self, observations, masks):
        return masks.argmax(axis=1)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("my_bot", None)


def moves_of(agent):
    batch = step_randomly(si.Batch(RULES, 200), 9)
    return agent.act(batch.observe(), batch.mask())


@pytest.mark.parametrize("spec", ["random", " Random ", "greedy,noise=0.5,houses=random"])
def test_the_seed_fixes_the_moves(spec):
    first, again, other = (moves_of(agents.load(spec, RULES, seed)) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_reseeding_restarts_an_agent_with_options():
    agent = agents.load("random,noise=0.5,placement=random", RULES)
    agent.reseed(5)
    first = moves_of(agent)
    agent.reseed(5)
    assert (moves_of(agent) == first).all()
    assert not hasattr(agents.combine("random", RULES, cards=Remembers()), "reseed")


def test_an_agent_that_hangs_while_it_is_made_is_named():
    def hangs():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt, match="agent 'hangs' was being loaded"):
        agents.load(hangs, RULES)


def test_an_object_passes_through():
    agent = Remembers()
    assert agents.load(agent, RULES) is agent


@pytest.mark.parametrize(
    ("factory", "given"),
    [
        (lambda: Remembers(), ()),
        (lambda rules: Remembers(rules), (RULES,)),
        (lambda seed: Remembers(seed), (7,)),
        (lambda r, s: Remembers(r, s), (RULES, 7)),
        (lambda seed, rules: Remembers(rules, seed), (RULES, 7)),
        (lambda r, *, seed=0: Remembers(r, seed), (RULES, 7)),
        (lambda rules, depth=3: Remembers(rules, depth), (RULES, 3)),
        (lambda *given: Remembers(*given), (RULES, 7)),
        (lambda **given: Remembers(given["rules"], given["seed"]), (RULES, 7)),
    ],
)
def test_a_factory_gets_what_it_asks_for(factory, given):
    assert agents.load(factory, RULES, 7).given == given


def test_a_factory_is_told_when_its_option_is_handed_the_rules_or_the_seed():
    with pytest.warns(match="`depth` has no default, so the factory is handed the rules"):
        agents.load(lambda depth: Remembers(depth), RULES)
    with pytest.warns(match="handed the seed there; add ,depth=VALUE"):
        agents.load(lambda rules, depth: Remembers(depth), RULES)


@pytest.mark.parametrize("source", ["my_bot", "my_bot.py", "./my_bot.py"])
def test_a_module_in_the_current_folder_with_options(here, source):
    (here / "my_bot.py").write_text(
        "class Bot:\n"
        "    def __init__(self, rules, seed, max_depth=1, bold=False):\n"
        "        self.given = max_depth, bold\n"
        "    def act(self, observations, masks): ...\n"
    )
    assert agents.load(f"{source}:Bot,max_depth=4, bold=True", RULES).given == (4, True)
    with pytest.raises(si.InvalidInput, match="did you mean 'Bot'"):
        agents.load(f"{source}:bot", RULES)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import nothing_of_that_name", r"cannot be imported: ModuleNotFoundError.*my_bot.py:1"),
        ("def make():\n    return 1 / 0", r"could not be made: ZeroDivisionError.*my_bot.py:2"),
        ("def make():\n    return 3", "returned 3, which has no `act`"),
        ("raise SystemExit(1)", "cannot be imported: SystemExit"),
        ("make = 3", "must be a name, a path, a factory"),
    ],
)
def test_a_fault_in_a_users_module_is_one_line(here, code, message):
    (here / "my_bot.py").write_text(code)
    with pytest.raises(si.InvalidInput, match=message):
        agents.load("my_bot:make", RULES)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("", "is unknown"),
        ("runs/none", "no such file or folder"),
        ("greedy,placment=random", "did you mean 'placement'"),
        ("greedy,placement=rndom", "placement: agent 'rndom' is unknown"),
        ("greedy,houses=random,houses=greedy", "appears twice"),
        ("greedy,houses=", "has no value"),
        ("greedy,houses=[random", "brackets do not match"),
        ("greedy,noise=2", "from 0 to 1"),
        ("greedy,noise=nan", "from 0 to 1"),
        ("ismcts,rollouts=0", "rollouts: must be from 1"),
        ("search,policy=ismcts", "has no `evaluate`"),
        ("greedy,cards=" + "[" * 50 + "]" * 50, "nested"),
        (None, "must be a name"),
    ],
)
def test_a_wrong_spec_names_its_cause(spec, message):
    with pytest.raises(si.InvalidInput, match=message):
        agents.load(spec, RULES)


def test_specs_nest_and_leave_paths_alone(here):
    assert specs.parse("a,b,Ship_Timing=[search,rollouts=9],name=x") == (
        "a,b",
        {"ship-timing": "search,rollouts=9", "name": "x"},
    )
    (here / "lr=1,seed=2").mkdir()
    assert specs.parse("lr=1,seed=2") == ("lr=1,seed=2", {})
    assert specs.parse("[lr=1,seed=2],noise=0.1") == ("lr=1,seed=2", {"noise": "0.1"})


def test_a_file_without_torch_names_the_extra(here, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(si.InvalidInput, match="the extra 'train'"):
        agents.load(here, RULES)


def test_noise_replaces_that_share_of_moves():
    masks = np.ones((20_000, 100), bool)
    assert (Noisy(Remembers(), 0.1).act(masks, masks) != 0).mean() == pytest.approx(0.099, abs=0.01)
