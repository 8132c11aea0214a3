"""The settings of the careful cross-encoder's two stages."""

# ruff: noqa: RUF009  # Every default here is frozen.

import dataclasses

from kbel_jax.config import MINILM, CarefulConfig, RerankerConfig, RetrieverConfig, TextConfig
from kbel_jax.training.optimizer import OptimizerConfig

# It has learnt to compare two texts already, which a bi-encoder has not.
_BACKBONE, _REVISION = "cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a"
_TEXT = TextConfig(
    num_separators=64, separator_scale=0.02, fold_attribute_names=True, mention_tokens=52, entity_tokens=45
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class CarefulTraining:
    steps: int = 8000  # 0 leaves both stages out.
    model: RerankerConfig = RerankerConfig(backbone=_BACKBONE, revision=_REVISION, text=_TEXT)
    teacher: RetrieverConfig = RetrieverConfig(
        backbone=MINILM, text=dataclasses.replace(_TEXT, style="sep"), pooling="mean", shared=True, cosine=True
    )
    pretrained: bool = True  # False starts both from random weights of the backbone's shape.
    candidates: int = 8  # In each list.
    labelled: int = 12_000  # Mentions of each source's corpus, at most.
    lists: int = 32  # Labelled lists in a step...
    taught: int = 32  # ...and lists that only the teacher scores. 0 does without it, which a CPU needs hours for.
    dropout: bool = False  # It slows a step, and blurs the cosines.
    oov_rate: float = 0.4  # The paper's p_drop. The separators of names are never hidden, since every KB has them.
    absent: float = 0.2  # The weight of each list's second reading, as NIL with its answer taken out.
    teaching: float = 1.0  # The weight of the teacher's cosines in the loss...
    meaning: float = 0.5  # ...and of what the model makes of them in its score.
    optimizer: OptimizerConfig = OptimizerConfig(learning_rate=5e-5, warmup_epochs=0.05, bias_correction=True)
    checkpoint_every: int = 4000
    linking: CarefulConfig = CarefulConfig()
