from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

import small_islands_env as si
from small_islands_env.components import Region, Tile, load_components
from small_islands_env.render import coasts, markup, sheet, tiles, words
from small_islands_env.render.board import Face
from support import standard_content

LANDS = [corners for size in range(1, 5) for corners in combinations(range(4), size)]
BANDS = "6 on 6+ tiles, 8 on 9+ tiles, 10 on 12+ tiles"
SHAPES = [*(coasts.Outline(corners) for corners in LANDS), coasts.Outline((0,), shared=True)]


def test_every_edge_looks_like_its_corners_so_that_coasts_join():
    bare = [(Region(corners, (0,) * 5, 0),) for corners in LANDS]
    bare += [(), (*bare[0], *bare[2])]
    faces = [Face.printed(Tile(f"t{n}", regions), n % 4) for n, regions in enumerate(bare)]
    strip = (markup.at(110 * n, 0, tiles.tile(face)) for n, face in enumerate(faces))
    picture = markup.rgb(markup.document(110 * len(faces), 100, "", *strip)).astype(int)
    looks = {}
    for n, face in enumerate(faces):
        land = {(c + face.rotation) % 4 for region in face.tile.regions for c in region.corners}
        square = picture[:, 110 * n : 110 * n + 100]
        for edge in range(4):
            ends, rim = ((edge - 1) % 4 in land, edge in land), np.rot90(square, edge)[1, 2:-2]
            if ends == (False, True):
                ends, rim = ends[::-1], rim[::-1]
            assert abs(looks.setdefault(ends, rim) - rim).mean() < 2
    assert len(looks) == 3
    assert abs(looks[True, True] - looks[False, False]).mean() > 50


@pytest.mark.parametrize("shape", [SHAPES[0], *SHAPES[4:6], SHAPES[10], *SHAPES[-2:]])
@pytest.mark.parametrize("count", [1, 3, 8, 12])
def test_marks_stay_on_their_tile_and_apart(shape, count):
    places, radius = coasts.stands(shape, count)
    assert radius >= (10 if count <= 3 else 4)
    assert (places >= radius).all()
    assert (places <= 100 - radius).all()
    assert all(np.hypot(*(a - b)) >= 1.9 * radius for a, b in combinations(places, 2))


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("o03", ["Island needs more leaves than flowers", "House pays 1 point per leaf, plus 2"]),
        ("o09", ["Island needs at least 1 temple and 2 ports", "House pays 6 points"]),
        ("m09", ["Island needs as many leaves as flowers or fruit, and at least 1"]),
        ("r04", ["House pays 1 point per flower and 1 point per temple, plus 1"]),
        ("r08", ["House pays 2 points per symbol of the island's rarest resource, plus 2"]),
        ("r10", ["House pays 4 points on an island of 3+ tiles, " + BANDS]),
        ("r12", ["House pays a discovery token if the island has a temple"]),
    ],
)
def test_cards_in_words(name, lines):
    card = next(card for card in si.Rules().component_set.cards if card.name == name)
    assert words.card(card) == lines


def test_a_sheet_names_everything_and_keeps_names_as_text():
    content = standard_content()
    content["name"] = '</text><script>alert("&")</script>\x00'
    content["objectives"]["o01"] = {"mission": {"at_least": {}}, "reward": {}}
    root = ElementTree.fromstring(sheet.draw(load_components(content)))
    texts = {node.text for node in root.iter()}
    assert '</text><script>alert("&")</script>?' in texts
    assert not [node for node in root.iter() if node.tag.endswith("script")]
    assert {*content["tiles"], *content["objectives"], *content["rewards"]} <= texts
    assert {"Island needs nothing special", "House pays 0 points"} <= texts
