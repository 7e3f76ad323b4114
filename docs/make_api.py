"""Write docs/api.md from the `__all__` of the modules that contributing.md lists as public.

Run it as `python docs/make_api.py`. Definitions are quoted from the source without their code, so
their comments on shapes stay.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from small_islands_env.engine.blocks import COMPACT, fields
from small_islands_env.engine.observing import BLOCKS

PAGE = Path(__file__).with_name("api.md")
FOLDERS = [PAGE.parents[1] / folder for folder in (".", "agents", "train")]
PUBLIC = PAGE.with_name("contributing.md").read_text("utf-8").partition("## Public modules")[2]
BLOCK_TITLES = "viewpoint", "known to all", "known to all, for each of four seats", "secret"
HEAD = """# API reference

<!-- fmt:off -->

Look up a public name here, or with `help(si.Batch)` in Python. The [other pages](../README.md#docs)
explain how the parts work together. In array shapes, `B` is the number of games, `O` the size of an
observation and `A` the number of actions. `python docs/make_api.py` writes this page.
"""


def page() -> str:
    modules = re.findall(r"^\| `([\w.]+)` \|", PUBLIC, re.MULTILINE)
    parts = [HEAD + "".join(f"\n- [`{m}`](#{m.replace('.', '')})" for m in modules)]
    first_names: dict[ast.stmt, str] = {}
    for module in modules:
        parts += [f"## {module}", ast.get_docstring(tree(module))]
        for name, home, node in exports(module, modules):
            first = first_names.setdefault(node, f"{module}.{name}")
            lines = ["```pyi", *stub(node, file(home).read_text("utf-8").splitlines()), "```"]
            is_new = first.removeprefix(f"{module}.") == name or isinstance(node, ast.Assign)
            parts += [f"### `{name}`", "\n".join(lines) if is_new else f"The same as `{first}`."]
    return "\n\n".join([*filter(None, parts), *observation_fields()]) + "\n"


def observation_fields() -> Iterator[str]:
    yield "## Fields of an observation"
    yield "Shapes are those of the standard layout. [The manual](environment.md) has the numbering."
    for title, block in zip(BLOCK_TITLES, BLOCKS.values(), strict=True):
        rows = [f"| {title} | meaning |", "|---|---|"]
        for name, field in fields(block):
            shape = ",".join(map(str, field.format(COMPACT)[1]))
            rows.append(f"| `{name}{f'[{shape}]' * bool(shape)}` | {field.meaning} |")
        yield "\n".join(rows)


def file(module: str) -> Path | None:
    path = module.replace(".", "/")
    files = (folder / f"{path}{end}" for folder in FOLDERS for end in (".py", "/__init__.py"))
    return next(filter(Path.exists, files), None)


@cache
def tree(module: str) -> ast.Module:
    return ast.parse(file(module).read_text("utf-8"))


def exports(module: str, public: list[str]) -> Iterator[tuple[str, str, ast.stmt]]:
    """Each name in `__all__`, with the module and the statement that define it."""
    _, listing = definition(module, "__all__")
    for name in ast.literal_eval(listing.value) if listing else ():
        home, node = definition(module, name)
        if node is not None:
            yield name, home, node
        elif home not in public:
            yield from ((f"{name}.{inner}", *rest) for inner, *rest in exports(home, public))


def definition(module: str, name: str) -> tuple[str, ast.stmt | None]:
    """Follows imports. A module has no statement."""
    for node in tree(module).body:
        if name in defined_by(node):
            return module, node
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            if name == (alias.asname or alias.name) and node.module != module:
                return definition(node.module, alias.name)
    return f"{module}.{name}", None


def defined_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
        return [name.id for name in names if isinstance(name.ctx, ast.Store)]
    return [node.name] if isinstance(node, ast.FunctionDef | ast.ClassDef) else []


def stub(node: ast.stmt, source: list[str]) -> list[str]:
    """The lines of a definition up to its docstring's end, and those of its public members."""
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        return source[node.lineno - 1 : node.end_lineno]
    start, first = min(part.lineno for part in (node, *node.decorator_list)), node.body[0]
    if ast.get_docstring(node):
        lines = source[start - 1 : first.end_lineno]
    else:
        end = next(n for n in range(node.lineno, first.lineno + 1) if is_headers_end(source[n - 1]))
        lines = source[start - 1 : end]
        if isinstance(node, ast.FunctionDef) and lines[-1].endswith(":"):
            lines[-1] += " ..."
    for member in node.body if isinstance(node, ast.ClassDef) else ():
        if any(name == "__init__" or name[0] != "_" for name in defined_by(member)):
            lines += stub(member, source)
    return lines


def is_headers_end(line: str) -> bool:
    return line.partition("  #")[0].endswith((":", ": ..."))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
