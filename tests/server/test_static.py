import re
import subprocess
import sys
from pathlib import Path

import fenlei.server

SCRIPTS = Path(fenlei.server.__file__).parent / "static" / "js"
CODE = "".join(path.read_text("utf-8") for path in SCRIPTS.rglob("*.js"))


def placeholders(language):
    table = (SCRIPTS / "messages" / f"{language}.js").read_text("utf-8")
    entries = re.findall(r'^  "?([\w. -]+)"?:\s+(.+),$', table, re.MULTILINE)
    return {key: set(re.findall(r"\{(\w+)", message)) for key, message in entries}


def test_both_languages_have_every_message():
    english = placeholders("en")
    assert english == placeholders("zh")
    used = set(re.findall(r'\bt\("([^"]+)"', CODE))
    assert len(used) > 100
    assert used <= set(english)


def test_no_script_parses_markup():
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser", CODE)


def test_the_server_starts_without_the_libraries_that_are_slow_to_load():
    code = "import sys, fenlei.server.running; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "rjieba", "numba", "openai"} & set(loaded)
