"""Every built-in agent checks what it is given, and every caller checks what it gets back."""

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.arena.playing import naming_failures
from small_islands_agents.search.search import Search
from small_islands_env.envs import SmallIslandsEnv
from support import step_randomly

RULES = si.Rules()
BATCH = step_randomly(si.Batch(RULES, 4), 12)
every_agent = pytest.mark.parametrize(
    "spec",
    [
        "random",
        "greedy",
        "random,noise=0.5",
        "random,houses=greedy",
        "random,houses=random",
        lambda: agents.from_policy(lambda observations, masks: masks.argmax(axis=1)),
        pytest.param("champion", marks=pytest.mark.slow),
        pytest.param("ismcts,rollouts=1", marks=pytest.mark.slow),
        pytest.param("search,policy=random,rollouts=2", marks=pytest.mark.slow),
    ],
)


@every_agent
def test_masks_that_do_not_fit_are_refused(spec):
    agent, observations, masks = agents.load(spec, RULES), BATCH.observe(), BATCH.mask()
    for method in filter(None, (agent.act, getattr(agent, "evaluate", None))):
        with pytest.raises(si.InvalidInput, match="masks: there are 2 for 4 observations"):
            method(observations, masks[:2])
        with pytest.raises(si.InvalidInput, match="masks: "):
            method(observations, masks[0])
    masks[2] = False
    with pytest.raises(si.InvalidInput, match="allows no action"):
        agent.act(observations, masks)


@pytest.mark.slow
@every_agent
def test_tensors_are_taken_as_arrays(spec):
    torch = pytest.importorskip("torch")
    observations, masks = BATCH.observe(), BATCH.mask()
    wanted = agents.load(spec, RULES).act(observations, masks)
    tensors = torch.tensor(observations).float(), torch.tensor(masks).char()
    assert (agents.load(spec, RULES).act(*tensors) == wanted).all()


class Answers:
    def __init__(self, answer):
        self.act = lambda observations, masks: answer(masks.argmax(axis=1))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda actions: (actions, None), "not a pair; of SB3's predict"),
        (lambda actions: (actions, actions), "not a pair"),
        (lambda actions: [actions, None], r"must return whole numbers of shape \[\d\], not \["),
    ],
)
def test_an_answer_with_more_than_actions_is_explained(answer, cause):
    with pytest.raises(agents.AgentFailed, match=cause):
        agents.match([Answers(answer), "random"], games=4)
    with pytest.raises(si.IllegalMove, match=f"opponent 'Answers': .*{cause}"):
        SmallIslandsEnv(opponent=Answers(answer), seat=1).reset()


def test_an_opponent_that_raises_keeps_its_exception_and_can_be_named():
    env = SmallIslandsEnv(opponent=Answers(lambda actions: 1 // 0), seat=1)
    with pytest.raises(ZeroDivisionError, match="agent 'Answers'"):
        env.reset()
    named = r"^agent 'Answers' failed: it raised ZeroDivisionError.*test_arguments.py"
    with pytest.raises(si.InvalidInput, match=named), naming_failures():
        env.reset()


class Forwards:
    """From Python 3.12 on, `isinstance` with a protocol does not see such methods."""

    def __init__(self):
        self._agent = agents.load("random", RULES)

    def __getattr__(self, name):
        return getattr(self._agent, name)


def test_methods_that_are_forwarded_count(monkeypatch):
    monkeypatch.setattr(type(agents.Agent), "__instancecheck__", lambda *_: pytest.fail("used"))
    forwards = Forwards()
    assert agents.load(forwards, RULES) is forwards
    combined = agents.combine(Forwards, RULES, houses=forwards)
    assert hasattr(combined, "evaluate")
    assert hasattr(combined, "reseed")
    Search(RULES, policy=forwards)
    SmallIslandsEnv(opponent=forwards, seat=1).reset()
    first, again = (agents.match([forwards, "random"], games=2).scores for _ in range(2))
    assert np.array_equal(first, again)


def test_stop_iteration_is_a_failure_like_any_other():
    def exhausted(*_):
        return next(iter(()))

    for agent in (Answers(exhausted), agents.from_text(exhausted)):
        with pytest.raises(agents.AgentFailed, match=r"StopIteration.*test_arguments.py"):
            agents.match([agent, "random"], games=2)
    with pytest.raises(si.InvalidInput, match="could not be made: StopIteration"):
        agents.load(exhausted, RULES)
