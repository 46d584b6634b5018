import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from fenlei import FenleiError, Project
from fenlei.project.models import MODELS_KEPT
from tests.project.samples import BASE, headlines, trained

pytestmark = pytest.mark.filterwarnings("ignore::fenlei.FenleiWarning")

TEXTS = [text for text, _ in BASE] + ["疫苗接种开始", "球队的医生", "今天多云", "银行赞助比赛"]
AUDITED = ["足球比赛", "利率上涨", "疫苗门诊"]
texts, names = st.sampled_from(TEXTS), st.sampled_from(["体育", "财经", "医疗", "新 类"])
answers = st.lists(names, max_size=1).map(tuple)
keywords = st.sampled_from(["疫苗", "比赛", "银行"])


class Loop(RuleBasedStateMachine):
    """Keeps its own account of the knowledge, and of the answers after each change."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.project = trained(self.folder)
        examples = {text: (label,) for text, label in BASE}
        known = {"examples": examples, "audit": {}, "rules": (), "pool": (), "precision": 0}
        self.done, self.undone = [(known, self.seen())], []

    def teardown(self):
        shutil.rmtree(self.folder)

    @property
    def known(self):
        return self.done[-1][0]

    def seen(self, project=None):
        project = project or self.project
        return project.classify(TEXTS + AUDITED, why=True), project.model.categories, project.rules

    def change(self, act, **changed):
        length = len(self.project.log())
        with suppress(FenleiError):
            act()
        if len(self.project.log()) > length:
            self.done.append((self.known | changed, self.seen()))
            self.undone.clear()

    @rule(text=texts, labels=answers, at_once=st.booleans())
    def teach(self, text, labels, at_once):
        store = self.project.teach if at_once else self.project.add
        self.change(
            lambda: store([(text, labels)]), examples=self.known["examples"] | {text: labels}
        )
        assert not at_once or self.project.classify([text])[0].labels == list(labels)

    @rule(text=texts)
    def forget(self, text):
        rest = {other: labels for other, labels in self.known["examples"].items() if other != text}
        self.change(lambda: self.project.forget([text]), examples=rest)

    @rule(text=st.sampled_from(AUDITED), labels=answers)
    def audit(self, text, labels):
        audit = self.known["audit"] | {text: labels}
        self.change(lambda: self.project.audit([(text, labels)]), audit=audit)

    @rule(text=st.sampled_from(TEXTS + AUDITED))
    def add_to_pool(self, text):
        self.change(lambda: self.project.add(pool=[text]), pool=(*self.known["pool"], text))

    @rule(keyword=keywords, arrow=st.sampled_from(["->", "=>"]), name=names)
    def add_rule(self, keyword, arrow, name):
        rules = (*self.known["rules"], (keyword, arrow, name))
        self.change(lambda: self.project.edit_rules(add=spelled(rules[-1:])), rules=rules)

    @rule()
    def remove_rule(self):
        self.change(lambda: self.project.edit_rules(remove=[1]), rules=self.known["rules"][1:])

    @rule(old=names, new=names, merge=st.booleans())
    def rename(self, old, new, merge):
        def renamed(row):
            return tuple(new if part == old else part for part in row)

        self.change(
            lambda: self.project.merge([old], new) if merge else self.project.rename(old, new),
            rules=tuple(map(renamed, self.known["rules"])),
            **{
                kind: {text: renamed(labels) for text, labels in self.known[kind].items()}
                for kind in ("examples", "audit")
            },
        )

    @rule(precision=st.sampled_from([0, 0, 0.3]))
    def train(self, precision):
        def act():
            self.project.train(precision=precision)
            straight = Project(self.folder / "straight.fenlei")
            straight.audit(self.known["audit"].items())
            rules, pool = spelled(self.known["rules"]), self.known["pool"]
            examples = self.known["examples"].items()
            straight.train(examples, rules=rules, pool=pool, precision=precision)
            assert self.seen(straight) == self.seen()
            straight.path.unlink()

        self.change(act, precision=precision)

    @rule()
    def undo(self):
        if len(self.done) > 1:
            self.project.undo()
            self.undone.append(self.done.pop())

    @rule()
    def redo(self):
        if self.undone:
            self.project.redo()
            self.done.append(self.undone.pop())
        else:
            with pytest.raises(FenleiError, match="nothing to redo"):
                self.project.redo()

    @invariant()
    def answers_are_those_of_the_latest_change_in_force(self):
        assert self.seen() == self.done[-1][1]


def spelled(rules):
    names = {"新 类": '"新 类"'}
    return "".join(f"{word} {arrow} {names.get(name, name)}\n" for word, arrow, name in rules)


TestLoop = Loop.TestCase
TestLoop.settings = settings(
    max_examples=25,
    stateful_step_count=25,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


def test_old_models_are_dropped_and_undo_trains_them_again(tmp_path):
    project, sizes = trained(tmp_path), []
    seen = [project.classify(TEXTS)]
    for example in headlines("医疗", 2 * MODELS_KEPT + 1):
        project.train([example])
        seen.append(project.classify(TEXTS))
        sizes.append(project.path.stat().st_size)
    assert sizes[-1] < 1.1 * sizes[MODELS_KEPT]
    for earlier in reversed(seen[:-1]):
        project.undo()
        assert Project(project.path).classify(TEXTS) == earlier
    project.undo()
    assert not project.status().has_model
    with pytest.raises(FenleiError, match="nothing to undo"):
        project.undo()
    for later in seen:
        project.redo()
        assert project.classify(TEXTS) == later
    assert not any(change.undone for change in project.log())
