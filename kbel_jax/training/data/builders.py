"""TFDS builders of labelled corpora. They download nothing and need no TensorFlow.

An example is a document. KBs stay out of TFDS, which cannot prepare more than 1 GB without TensorFlow.
"""

import contextlib
import dataclasses
import functools
import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from kbel_jax.errors import KbelError
from kbel_jax.index.store import digest
from kbel_jax.readers.corpus import CorpusOptions, read_corpus
from kbel_jax.records import Document, Span

SPLIT = "documents"
_LARGEST = 900 << 20  # Bytes.


@dataclasses.dataclass(eq=False, kw_only=True)
class CorpusSource(tfds.core.BuilderConfig):
    path: Path  # In the manual download folder, unless it is absolute.
    options: CorpusOptions


class LabelledCorpus(tfds.core.GeneratorBasedBuilder):
    """Documents with labelled mentions, in any format that kbel reads."""

    VERSION = tfds.core.Version("1.0.0")
    MANUAL_DOWNLOAD_INSTRUCTIONS = "Correct the path in the config."

    def __init__(self, *, data_dir: Path, config: CorpusSource) -> None:
        super().__init__(data_dir=data_dir, config=config, file_format="array_record")

    def _info(self) -> tfds.core.DatasetInfo:
        text = tfds.features.Text
        # `gold` is JSON, which tells no label (null) from NIL ([]).
        mentions = tfds.features.Sequence({"start": np.int64, "end": np.int64, "gold": text()})
        features = tfds.features.FeaturesDict({"id": text(), "place": text(), "text": text(), "mentions": mentions})
        return tfds.core.DatasetInfo(
            builder=self, features=features, disable_shuffling=True, metadata=tfds.core.MetadataDict()
        )

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Any]:
        path = self.builder_config.path
        return {SPLIT: self._generate_examples(path if path.is_absolute() else Path(dl_manager.manual_dir) / path)}

    def _generate_examples(self, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
        corpus, number, size = read_corpus(path, self.builder_config.options), 0, 0
        for number, document in enumerate(corpus, 1):
            if document.spans is None:
                raise KbelError(f'{document.place}: there are no labels. Add "mentions", each with its "entity".')
            spans = [{"start": span.start, "end": span.end, "gold": json.dumps(span.gold)} for span in document.spans]
            text = document.text.encode(errors="replace")
            if (size := size + len(text) + len(document.place) + 64 * len(spans) + 128) > _LARGEST:
                raise KbelError(f"{path}: this corpus is above 900 MB. Split it into several datasets on one KB.")
            name = document.place if document.id is None else str(document.id)
            yield number, {"id": name, "place": document.place, "text": text, "mentions": spans}
        if not number:
            raise KbelError(f"{path}: there are no documents. Check the file and the split.")
        self.info.metadata.update(skipped=dict(corpus.skipped), adjusted=dict(corpus.adjusted))

    def prepare(self, manual_dir: Path | None = None) -> None:
        download = tfds.download.DownloadConfig(manual_dir=manual_dir, try_download_gcs=False)
        # Standard output is for results.
        tfds.disable_progress_bar()
        with contextlib.redirect_stdout(io.StringIO()):
            self.download_and_prepare(download_config=download)


class AidaConllYago(LabelledCorpus):
    """CoNLL-2003 news, linked to Wikipedia by Hoffart et al. (2011), with its labels mapped to Wikidata."""

    MANUAL_DOWNLOAD_INSTRUCTIONS = (
        "Get CoNLL-2003 and the AIDA download of the Max Planck Institute, run the jar in it, and put the "
        "AIDA-YAGO2-dataset.tsv that it writes in the manual download folder (config.folders.manual)."
    )


class TacKbp(LabelledCorpus):
    """TAC-KBP English entity linking: one example for each query."""

    MANUAL_DOWNLOAD_INSTRUCTIONS = (
        "License LDC2018T16 from the Linguistic Data Consortium, and unpack it under that name in the manual download "
        "folder (config.folders.manual)."
    )


class Zeshel(LabelledCorpus):
    """The Wikia mentions of Logeswaran et al. (2019)."""

    MANUAL_DOWNLOAD_INSTRUCTIONS = (
        "Get zeshel.tar.bz2 from github.com/lajanugen/zeshel, and unpack it in the manual download folder "
        "(config.folders.manual)."
    )


def builder_for(options: CorpusOptions) -> type[LabelledCorpus]:
    return {"aida": AidaConllYago, "tac": TacKbp, "zeshel": Zeshel}.get(options.format or "", LabelledCorpus)


class Documents(Sequence[Document]):
    """A prepared corpus, as records again."""

    def __init__(self, builder: LabelledCorpus) -> None:
        self._source: Any = builder.as_data_source(split=SPLIT)
        self.reading: dict[str, dict[str, int]] = dict(builder.info.metadata)  # What the reader skipped and adjusted.

    def __len__(self) -> int:
        return len(self._source)

    def __getitem__(self, number: Any) -> Any:
        return _document(self._source[number])

    def __iter__(self) -> Iterator[Document]:
        for start in range(0, len(self), 256):
            yield from map(_document, self._source.__getitems__(list(range(start, min(start + 256, len(self))))))

    @functools.cached_property
    def outlines(self) -> list[Document]:
        """The documents with a digest in place of each text, which fit in memory."""
        return [dataclasses.replace(document, text=str(digest(document.text.encode()))) for document in self]


def _document(example: dict[str, Any]) -> Document:
    columns = example["mentions"]
    golds = [json.loads(gold) for gold in columns["gold"]]
    golds = [None if gold is None else tuple(gold) for gold in golds]
    spans = tuple(map(Span, map(int, columns["start"]), map(int, columns["end"]), golds))
    return Document(example["id"].decode(), example["text"].decode(), spans, place=example["place"].decode())
