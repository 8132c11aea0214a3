"""A model's parts as one retriever and one scorer. Nothing after this asks what kind of model it is."""

from kbel_jax import parallel
from kbel_jax.errors import KbelError
from kbel_jax.index.index import Index
from kbel_jax.models.bundle import Model
from kbel_jax.retrieval.by_name import ByName
from kbel_jax.retrieval.by_record import ByRecord
from kbel_jax.retrieval.dense import DenseRetriever
from kbel_jax.retrieval.fusion import Fusion
from kbel_jax.retrieval.priors import Priors
from kbel_jax.retrieval.protocol import Retriever
from kbel_jax.retrieval.scope import Scope
from kbel_jax.scoring.careful import SecondOpinion
from kbel_jax.scoring.cross_encoder import Cascade, CrossEncoder
from kbel_jax.scoring.protocol import Scorer
from kbel_jax.scoring.ranker import EvidenceRanker
from kbel_jax.scoring.similarity import COSINE_SCALE, Similarity


def retriever_of(model: Model, index: Index, scope: Scope, priors: Priors) -> Retriever:
    dense: DenseRetriever
    if model.retriever and model.retriever.network.config.unit == "record":
        dense = ByRecord(index, scope, model.retriever)
    else:
        dense = ByName(index, scope, model.encoder.encode_phrases)
    return Fusion(dense, scope, priors) if model.linking.lexical else dense


def scorer_of(model: Model, priors: Priors, careful: bool) -> Scorer:
    if not careful:
        return _own_scorer(model, priors)
    if model.reranker and not model.ranker:
        raise KbelError("this model's own cross-encoder already has the last word. Leave out --careful.")
    reader = model.careful_reader()
    return SecondOpinion(_own_scorer(model, priors), reader.stage, reader.config)


def _own_scorer(model: Model, priors: Priors) -> Scorer:
    first: Scorer
    second: type[CrossEncoder]
    if model.ranker:
        first, second = EvidenceRanker(model.ranker, priors), Cascade
    else:
        is_cosine = not model.retriever or model.retriever.network.config.cosine
        first, second = Similarity(COSINE_SCALE if is_cosine else 1.0), CrossEncoder
    settings = model.linking
    return second(first, model.reranker, settings.rerank_depth, settings.rerank_below) if model.reranker else first


def threads_for(model: Model, careful: bool) -> int:
    """A transformer uses every core, or an accelerator, by itself."""
    return 1 if model.retriever or model.reranker or careful else parallel.cores()


def pool_size(model: Model) -> int:
    return max(model.linking.candidates, model.linking.rerank_depth if model.reranker else 0)
