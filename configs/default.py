"""The model that ships with kbel. docs/model-card.md has its sources, time and results.

python -m launch.train --config=configs/default.py --config.folders.data=DATA --workdir=W
python -m launch.export --workdir=W --out=kbel_jax/default_model
"""

from ml_collections import ConfigDict

from configs.common import as_config_dict
from kbel_jax.config import MINILM, LinkingConfig, RetrieverConfig, TextConfig
from kbel_jax.training.ranker.fit import FitConfig
from kbel_jax.training.ranker.recipe import DefaultConfig, Folders
from kbel_jax.training.ranker.sources import SourceConfig, VariantConfig


def _variant(size: int, real: int, generated: int, copies: int) -> VariantConfig:
    return VariantConfig(size=size, real=real, generated=generated, copies=copies)


def _twins(copies: int) -> tuple[VariantConfig, ...]:
    """Lists from a few entities to a thousand, with about 1,000 mentions for each copy."""
    return (
        _variant(9, 0, 25, 6 * copies),
        _variant(40, 0, 70, 6 * copies),
        _variant(250, 0, 200, copies),
        _variant(1000, 0, 250, copies),
    )


_TINY = VariantConfig(size=60, generated=120, pieces=40)
_PLAIN = (  # Sources that give labelled mentions, and no tasks of a kind of their own.
    *("psytar_symptoms", "biotope_habitats", "dblp_scholar"),
    *("spider_schemas", "ferc_eia_plants", "chicago_childcare", "bible_people"),
    *("mitford_journal", "schnitzler_bahr", "bangladesh_unions"),
)

SOURCES = (
    SourceConfig(
        name="amazon_google",
        real=500,
        variants=(_variant(1400, 300, 400, 2), _variant(60, 20, 30, 4)),
        catalogue_twins=_twins(3)[:3],
        registers=(_variant(12, 0, 30, 20), _variant(150, 0, 80, 12), _variant(3000, 0, 200, 3)),
        catalogues=(
            _variant(1200, 0, 600, 2),
            _variant(1500, 0, 600, 1),
            _variant(40, 0, 30, 6),
            VariantConfig(size=120, generated=120, pieces=40),
        ),
    ),
    SourceConfig(
        name="craft_cl", real=1000, synonyms=True, variants=(_variant(2100, 500, 700, 2), _variant(60, 20, 30, 3))
    ),
    SourceConfig(
        name="craft_uberon",
        real=2500,
        twins=_twins(2)[:3],
        taxonomies=(_variant(1500, 0, 600, 2),),
        synonyms=True,
        variants=(
            _variant(14_000, 1200, 2500, 1),
            _variant(3000, 1200, 1500, 1),
            _variant(200, 50, 60, 3),
            _TINY,
        ),
    ),
    SourceConfig(
        name="wikidata_open",
        real=6000,
        twins=_twins(10),
        synonyms=True,
        variants=(
            _variant(35_000, 1500, 6000, 2),
            _variant(4000, 1000, 1200, 2),
            _variant(30, 10, 20, 8),
            _TINY,
            _TINY,
        ),
    ),
    SourceConfig(
        name="toponyms",
        real=2000,
        twins=_twins(4),
        variants=(
            _variant(20_000, 1200, 2000, 1),
            _variant(1200, 200, 300, 2),
            _variant(30, 10, 20, 4),
        ),
        directories=(
            _variant(12_000, 0, 1000, 4),
            _variant(800, 0, 250, 3),
            _variant(40, 0, 25, 4),
            _TINY,
        ),
    ),
    SourceConfig(name="autofj_names", real=1500, variants=(_variant(2000, 500, 300, 1),), twins=_twins(4)),
    SourceConfig(
        name="craft_so", real=1000, variants=(_variant(2000, 500, 300, 1),), taxonomies=(_variant(600, 0, 400, 2),)
    ),
    SourceConfig(name="semcor_nouns", real=3000, variants=(_variant(3000, 1000, 0, 1),)),
    *(SourceConfig(name=name, real=1500, variants=(_variant(2000, 500, 300, 1),)) for name in _PLAIN),
)


def get_config() -> ConfigDict:
    retriever = RetrieverConfig(
        backbone=MINILM,
        text=TextConfig(style="sep", mention_tokens=48, entity_tokens=48),
        unit="name",
        pooling="mean",
        shared=True,
        cosine=True,
    )
    return as_config_dict(
        DefaultConfig(
            folders=Folders(data="data"),
            retriever=retriever,
            linking=LinkingConfig(candidates=20, lexical=True),
            sources=SOURCES,
            width=32,
            members=4,
            nil_bias=0.8,
            whole_name_bias=5.0,
            long_mention_bias=-1.2,
            fit=FitConfig(steps=9000),
            wordnet_twins=_twins(8)[:3],
            taxonomies=(
                _variant(900, 0, 500, 16),
                _variant(200, 0, 150, 10),
                VariantConfig(size=12, generated=14, copies=50, deleted=(0.4,)),  # A few rows cover no field.
                VariantConfig(size=1500, generated=400, copies=5, enciphered=True),
            ),
            glossaries=(_variant(1500, 0, 400, 9), _variant(9000, 0, 600, 4), _variant(90, 0, 25, 8)),
        )
    )
