from kbel_jax.serving import limits
from tests.toys import MARKUP


def test_pasted_text_is_linked_and_stays_text(page, url):
    text = f"\n😀 The cheese from Halcyon in Cork. </textarea>{MARKUP}\nIt went to Zorvex."
    page.goto(url)
    page.get_by_role("textbox").fill(text)
    page.get_by_role("button", name="Link").click()
    page.wait_for_selector(".texts")
    assert [mark.split()[0] for mark in page.locator(".texts mark").all_inner_texts()] == ["Halcyon", "Zorvex"]
    cards = " ".join(page.locator(".card summary").all_inner_texts())
    assert "Halcyon Foods" in cards and f"Zorvex {MARKUP}" in cards
    assert page.get_by_role("textbox").input_value() == text and not page.locator("img, script").count()


def test_a_text_past_the_limit_is_refused_and_kept(client, monkeypatch):
    monkeypatch.setattr(limits, "CHARACTERS", 5)
    reply = client.post("/", data={"text": "my long text"})
    assert reply.status_code == 413 and "the limit is 5" in reply.text and "my long text</textarea>" in reply.text


def test_a_preview_opens_for_an_id_that_openrefine_leaves_unescaped(page, client):
    template = client.get("/reconcile").json()["preview"]["url"]
    page.goto(template.replace("{{id}}", "a/b?c=1&d+#e"), wait_until="commit")
    page.wait_for_selector("table")
    assert page.locator("td").last.inner_text() == MARKUP and not page.locator("img").count()
    assert client.get(template.replace("{{id}}", "absent")).status_code == 404


def test_the_api_page_needs_no_other_site(page, url):
    page.goto(f"{url}/docs")
    page.wait_for_selector("[data-path='/link']")
    assert page.blocked == []
