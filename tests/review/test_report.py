import random
import re

from kbel_jax import Document, Link, Span
from kbel_jax.review import review
from kbel_jax.review.review import Review, segments
from tests.toys import MARKUP, write_jsonl


def unlinked(text, spans):
    links = [Link(start, end, text[start:end], None, confidence, ()) for start, end, confidence in spans]
    return Document(None, text, tuple(Span(link.start, link.end) for link in links)), links


def test_marks_never_lose_or_repeat_text():
    rng, text = random.Random(0), "a😀e\u0301\r\n<b> " * 6
    for _ in range(200):
        spans = [(*sorted(rng.sample(range(len(text) + 1), 2)), 0.5) for _ in range(rng.randrange(6))]
        pieces = list(segments(Review([unlinked(text, spans)]).texts[0]))
        assert "".join(piece for piece, _ in pieces) == text
        assert sum(mark is not None for _, mark in pieces) == len(spans)


def test_a_large_review_counts_all_and_keeps_the_least_certain(monkeypatch):
    monkeypatch.setattr(review, "MOST_CARDS", 5)
    confidences = random.Random(0).sample([number / 100 for number in range(100)], 100)
    gathered = Review(unlinked("word", [(0, 4, confidence)]) for confidence in confidences)
    assert gathered.counts.total() == 100
    assert [card.link.confidence for card in gathered.cards("links")] == sorted(confidences)[:5]


def test_the_report_shows_the_least_certain_first_with_what_matched(kbel, workspace, example_index, page):
    assert kbel("link", "news.jsonl", "--index", example_index, "--out", "report.html")[0] == 0
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := (workspace / "report.html").as_uri())
    assert requests == [address]
    assert page.locator(".texts mark").count() == 12
    confidences = list(map(float, page.locator(".card summary .pill").all_inner_texts()))
    assert len(confidences) == 12 and confidences == sorted(confidences)
    page.locator("article", has_text="cheese").locator("mark").click()
    chosen = page.locator(":target .chosen")
    assert "Halcyon Foods" in chosen.inner_text() and {"Cork", "cheese,"} <= set(chosen.locator("em").all_inner_texts())


def test_an_evaluation_report_splits_errors_and_plots_them(kbel, workspace, example_index, page):
    def labelled(entity):
        return {"text": f"{MARKUP} Okonta", "mentions": [{"start": len(MARKUP) + 1, "end": len(MARKUP) + 7, **entity}]}

    write_jsonl(
        workspace / "gold.jsonl", [labelled({"entity": key}) for key in [None, *(f"{n:03}" for n in range(1, 17))]]
    )
    status, out, _ = kbel("evaluate", "gold.jsonl", "--index", example_index, "--top-k", 4, "--out", "report.html")
    assert status == 0 and re.search(r"overall_accuracy .* 1 of 17", out)
    page.goto((workspace / "report.html").as_uri())
    assert page.locator(".tally .pill").all_inner_texts() == ["Not retrieved: 12", "Misranked: 3", "NIL: 1", "Right: 1"]
    assert page.locator("svg .curve").bounding_box()["width"] > 100
    assert page.locator(".text").first.inner_text() == f"{MARKUP} Okonta" and not page.locator("img, script").count()
