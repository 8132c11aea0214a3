"""`kbel link`, with the documents split over the hosts of a job.

python -m launch.link --input=DOCUMENTS --index=INDEX --out=LINKED.jsonl [--model=MODEL] [--cluster]
"""

from pathlib import Path

from absl import flags

from launch import program

flags.adopt_module_key_flags(program)
_INPUT = flags.DEFINE_string("input", None, "A file or a folder of documents that every host sees.", required=True)
_INDEX = flags.DEFINE_string("index", None, "An index from launch.index or `kbel index`.", required=True)
_OUT = flags.DEFINE_string("out", None, "The JSON Lines file to write.", required=True)
_MODEL = flags.DEFINE_string("model", None, "The model that built the index, if not the default.")
_TOP_K = flags.DEFINE_integer("top_k", 32, "Candidates listed for a mention.")
_FORMAT = flags.DEFINE_string("input_format", None, "The format, where the file does not show it.")
flags.register_validator("input", lambda path: path != "-", "hosts cannot share standard input, so name a file")


def main() -> None:
    from kbel_jax.cli.arguments import report_reading
    from kbel_jax.cluster.work import link_on_all_hosts
    from kbel_jax.linking.linker import Linker
    from kbel_jax.readers.corpus import CorpusOptions, read_corpus

    corpus = read_corpus(_INPUT.value, CorpusOptions(format=_FORMAT.value))
    link_on_all_hosts(Linker.load(_INDEX.value, model=_MODEL.value), corpus, Path(_OUT.value), _TOP_K.value)
    report_reading(corpus)


if __name__ == "__main__":
    program.run(main)
