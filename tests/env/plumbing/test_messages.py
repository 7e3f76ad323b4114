"""A refusal names its cause, in a line or two, and comes before any costly work."""

import json
import re

import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_env._plumbing import checks, extras, files
from small_islands_env.components import load_components
from support import DATA, ROOT, play_randomly

HUGE = 16**5000
SAMPLE = DATA / "formats" / "components-1.toml"


def refusal(call, *arguments, **options):
    with pytest.raises(si.InvalidInput) as caught:
        call(*arguments, **options)
    assert len(str(caught.value)) < 1500
    return str(caught.value)


@pytest.mark.parametrize("end", ["", "\nseed = 1\n"])
@pytest.mark.parametrize(
    "path", [r"C:\Users\me\runs\quick", r"runs\quick", r"D:\x\y", r"a\udead", "runs\\", r"a\ b"]
)
def test_a_windows_path_that_toml_refuses_is_explained(path, end):
    said = refusal(files.parse_toml, f'steps = 5\nstart_from = "{path}"{end}')
    assert "write a path with / or in single quotes" in said
    assert files.parse_toml(f"start_from = '{path}'") == {"start_from": path}


@pytest.mark.parametrize("path", [r"C:\Users\me", r"a\users"])
def test_a_windows_path_that_json_refuses_is_explained(path):
    assert "each backslash doubled" in refusal(files.parse_json, f'{{\n"agent": "{path}"\n}}')


def test_another_fault_is_not_blamed_on_a_backslash():
    assert "backslash" not in refusal(files.parse_toml, "a = 'runs\\quick'\nb = oops")


@pytest.mark.parametrize("name", ["best", "new", "test", "run1", "fast", "new.toml"])
@pytest.mark.parametrize(
    "read",
    [si.Game.load, load_components, lambda spec: agents.load(spec, si.Rules())],
    ids=["record", "components", "agent"],
)
def test_a_windows_path_that_was_read_as_an_escape_is_explained(read, name):
    said = refusal(read, files.parse_toml(f'path = "runs\\{name}"')["path"])
    assert f"a backslash and {name[0]} may have been read as an escape" in said


def test_a_list_of_choices_is_whole_or_says_what_it_leaves_out():
    keys = [f"key{n}" for n in range(100)]
    assert refusal(checks.keys, {"zzz": 1}, "recipe", keys[:60]).endswith("key58, key59")
    assert refusal(checks.keys, {"zzz": 1}, "recipe", keys).endswith("key79 and 20 more")
    assert refusal(checks.keys, {"zzz": 1}, "options", []).endswith("none is allowed")


def leaves(content, path=()):
    """The place of every value, with only the first two of each list or table of entries."""
    yield path
    if isinstance(content, dict | list):
        keys = list(content) if isinstance(content, dict) else range(len(content))
        for key in keys[: 2 if path and len(content) > 6 else None]:
            yield from leaves(content[key], (*path, key))


def spoiled(content, path, value):
    if not path:
        return value
    copy = content.copy()
    copy[path[0]] = spoiled(content[path[0]], path[1:], value)
    return copy


@pytest.mark.parametrize(
    "value", [HUGE, -HUGE, [HUGE], {HUGE: 1}, "x" * 100_000], ids=lambda v: type(v).__name__
)
def test_a_huge_value_anywhere_gets_a_short_refusal(value):
    content = load_components(SAMPLE).content()
    for path in set(leaves(content)) - {("name",)}:
        refusal(load_components, spoiled(content, path, value))
    record = play_randomly(si.Game(si.Rules(1, "advanced")), 2).record()
    for path in leaves(record):
        refusal(si.Game.from_record, spoiled(record, path, value))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format = 0x" + "f" * 5000, "number overflowed at line 1"),
        ("format = -" + "9" * 5000, "number overflowed at line 1"),
        ("".join(f"k{n}{'.a' * 989} = 1\n" for n in range(200)), "nested more than 32 deep"),
        ("k" + " . 'a' . \"#\"" * 500 + " = 1", "nested more than 32 deep"),
        ('a = """\n"""""\n[k' + ".a" * 900 + "]", "nested more than 32 deep"),
        ("".join(f"[k{n}]\n" for n in range(50_001)), "unknown key 'k0'"),
        ("a = [" + "1," * 50_001 + "]", "unknown key 'a'"),
    ],
    ids=range(7),
)
def test_oversized_toml_is_refused(text, cause, tmp_path):
    (tmp_path / "set.toml").write_text(text)
    assert cause in refusal(load_components, tmp_path / "set.toml")


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_strings_and_comments_may_hold_anything(quote):
    words = "a." * 60_000 + " " + "9" * 2000
    assert files.parse_toml(f"# {words} '\nname = {quote}{words}{quote}") == {"name": words}


def test_other_slips_are_named():
    assert "remove the lines" in refusal(files.parse_toml, "```toml\na = 1\n```")
    assert "remove the lines" in refusal(files.parse_json, "```json\n{}\n```")
    assert "line 2" in refusal(files.parse_toml, f"[{'k' * 9000}]\n" * 2)
    assert "is not text" in refusal(files.parse_json, json.dumps({}).encode("utf-32").decode("l1"))
    assert refusal(si.Game.load, 5) == "5 is not a path"


def test_a_checkout_is_told_to_install_its_extra():
    said = refusal(extras.require, "train", "Training", "no_such_module")
    assert said.endswith(f'run pip install -e "{ROOT}[train]"')


def test_an_installed_copy_is_told_the_packages_of_its_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "_HOME", tmp_path)

    def named(extra):
        said = refusal(extras.require, extra, "This", "no_such_module")
        return set(re.findall(r'"([\w-]+)[<>=][^" ]+"', said.partition("run pip install ")[2]))

    assert named("fast") == {"filelock", "numba"}
    assert named("train") > {"numba", "torch", "safetensors", "tensorboard"}
    assert named("app") == named("train") | {"flask"}
