"""Entities and mentions in brief, for a cross-encoder that has few tokens to spend on each pair.

[name] Cork [alias] Corcaigh [country] Ireland [SEP] Munster
"""

from collections.abc import Sequence

from kbel_jax.inputs.entities import EntityText, Field, Schema
from kbel_jax.inputs.names import Naming
from kbel_jax.inputs.tokenizer import CHARACTERS_PER_TOKEN
from kbel_jax.inputs.tokens import Tokens
from kbel_jax.records import Entity, Mention

# Whatever a KB calls its name columns, they get these two separators, and come first.
NAMES: Schema = ("kbel name", "kbel alias")
_MOST_FIELDS = 8
_FIELD_TOKENS = 18  # Of an attribute that others follow, so that a long description leaves them some room.


def brief(entity: Entity, naming: Naming, matched: Sequence[str]) -> Entity:
    """The shown name, those of the `matched` names that add to it, and the attributes that hold no names."""
    name, named = naming.written(entity)[0], naming.attributes
    aliases = tuple(dict.fromkeys(alias for alias in matched if alias.casefold() not in name.casefold()))
    others = {attribute: values for attribute, values in entity.attributes.items() if attribute not in named}
    return Entity(entity.id, {NAMES[0]: (name,)} | ({NAMES[1]: aliases} if aliases else {}) | others)


def brief_tokens(text: EntityText, briefs: Sequence[Entity]) -> list[Tokens]:
    def shortened(fields: Sequence[Field]) -> list[Field]:
        middle = [Field(field.separator, field.ids[:_FIELD_TOKENS]) for field in fields[1:-1]]
        return [fields[0], *middle, *fields[1:][-1:]]

    return [text.join(shortened(fields[:_MOST_FIELDS])) for fields in text.fields(briefs)]


def reworded(mention: Mention, wording: str, tokens: int) -> Mention:
    """The mention with its abbreviations written out, amid enough of its text for a window of `tokens`."""
    reach = tokens * CHARACTERS_PER_TOKEN
    left = mention.text[max(0, mention.start - reach) : mention.start]
    return Mention(left + wording + mention.text[mention.end : mention.end + reach], len(left), len(left + wording))
