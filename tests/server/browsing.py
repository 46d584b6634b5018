"""Steps that the browser tests share."""

import csv
import io
import re
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.server.serving import PATIENCE

# The page's waits for a poll, or for the user to leave a list alone, are shorter.
HURRIED = """{
    const [wait, now] = [setTimeout, performance.now.bind(performance)];
    window.setTimeout = (work, delay) => wait(work, delay === 2000 ? 300 : delay);
    performance.now = () => now() * 3;
}"""


@contextmanager
def opened(browser, url, locale, name="tester", **options):
    """The page may raise no error, break no policy, run no markup and ask no other server."""
    with browser.new_context(locale=locale, **options) as context:
        context.add_init_script(HURRIED)
        if name:
            context.add_init_script(f"localStorage.named = 1; localStorage.author = {name!r}")
        page, faults = context.new_page(), []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on(
            "console", lambda line: re.search("Policy|Trusted", line.text) and faults.append(line)
        )
        page.on("request", lambda asked: url in asked.url or faults.append(asked.url))
        page.goto(url)
        yield page
        assert not faults


def visit(page, view):
    expect(page.locator("main img, main script")).to_have_count(0)
    page.locator("nav").get_by_role("link", name=view).click()
    expect(page.locator("nav [aria-current=page]")).to_have_text(view)


def press(page, name):
    page.locator("main").get_by_role("button", name=name).first.click()


def type_in(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def choose(page, name, rows):
    csv.writer(table := io.StringIO()).writerows(rows)
    file = {"name": name, "mimeType": "text/csv", "buffer": table.getvalue().encode("gb18030")}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(".file h3")).to_have_text(name)


def answered(page, key):
    """Press a key in Review; gives the text that it answered."""
    text = page.locator(".document .text").text_content()
    page.keyboard.press(key)
    expect(page.locator(".document .text")).not_to_have_text(text)
    return text


def up_to_date(page):
    expect(page.locator(".training")).to_have_attribute("data-state", "fresh")


def compose(page, letters, text, meanwhile=lambda: None):
    """Type as an input method does: letters, an Enter that is its own, and then the text."""
    session = page.context.new_cdp_session(page)
    for end in range(1, len(letters) + 1):
        caret = {"selectionStart": end, "selectionEnd": end}
        session.send("Input.imeSetComposition", {"text": letters[:end], **caret})
    meanwhile()
    page.wait_for_timeout(350)  # longer than a pause in typing
    key = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    session.send("Input.dispatchKeyEvent", key)
    session.send("Input.insertText", {"text": text})
    session.detach()
