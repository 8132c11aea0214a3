"""The upper part of a hierarchy as a KB. A mention names or defines something narrower, which it does not list.

Such a KB covers its field, so a mention that is unlike all of its names is still not NIL.
"""

import random
from collections import defaultdict
from collections.abc import Sequence

from kbel_jax.records import Document, Entity, Span
from kbel_jax.training.ranker.mentions import filler
from kbel_jax.training.ranker.variants import Task


class Hierarchy:
    def __init__(self, entities: Sequence[Entity], parent: str, definition: str) -> None:
        """Each entity has a `name`. The attributes `parent` and `definition` hold its parent's name and its gloss."""
        self._definition, places = definition, defaultdict(list)
        for place, entity in enumerate(entities):
            places[_name(entity)].append(place)
        children = defaultdict(list)
        for place, entity in enumerate(entities):
            if namesakes := places.get(entity.attributes.get(parent, ("",))[0]):
                children[min(namesakes, key=lambda other: abs(other - place))].append(entity)  # Kin stand together.
        self.families = [(entities[place], children[place]) for place in sorted(children)]

    def defined(self, entity: Entity) -> str:
        return entity.attributes.get(self._definition, ("",))[0]


def _name(entity: Entity) -> str:
    return entity.attributes.get("name", (entity.id,))[0].replace("_", " ")


def make_taxonomy(hierarchy: Hierarchy, prose: Sequence[str], size: int, count: int, rng: random.Random) -> Task:
    start = rng.randrange(max(1, len(hierarchy.families) - 2 * size))
    near = hierarchy.families[start : start + 2 * size]
    families = rng.sample(near, min(size, len(near)))
    listed = {parent.id for parent, _ in families}
    has_definitions, has_examples, has_capitals = (rng.random() < chance for chance in (0.7, 0.5, 0.5))
    style, endings = (
        rng.choice(["name", "list", "gloss"]),
        rng.sample([word for word in prose[:5000] if len(word) > 3], 4),
    )

    def title(parent: Entity, examples: Sequence[Entity]) -> str:
        """Many classifications have long titles, which repeat a few words."""
        gloss = " ".join(hierarchy.defined(parent).split()[: rng.randint(3, 9)])
        listing = ", ".join(map(_name, [parent, *examples[: rng.randint(0, 2)]]))
        styled = {"list": f"{listing} {rng.choice(endings)}", "gloss": f"{gloss} ({_name(parent)})".lstrip()}
        return styled.get(style, _name(parent))

    entities, asked = [], list[tuple[Entity, str]]()
    for parent, children in families:
        unlisted = [child for child in rng.sample(children, len(children)) if child.id not in listed]
        examples = unlisted[: len(unlisted) // 2][:8] * has_examples
        name, about = title(parent, examples), [hierarchy.defined(parent) * has_definitions, *map(_name, examples)]
        cells = {"name": name.title() if has_capitals else name, "about": "; ".join(filter(None, about))}
        entities.append(Entity(parent.id, {attribute: (value,) for attribute, value in cells.items() if value}))
        asked += [(child, parent.id) for child in unlisted[len(examples) :][:6]]

    documents = []
    for child, answer in rng.sample(asked, min(count, len(asked))):
        name, definition = _name(child), hierarchy.defined(child) or _name(child)
        before, after = (filler(prose, 3, 25, rng) for _ in range(2))
        texts = [name, definition, f"{name}, {definition}", f"{before} {definition}. {after}"]
        text = rng.choices(texts, [5, 2, 1, 2])[0]
        text = text[0].upper() + text[1:] if has_capitals else text
        documents.append(Document(None, text, (Span(0, len(text), (answer,)),)))
    return Task(entities, documents, ["name"])
