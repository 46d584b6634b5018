// Review: one document at a time, by the keyboard.

import { button, fill, form, h, meter, onKeys } from "../dom.js";
import { reasons, verdict, withEvidence } from "../evidence.js";
import { attempt, busy, empty, failed, goTo, toast } from "../feedback.js";
import { categories, on, project, train } from "../project.js";
import { chance, named, number, t } from "../wording.js";
import { ReviewQueue } from "./review-queue.js";
import { offerRules } from "./rule-offer.js";

const DIGITS = "1234567890";
const MOST_BUTTONS = 40;
const TRAIN_EVERY = 20;
const RECENT = 6;
const MODES = ["mixed", "teach", "audit"];

let mode = "mixed";
let queue;

addEventListener("beforeunload", (event) => queue?.unsaved.size && event.preventDefault());

export default function review(signal) {
  const stage = h("div.stage");
  const side = h("aside.stack");
  const coined = new Set();
  let chosen, numbered, finder, shownItem;
  let untrained = 0;

  const known = () => [...new Set([...categories(), ...coined])];
  const several = () => project.overview.multi_label;

  function begin() {
    const earlier = queue;
    const own = new ReviewQueue(
      mode === "mixed" ? null : mode,
      () => own === queue && draw(),
      fault,
    );
    own.work = earlier?.work ?? own.work;
    queue = own;
    queue.resume();
    draw();
  }

  function answer(labels) {
    if (!queue.current) return;
    for (const name of labels) if (!categories().includes(name)) coined.add(name);
    queue.answer(labels);
    if (++untrained >= TRAIN_EVERY && known().length > 1 && project.training.state !== "running") {
      untrained = 0;
      queue.work.then(() => attempt(null, () => train()));
    }
  }

  function pick(name) {
    if (!several()) return answer([name]);
    if (!categories().includes(name)) coined.add(name);
    if (!chosen.delete(name)) chosen.add(name);
    draw();
  }

  const canAccept = () => chosen.size > 0 || Boolean(queue.current.decision);
  const accept = () => canAccept() && answer([...chosen]);

  function draw() {
    const item = queue.current;
    if (item && item === shownItem) stage.lastChild.replaceWith(answers(item));
    else {
      chosen = new Set(item?.decision?.labels);
      fill(stage, item ? [documentCard(item), answers(item)] : idle());
    }
    shownItem = item;
    drawSide();
  }

  function idle() {
    if (queue.failure) return failed(queue.failure, begin);
    if (!queue.exhausted) return busy();
    if (!project.overview.pool)
      return empty(
        t("review.noPool"),
        t("review.noPoolHint"),
        goTo("start", t("review.addDocuments")),
      );
    const again =
      queue.skipped.size > 0 && button("", t("review.again", { n: queue.skipped.size }), begin);
    return empty(
      t("review.finished"),
      t("review.finishedHint"),
      h("div.row", goTo("quality", t("view.quality")), again),
    );
  }

  function answers(item) {
    const scores = new Map(item.decision?.scores);
    // Numbers keep their meaning if all categories fit; otherwise the likeliest come first.
    const likely =
      known().length > DIGITS.length
        ? [...chosen, item.recheck ?? [], ...scores.keys()].flat()
        : [];
    const names = [...new Set([...likely, ...known()])];
    numbered = names.slice(0, DIGITS.length);
    const choice = (name, place) =>
      button(
        ".choice",
        [
          place < DIGITS.length && h("kbd", DIGITS[place]),
          h("span", name),
          scores.get(name) >= 0.01 && h("small", chance(scores.get(name))),
        ],
        () => pick(name),
        { "aria-pressed": chosen.has(name), "title": name },
      );
    finder = h("input", {
      "list": "review-names",
      "placeholder": t("review.find"),
      "aria-label": t("review.find"),
      "onkeydown": (event) => event.key === "Escape" && finder.blur(),
    });
    const typed = () => {
      const name = finder.value.trim();
      if (name)
        pick(
          names.find((each) => each === name) ??
            names.find((each) => each.toLowerCase() === name.toLowerCase()) ??
            name,
        );
    };
    const command = (spec, label, key, work, disabled) =>
      button(spec, [t(label), h("kbd", key)], work, { disabled });
    return h(
      "div.answers",
      h(
        "div.row",
        command(
          ".primary",
          several() ? "review.confirm" : "review.accept",
          "Enter",
          accept,
          !canAccept(),
        ),
        command("", "none", "N", () => answer([])),
        command("", "review.skip", "S", () => queue.current && queue.skip()),
        command("", "undo", "U", () => queue.undo(), !queue.done.length),
        form(
          ".finder",
          typed,
          finder,
          h("kbd", "C"),
          h(
            "datalist",
            { id: "review-names" },
            names.map((value) => h("option", { value })),
          ),
        ),
      ),
      h("div.choices", numbered.map(choice)),
      h("div.others", names.slice(0, MOST_BUTTONS).map(choice).slice(DIGITS.length)),
    );
  }

  function drawSide() {
    const { examples, audit, settings } = project.overview;
    const tab = (name) => {
      const choose = () => {
        mode = name;
        begin();
      };
      return button("", t(`review.${name}`), choose, { "aria-pressed": name === mode });
    };
    const hint =
      mode === "mixed" && !settings.precision ? "review.mixedUnset" : `review.${mode}Hint`;
    const figure = (label, value) =>
      h("div.figure-row", h("span", t(label)), h("strong", number(value)));
    const step = ({ item, labels }) =>
      h(
        "li",
        h("span", item.text.slice(0, 80)),
        h("span.tag", labels ? named(labels) : t("review.skipped")),
      );
    fill(
      side,
      h("div.card.stack", h("div.segments", MODES.map(tab)), h("p.hint", t(hint))),
      h(
        "div.card.stack.tally",
        figure("review.answered", queue.answered),
        meter(Math.min(untrained / TRAIN_EVERY, 1)),
        h("small.hint", t("review.trainsEvery", { n: TRAIN_EVERY })),
        figure("count.examples", examples),
        figure("count.audit", audit),
      ),
      queue.done.length > 0 &&
        h(
          "div.card.stack",
          h("h3", t("review.recent")),
          h("ul.recent", queue.done.slice(-RECENT).reverse().map(step)),
        ),
    );
  }

  onKeys(signal, (key) => {
    if (key === "u") queue.undo();
    else if (!queue.current) return false;
    else if (key === "enter") accept();
    else if (key === "n") answer([]);
    else if (key === "s") queue.skip();
    else if (key === "c") finder.focus();
    else if (key === "j" || key === "k")
      turnPage(stage.querySelector(".text"), key === "j" ? 1 : -1);
    else if (key.length === 1 && numbered[DIGITS.indexOf(key)] !== undefined)
      pick(numbered[DIGITS.indexOf(key)]);
    else return false;
    return true;
  });
  on("change", signal, () => {
    for (const name of categories()) coined.delete(name);
    if (queue.exhausted || queue.failure) queue.resume();
    drawSide();
  });
  on("trained", signal, () => {
    untrained = 0;
    queue.renew(1);
    drawSide();
  });
  // A rule made from an audit document would flatter the audit.
  offerRules(
    stage,
    signal,
    () => !queue.current?.audit && { names: known(), likely: [...chosen][0] },
  );
  begin();
  return [stage, side];
}

function turnPage(text, direction) {
  text.scrollBy({ top: direction * text.clientHeight * 0.85, behavior: "smooth" });
}

function fault(error, doing) {
  toast(() => `${t(`review.${doing}Failed`)} ${error.message}`, "error");
}

function documentCard(item) {
  const kind = item.audit
    ? "audit"
    : item.recheck
      ? "recheck"
      : item.decision
        ? "teach"
        : "unguessed";
  return h(
    "article.card.document",
    { "data-kind": kind },
    h(
      "div.row",
      h(`span.tag.${kind}`, t(`review.tag.${kind}`)),
      item.decision && h("span.hint", t("review.why.teach")),
      h("span.spacer"),
      h("span.hint.origin", item.url ?? (item.id && `#${item.id}`)),
    ),
    withEvidence(item),
    item.decision
      ? h(
          "div.guess",
          h("span.hint", t("review.guess")),
          verdict(item.decision),
          reasons(item.decision),
        )
      : h("div.guess", h("p", t(`review.why.${kind}`, { name: item.recheck }))),
    h("small.hint", t(item.audit ? "review.noRules" : "review.select")),
  );
}
