"""Opens every page of the site in Chromium, and fails on what a reader would find broken.

Usage: browse.py SITE SCREENSHOTS
"""

import functools
import http.server
import shutil
import sys
import threading
from pathlib import Path
from urllib.parse import unquote, urldefrag

from playwright.sync_api import Page, sync_playwright

# What a reader might type, and a page that must be among the first five found.
SEARCHES = {
    "dropout": "planning.html",
    "pymdp": "pymdp.html",
    "PsychoPy": "data.html",
    "to_arviz": "python-api.html",
    "evoke_engine_infer": "agent.html",
    "slice time": "predict.html",
}


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def of_each(page: Page, selector: str, expression: str) -> list[str]:
    return page.eval_on_selector_all(selector, f"all => all.map(e => {expression}).filter(Boolean)")


def browse(page: Page, home: str, site: Path, shots: Path) -> list[str]:
    faults: list[str] = []
    page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
    page.on("response", lambda got: None if got.status < 400 else faults.append(f"no {got.url}"))
    page.route(
        lambda url: not url.startswith(home),
        lambda route: (faults.append(f"fetches {route.request.url}"), route.abort()),
    )
    links, anchors, pictures = set(), {}, 0
    for path in sorted(set(site.rglob("*.html")) - {site / "404.html"}):
        name = path.relative_to(site).as_posix()
        page.goto(home + name)
        links |= {link for link in of_each(page, "a[href]", "e.href") if link.startswith(home)}
        anchors[name] = {"", *of_each(page, "[id]", "e.id")}
        pictures += page.locator("img").count()
        faults += [f"{name}: {src}" for src in of_each(page, "img", "!e.naturalWidth && e.src")]
        if name == "index.html" or "tutorials" in name:
            page.screenshot(path=shots / f"{path.stem}.png", full_page=True)
    for link in links:
        name, anchor = map(unquote, urldefrag(link.removeprefix(home)))
        if not (site / name).is_file() or anchor not in anchors.get(name, {""}):
            faults.append(f"broken link {link}")
    for words, wanted in SEARCHES.items():
        page.goto(home + "index.html")
        page.locator(".md-search__input").press_sequentially(words)
        first = f'.md-search-result__item:nth-child(-n+5) > a[href*="/{wanted}"]'
        page.locator(first).first.wait_for()
    page.screenshot(path=shots / "search.png")
    print(
        f"{len(anchors)} pages, {len(links)} links, {pictures} pictures, {len(SEARCHES)} searches"
    )
    return faults


if __name__ == "__main__":
    site, shots = map(Path, sys.argv[1:])
    handler = functools.partial(Quiet, directory=str(site))
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        found = browse(page, f"http://127.0.0.1:{server.server_port}/", site, shots)
    sys.exit("\n".join(found) or None)
