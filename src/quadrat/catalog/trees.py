"""The cells of an entry that has too many to list. They are kept as the nodes of a quadtree, as a checkpoint's are."""

from functools import partial

import numpy as np

from quadrat.analysis import tree_forms
from quadrat.errors import CatalogError, FormatError
from quadrat.formats import checkpoint_nodes, macrocell
from quadrat.formats.source import Source
from quadrat.hashlife import construction
from quadrat.hashlife.pattern import Pattern, make_pattern, parity_of
from quadrat.properties import Tree, label_of
from quadrat.rules.rule import Rule
from quadrat.store.records import Nodes, Record

PICTURE_SIZE = 256


def stored(pattern: Pattern) -> tuple[Tree, Nodes]:
    """Return what an entry says of a pattern's tree, and the tree's nodes."""
    # Only large entries need Pillow, which is slow to load.
    from quadrat.pictures.images import base64_png

    encoded, nodes = tree_forms.encoded(pattern), dict[bytes, bytes]()
    for digests, contents in encoded.nodes(known=np.zeros((0, 16), np.uint8)):
        nodes.update(zip(np.frombuffer(digests, "V16").tolist(), contents.split(), strict=True))
    root, level, parity = encoded.root.hex(), encoded.level, parity_of(pattern)
    # A picture's pixels lie on its tree's own lines. Drawn from the stored tree, it is the same for every shift.
    picture = base64_png(_decoded(root, level, parity, nodes, pattern.rule), PICTURE_SIZE)
    return Tree(root=root, level=level, nodes=len(nodes), parity=parity, picture=picture), nodes


def pattern_of(record: Record, rule: Rule) -> Pattern:
    """Return the cells of a record that has been read with its nodes. Their box is at the origin."""
    tree, nodes = record.entry.tree, record.nodes
    assert tree is not None and nodes is not None
    try:
        return _decoded(tree.root, tree.level, tree.parity, nodes, rule)
    except checkpoint_nodes.DamagedNode:
        raise CatalogError(
            f"{label_of(record.entry)} has lost some of its nodes; adding or importing the pattern again restores them"
        ) from None


def _decoded(root: str, level: int, parity: int, nodes: Nodes, rule: Rule) -> Pattern:
    layers = checkpoint_nodes.decode(bytes.fromhex(root), level, 0, 0, lambda _: nodes)
    return make_pattern(rule, partial(construction.from_layers, layers=layers), parity)


def to_macrocell(record: Record, rule: Rule) -> str:
    """Return the text in which an export carries a record's cells. It is several times smaller than the nodes."""
    return "".join(macrocell.write(pattern_of(record, rule)))


def from_macrocell(text: str, tree: Tree, rule: Rule) -> tuple[Tree, Nodes]:
    """Return what `stored` does, for the text that an export gives with a tree."""
    if len(list(macrocell.signatures(text))) != 1:
        raise FormatError("its macrocell must hold one pattern")
    pattern = next(macrocell.read(text, Source("its macrocell", override=lambda _: rule)))()
    own, nodes = stored(pattern)
    if (own.root, own.parity) != (tree.root, tree.parity):
        raise FormatError("its macrocell does not hold the cells that its tree names")
    return own, nodes
