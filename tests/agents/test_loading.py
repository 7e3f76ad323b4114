import sys

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents import specs
from small_islands_agents.baselines.composites import Noisy
from small_islands_agents.loading import CHAMPIONS
from small_islands_env import views
from small_islands_env.components import generate_components
from support import step_randomly

RULES = si.Rules()


class Remembers:
    def __init__(self, *given):
        self.given = given

    def act(self, observations, masks):
        return masks.argmax(axis=1)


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
        (lambda seed, rules: Remembers(rules, seed), (RULES, 7)),
        (lambda rules, *, seed=0: Remembers(rules, seed), (RULES, 7)),
        (lambda rules, depth=3: Remembers(rules, depth), (RULES, 3)),
        (lambda *_, **given: Remembers(given["rules"], given["seed"]), (RULES, 7)),
    ],
)
def test_a_factory_gets_what_it_asks_for(factory, given):
    assert agents.load(factory, RULES, 7).given == given


@pytest.mark.parametrize("factory", [lambda depth: 0, lambda rules, depth: 0])
def test_no_argument_is_filled_in_by_its_position(factory):
    with pytest.raises(si.InvalidInput, match="needs `depth`: add ,depth=VALUE"):
        agents.load(factory, RULES)


def test_a_numbered_champion_stays_when_the_name_moves_on(monkeypatch):
    monkeypatch.setitem(CHAMPIONS, "champion", "champion-1")
    names = ("champion", "champion-1", "champion-2")
    assert [agents.load(name, RULES).network.features_version for name in names] == [1, 1, 2]
    assert agents.identify("champion,beliefs=champion").name == "champion-1,beliefs=champion-2"


OTHER = si.Rules(3, components=generate_components(1, "new-objectives"))


@pytest.mark.parametrize(
    "spec",
    [
        "greedy",
        "champion,noise=0.1,houses=greedy",
        "ismcts,rollouts=1",
        "search,rollouts=2",
        lambda rules: agents.from_policy(lambda o, m: np.zeros(len(m), int), "menu", rules),
    ],
)
def test_a_ready_agent_plays_by_the_rules_of_its_match(spec):
    batch = step_randomly(si.Batch(OTHER, 12, backend="numba"), 15)
    answers = []
    for made_for in (RULES, OTHER):
        agent = agents.load(agents.load(spec, made_for), OTHER)
        agent.reseed(1)
        answers.append(agent.act(batch.observe(), batch.mask()).tolist())
    assert answers[0] == answers[1]


def test_an_object_that_cannot_be_made_again_for_other_rules_is_refused():
    agent = Remembers()
    agent.rules = RULES
    assert agents.load(agent, si.Rules(reveal="all")) is agent
    for ready in (agent, agents.from_policy(print, views.make("bytes", RULES))):
        with pytest.raises(si.InvalidInput, match="other rules than these: `components` differs"):
            agents.load(ready, OTHER)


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
        ("greedy,sample=true", "unknown key 'sample'"),
        ("champion,sample=2", "sample: must be true or false"),
        ("1*greedy+-1*random", "weight: must be a number from 0"),
        ("0*greedy+0*random", "all its weights are 0"),
        ("1*greedy+1*rndom", "did you mean 'random'"),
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
