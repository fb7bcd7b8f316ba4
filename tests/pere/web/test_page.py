"""The page in headless Chromium."""

import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

import pere
from tests.support import genre, ids, serving

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def shops():
    """The origins of two sites that embed whatever address follows the ?. Only the first is allowed to."""

    class Shop(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            frame = f'<iframe src="{self.path.partition("?")[2]}" width=900 height=900></iframe>'
            self.wfile.write(
                f"<script>onmessage = (event) => window.handed = event.data</script>{frame}".encode()
            )

    servers = [ThreadingHTTPServer(("127.0.0.1", 0), Shop) for _ in range(2)]
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    yield [f"http://127.0.0.1:{server.server_port}" for server in servers]
    for server in servers:
        server.shutdown()


@pytest.fixture(scope="module")
def address(model, shops, tmp_path_factory):
    items = [
        replace(item, title=f"{item.title} {MARKUP}") if item.id == "119" else item for item in model.items
    ]
    folder = tmp_path_factory.mktemp("page") / "model"
    pere.Recommender(replace(model.trained, items=items), None).save(folder)
    settings = [f"model={folder}", "questions=12", "prefix=/hello", f"origins=[{shops[0]}]"]
    with serving(*settings, prefix="/hello") as address:
        yield f"{address}/"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser, address):
    """On a phone. A script error, or a request that leaves loopback, fails the test."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.route(
        lambda url: not url.startswith("http://127.0.0.1:"),
        lambda route: (faults.append(route), route.abort()),
    )
    page.goto(address)
    yield page
    page.close()
    assert not faults


def shown(page, part="cards"):
    for settled in ("cards", "recommendations"):
        expect(page.locator(f"#{settled}")).to_have_attribute("aria-busy", "false")
    return page.locator(f"#{part} > li").evaluate_all("nodes => nodes.map((node) => node.dataset.id)")


def mark(page, item, answer):
    page.locator(f'#cards [data-id="{item}"] .{answer}').click()


def test_a_whole_interview_with_undo_and_reload(page, model):
    live = model.interview()
    first = shown(page)
    assert first == ids(live.ask(6))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    mark(page, first[1], "like")
    mark(page, first[2], "dislike")
    live.tell({first[1]: "like", first[2]: "dislike"})
    assert shown(page, "recommendations") == ids(live.recommend(8))
    expect(page.locator("#recommendations")).to_contain_text(f"Because you like Film {first[1]}")

    page.reload()
    expect(page.locator('#cards [aria-pressed="true"]')).to_have_count(2)
    page.dblclick("#next")
    answers = dict.fromkeys(first, "skip") | live.answers
    live = model.interview()
    live.tell(answers)
    assert shown(page) == ids(live.ask(6))
    expect(page.locator("#answered")).to_have_text("6 of 12")

    page.reload()
    page.click("#undo")
    assert shown(page) == first
    page.evaluate("addEventListener('pere:complete', (event) => window.handed = event.detail)")
    page.click("#next")
    answers |= dict.fromkeys(shown(page), "skip")
    page.click("#next")
    expect(page.locator("h1")).to_have_text("Thank you!")
    assert page.evaluate("handed.answers") == [
        {"item": key, "answer": answer} for key, answer in answers.items()
    ]


def test_the_keyboard_alone_finds_a_favourite_whose_title_stays_text(page, model):
    shown(page)
    for _ in range(2):
        page.keyboard.press("Tab")
    page.keyboard.type("film 119")
    expect(page.locator("#found")).to_have_text(f"Film 119 {MARKUP}")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert {genre(model.item(key)) for key in shown(page, "recommendations")} == {genre(model.item(119))}
    expect(page.locator("#recommendations")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    for key in ("Tab", "Tab", "Space"):
        page.keyboard.press(key)
    expect(page.locator("#cards .like").first).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#cards .like").first).to_be_focused()


def test_variety_and_choosing_together(page, model):
    one, other = model.interview(), model.interview()
    cards = shown(page)
    mark(page, cards[0], "like")
    one.tell({cards[0]: "like"})
    page.locator("#diversity").fill("0.8")
    assert shown(page, "recommendations") == ids(one.recommend(8, diversity=0.8)) != ids(one.recommend(8))
    page.click("#together")
    assert shown(page) == cards
    mark(page, cards[1], "like")
    other.tell({cards[1]: "like"})
    assert shown(page, "recommendations") == ids(model.recommend_group([one, other], 8))
    page.get_by_role("button", name="Person 1").click()
    expect(page.locator('#cards [data-answer="like"]')).to_have_attribute("data-id", cards[0])


def test_answers_outlast_a_failed_request(page):
    cards = shown(page)
    mark(page, cards[0], "like")
    page.route("**/v1/questions", lambda route: route.abort(), times=1)
    page.click("#next")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.click("#retry")
    assert len(set(shown(page)) - set(cards)) == 6
    expect(page.locator("#recommendations")).to_contain_text(f"Because you like Film {cards[0]}")


def test_only_an_allowed_site_can_embed_it_and_is_handed_the_answers(page, address, shops):
    page.goto(f"{shops[0]}/?{address}")
    frame = page.frame_locator("iframe")
    first = shown(frame)[0]
    mark(frame, first, "dislike")
    frame.locator("#finish").click()
    handed = page.wait_for_function("window.handed").json_value()
    assert (handed["type"], handed["answers"]) == ("pere:complete", [{"item": first, "answer": "dislike"}])
    with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
        page.goto(f"{shops[1]}/?{address}")
