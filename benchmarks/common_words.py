"""Remakes kbel_jax/detection/common_words.txt: `python benchmarks/common_words.py`."""

from pathlib import Path

from huggingface_hub import hf_hub_download

HEADER = """\
# English words that are written in lower case, each in its commoner spelling: "reading", but "China".
# From the vocabulary of google-bert/bert-base-cased (Apache License 2.0), by benchmarks/common_words.py.
"""


def main() -> None:
    # The vocabulary lists whole words by falling frequency. It has "Paris" and no "paris".
    vocabulary = Path(hf_hub_download("google-bert/bert-base-cased", "vocab.txt")).read_text("utf-8").splitlines()
    rank = {word: place for place, word in enumerate(vocabulary)}
    lower = sorted(word for word in rank if word.isascii() and word.isalpha() and word.islower() and len(word) > 1)
    commoner = [min(word, word.capitalize(), key=lambda form: rank.get(form, len(rank))) for word in lower]
    lines = (" ".join(commoner[start : start + 12]) + "\n" for start in range(0, len(commoner), 12))
    target = Path(__file__).resolve().parents[1] / "kbel_jax" / "detection" / "common_words.txt"
    target.write_text(HEADER + "".join(lines), "utf-8")


if __name__ == "__main__":
    main()
