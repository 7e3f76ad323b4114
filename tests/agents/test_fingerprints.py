"""Two agents share a fingerprint only if they are the same, and the same one always has it."""

import os
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import partial, update_wrapper

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.loading import identify, playing
from small_islands_agents.network import Network, Shape, save_agent

RULES = si.Rules()
BOT = """
import json
import helper

OPENING = open("opening.txt").read()
KEPT = {}

class Bot:
    def __init__(self, table=None):
        if not KEPT:
            KEPT["book"] = json.load(open("book.json"))
        self.says = helper.WORD, OPENING

    def act(self, observations, masks):
        from tools import late
        return late.load("late.onnx")
"""


def fingerprint(spec):
    return identify(spec, RULES).fingerprint


def save(path, **keywords):
    save_agent(path, Network(Shape(4, 1, 4, 1, 4, 1)), RULES, **keywords)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        (" Greedy ,name=mine", "greedy"),
        ("CHAMPION,sample=True", "champion-3,sample=true"),
        ("random,Ship_Timing=[greedy],noise=1e-1", "random,noise=0.1,ship-timing=greedy"),
        ("search,policy=[champion,name=x]", "search,policy=champion-3"),
        (".50 * greedy + 2*[Random,noise=0.10]+0*ismcts", "0.5*greedy+2*[random,noise=0.1]"),
    ],
)
def test_a_spec_has_one_spelling(written, name):
    assert identify(written).name == identify(name).name == name
    assert fingerprint(written) == fingerprint(name)


def test_specs_that_differ_have_other_fingerprints():
    specs = ["random", "greedy", "greedy,noise=0.1", "greedy,houses=random", "random,houses=greedy"]
    specs += ["champion-1", "champion-2", "champion-2,sample=true", "1*greedy+2*random"]
    assert len(set(map(fingerprint, specs))) == len(specs)


def test_the_files_of_defaults_count():
    read = {(file.parent.name, file.name) for file in identify("search").files}
    assert {("network", "champion-3.safetensors"), ("beliefs", "champion-2.safetensors")} <= read


@pytest.mark.parametrize(
    "spec", ["a", "greedy,houses=a", "search,policy=a", "1*a+1*random", "skill.safetensors"]
)
def test_new_weights_make_another_agent(here, spec):
    save("a/agent.safetensors")
    save("skill.safetensors", skills=["houses"], partner="a")
    before = identify(spec)
    (here / "a" / "curves.csv").write_text("is not read")
    assert fingerprint(spec) == before.fingerprint
    before.check()
    save("a/agent.safetensors")
    assert fingerprint(spec) != before.fingerprint
    with pytest.raises(si.InvalidInput, match=r"agent\.safetensors was changed while"):
        before.check()


def test_files_count_by_content_and_by_their_place_in_the_spec(here):
    save("a/agent.safetensors")
    save("b/agent.safetensors")
    shutil.copytree("a", "moved")
    assert fingerprint("a") == fingerprint(here / "moved") == fingerprint("./a/agent.safetensors")
    assert fingerprint("a,houses=b") != fingerprint("b,houses=a")


@pytest.mark.parametrize("spec", ["my_bot:Bot,table=table.txt", "my_bot.py:Bot,table=table.txt"])
def test_every_file_of_a_users_agent_counts(here, spec):
    files = {"my_bot.py": BOT, "helper.py": "WORD = 1", "tools/late.py": "", "late.onnx": "1"}
    files |= {"opening.txt": "1", "book.json": "1", "table.txt": "1"}
    (here / "tools").mkdir()
    for name, text in files.items():
        (here / name).write_text(text)
    agents.load(spec, RULES)  # what it reads only once still counts
    seen = [fingerprint(spec)]
    for name, text in reversed(files.items()):
        assert fingerprint(spec) == seen[-1]
        (here / name).write_text(text.replace("1", "2") if "1" in text else f"{text}\n")
        seen.append(fingerprint(spec))
    assert len(set(seen)) == len(files) + 1
    assert agents.load(spec, RULES).says == (2, "2")  # and it is the new code that plays


def test_what_a_module_reads_counts_whoever_imports_it(here):
    (here / "shared.py").write_text("DEPTH = open('depth.txt').read()")
    for name in ("one", "two", "three"):
        code = "from shared import DEPTH\nclass Bot:\n    def act(self, *_): return DEPTH"
        (here / f"{name}.py").write_text(code)
    sys.path.insert(0, str(here))
    seen = []
    for depth in "121":  # as three runs of a script
        (here / "depth.txt").write_text(depth)
        for name in ("shared", "one", "two", "three"):
            sys.modules.pop(name, None)
        seen.append([fingerprint("one:Bot"), fingerprint("two:Bot")])
        del sys.modules["shared"]
        __import__("three")
        seen[-1].append(fingerprint("three:Bot"))
    assert seen[0] == seen[2]
    assert not set(seen[0]) & set(seen[1])


class Nth:
    def __init__(self, nth=0):
        self.nth, self.lock = nth, threading.Lock()

    def act(self, observations, masks): ...


@dataclass
class Settings:
    depth: int


def values():
    def closure(nth):
        return lambda: Nth(nth)

    def subclass(nth):
        class Bot(Nth):
            def act(self, observations, masks):
                return nth

        return Bot

    def module_level(text):
        exec(f"{text}\ndef make(): return Nth(depth())", names := {"Nth": Nth, "__name__": "x"})
        return names["make"]

    def network(seed):
        return agents.network.NetworkAgent(
            agents.network.make_network(Network, RULES, seed=seed), RULES
        )

    return [
        *(Nth, Nth(1), Nth(2), Nth(np.zeros(2)), Nth(np.ones(2)), Nth({"a", "b"}), Nth({"a"})),
        *(partial(Nth, 1), partial(Nth, 2), closure(1), closure(2), subclass(1), subclass(2)),
        *(update_wrapper(partial(Nth, n), os.path.exists) for n in (3, 4)),
        *(Nth(Settings(1)), Nth(Settings(2))),
        *(lambda: Nth(1), lambda: Nth(2), network(1), network(2)),
        *(module_level("def depth(): return 1"), module_level("def depth(): return 2")),
        *(agents.from_text(lambda prompt: "a"), agents.from_text(lambda prompt: "b")),
        *(agents.from_policy(lambda o, m: 1), agents.from_policy(lambda o, m: 2)),
        *(agents.load("greedy", RULES, None), agents.load("greedy,noise=0.5", RULES, None)),
    ]


@pytest.mark.slow
def test_python_values_are_told_apart_and_known_again_in_another_process():
    found = list(map(fingerprint, values()))
    assert len(set(found)) == len(found)
    code = "from test_fingerprints import *; print(*map(fingerprint, values()))"
    places = {"PYTHONPATH": os.pathsep.join([os.path.dirname(__file__), *sys.path])}
    again = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | places, text=True
    )
    assert again.split() == found


def test_an_object_is_the_same_after_it_has_played_but_not_after_it_was_changed():
    agent = Nth([])
    before = fingerprint(agent)
    with playing(agent):
        agent.nth.append("a call")
    assert fingerprint(agent) == before
    agent.nth.append("by hand")
    assert fingerprint(agent) != before


def test_what_cannot_be_looked_into_equals_only_itself():
    class Session:
        def __reduce__(self):
            raise TypeError("lives in compiled code")

    one, other = Nth(Session()), Nth(Session())
    assert fingerprint(one) == fingerprint(one) != fingerprint(other)
