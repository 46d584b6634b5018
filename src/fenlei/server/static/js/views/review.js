// Review: one document at a time, by the keyboard.

import { button, fill, h, meter, onKeys } from "../dom.js";
import { reasons, shownScores, verdict, withEvidence } from "../evidence.js";
import { attempt, busy, complain, empty, failed, goTo } from "../feedback.js";
import { toDocuments } from "../links.js";
import { categoryPicker } from "../picker.js";
import { basis, categories, follow, on, project, refresh, renamed, train } from "../project.js";
import { named, number, t } from "../wording.js";
import { shownColumns } from "./columns.js";
import { ReviewQueue } from "./review-queue.js";
import { offerRules } from "./rule-offer.js";

const TRAIN_EVERY = 20;
const RECENT = 6;
const MODES = ["mixed", "teach", "audit"];

let mode = "mixed";
let queue;
let untrained = 0;
let stateWhenLeft;
let redrawn = () => {};

addEventListener("beforeunload", (event) => queue?.unsaved.size && event.preventDefault());
on("change", undefined, () => renamed.size && queue?.rename(renamed).then(() => redrawn()));

export default function review(signal) {
  const stage = h("div.stage");
  const side = h("aside.stack");
  const coined = new Set();
  let chosen, picker, shownItem;

  const known = () => [...new Set([...categories(), ...coined])];
  const several = () => project.overview.multi_label;

  function begin() {
    const earlier = queue;
    queue = new ReviewQueue(mode === "mixed" ? null : mode, null, fault);
    queue.work = earlier?.work ?? queue.work;
    attend();
  }

  function attend() {
    const own = queue;
    own.onchange = () => own === queue && !signal.aborted && draw();
    own.resume();
    draw();
  }

  function answer(labels) {
    if (!queue.current) return;
    for (const name of labels) if (!categories().includes(name)) coined.add(name);
    queue.answer(labels);
    if (coined.size) queue.work.then(forgetCoined);
    if (++untrained >= TRAIN_EVERY && known().length > 1 && project.training.state !== "running") {
      untrained = 0;
      queue.work.then(() => attempt(null, () => train()));
    }
  }

  /** Once they are stored, the project's own list has them or has dropped them. */
  async function forgetCoined() {
    await refresh();
    if (queue.unsaved.size || signal.aborted) return;
    const before = String(known());
    coined.clear();
    if (String(known()) !== before) redraw();
  }

  const canAccept = () => chosen.size > 0 || Boolean(queue.current.suggestion);
  const accept = () => canAccept() && answer([...chosen]);

  function draw() {
    const item = queue.current;
    if (!item) fill(stage, idle());
    else if (item !== shownItem) {
      chosen = item.chosen ??= new Set(item.suggestion?.labels ?? item.was);
      fill(stage, documentCard(item), answers(item));
    }
    shownItem = item;
    drawSide();
    if (item && queue.waitingKeys.length) queueMicrotask(replay);
  }

  /** The same document under other categories. What is being typed stays. */
  function redraw() {
    const old = picker?.finder.firstChild;
    const typing = old === document.activeElement;
    shownItem = null;
    draw();
    if (typing && queue.current) type(old.value);
  }

  function type(text) {
    const input = picker.finder.firstChild;
    input.focus();
    input.value += text;
    input.dispatchEvent(new Event("input"));
  }

  function replay() {
    while (queue.current && queue.waitingKeys.length) {
      const key = queue.waitingKeys.shift();
      if (document.activeElement !== picker.finder.firstChild) press(key);
      else if (key.length === 1) type(key);
    }
  }

  function idle() {
    if (queue.failure) return failed(queue.failure, begin);
    if (!queue.exhausted) return busy();
    if (!project.overview.pool)
      return empty(
        t("review.no_pool"),
        t("review.no_pool_hint"),
        goTo("start", t("start.documents")),
      );
    const again =
      queue.skipped.size > 0 && button("", t("review.again", { n: queue.skipped.size }), begin);
    if (queue.held) return empty(t("review.held", { n: queue.held }), t("review.held_hint"), again);
    return empty(
      t("review.finished"),
      t("review.finished_hint"),
      h("div.row", goTo("quality", t("view.quality")), again),
    );
  }

  function answers(item) {
    const command = (spec, label, key, work, disabled) =>
      button(spec, [t(label), h("kbd", key)], work, { disabled });
    const verb = several() ? "review.confirm" : "review.accept";
    const confirm = command(".primary", verb, "Enter", accept, !canAccept());
    picker = categoryPicker({
      names: known(),
      likely: item.order ?? [item.recheck, item.machine?.labels, item.ranking].flat(),
      scores: new Map(item.suggestion && shownScores(item.suggestion)),
      chosen,
      keyed: true,
      onanswer: answer,
      ontoggle: () => (confirm.disabled = !canAccept()),
    });
    item.order = picker.order;
    return h(
      "div.answers",
      h(
        "div.row",
        confirm,
        command("", "reports.status.none", "N", () => answer([])),
        command("", "review.skip", "S", () => queue.current && queue.skip()),
        command("", "undo", "U", () => queue.undo(), !queue.done.length),
        picker.finder,
      ),
      picker.lists,
    );
  }

  function drawSide() {
    const { examples, audit, settings } = project.overview;
    const tab = (name) => {
      const choose = () => {
        mode = name;
        begin();
      };
      return button("", t(`review.tag.${name}`), choose, { "aria-pressed": name === mode });
    };
    const hint =
      mode === "mixed" && !(settings.precision || settings.estimated_precision)
        ? "review.mixed_unset"
        : `review.${mode}_hint`;
    const figure = (label, value, query) =>
      h(
        "div.figure-row",
        h("span", t(label)),
        h("strong", query ? toDocuments(query, number(value)) : number(value)),
      );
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
        h("small.hint", t("review.trains_every", { n: TRAIN_EVERY })),
        figure("count.examples", examples, { among: "examples" }),
        figure("count.audit", audit, { among: "audit" }),
      ),
      queue.done.length > 0 &&
        h(
          "div.card.stack",
          h("h3", t("review.recent")),
          h("ul.recent", queue.done.slice(-RECENT).reverse().map(step)),
        ),
    );
  }

  function press(key) {
    if (key === "u") queue.undo();
    else if (!queue.current) return false;
    else if (key === "enter") accept();
    else if (key === "n") answer([]);
    else if (key === "s") queue.skip();
    else if (key === "c") picker.finder.firstChild.focus();
    else if (key === "j" || key === "k")
      turnPage(stage.querySelector(".text"), key === "j" ? 1 : -1);
    else return picker.press(key);
    return true;
  }

  onKeys(signal, (key, event) => {
    if (!queue.undoing && !queue.waitingKeys.length) return press(key);
    if (key.length > 1 && key !== "enter") return false;
    event.stopImmediatePropagation(); // it may be a letter of a name
    return queue.waitingKeys.push(key);
  });
  redrawn = () => signal.aborted || redraw();
  const lookAgain = () => (queue.exhausted || queue.failure) && queue.resume();
  on("change", signal, () => {
    lookAgain();
    drawSide();
  });
  on("reached", signal, () => queue.held && lookAgain()); // a lease lapses without any change
  follow(signal, () => [project.overview.categories.map(({ name, path }) => [name, path]), several()], redraw);
  follow(signal, basis, () => {
    const { chosen: picks = [], suggestion } = queue.current ?? {};
    const gone = (suggestion?.labels ?? []).some((name) => !known().includes(name));
    queue.renew(gone || (!several() && picks.size > 1) ? 0 : 1);
  });
  on("trained", signal, () => {
    untrained = 0;
    drawSide();
  });
  // A rule made from an audit document would flatter the audit.
  offerRules(
    stage,
    signal,
    () => !queue.current?.audit && { names: known(), likely: [...chosen][0] },
  );
  // The document and its picks outlast a visit elsewhere, unless what they rest on has changed.
  const state = () => JSON.stringify([categories(), several(), project.overview.settings]);
  signal.addEventListener("abort", () => (stateWhenLeft = state()));
  if (state() === stateWhenLeft) {
    queue.renew(1);
    attend();
  } else begin();
  return [stage, side];
}

function turnPage(text, direction) {
  text.scrollBy({ top: direction * text.clientHeight * 0.85, behavior: "smooth" });
}

function fault(error, doing) {
  complain(error, `review.${doing}_failed`);
}

const reason = ({ recheck: name, was }, kind) =>
  was?.length ? t("review.why.split", { name, was: named(was) }) : t(`review.why.${kind}`, { name });

const whyPicked = ({ machine }) =>
  machine
    ? t("reports.disputed", { by: machine.by, name: named(machine.labels) })
    : t("review.why.teach");

function documentCard(item) {
  const kind =
    ["audit", "recheck", "second", "machine", "hidden"].find((name) => item[name]) ??
    (item.suggestion ? "teach" : "unguessed");
  const tag = ["unguessed", "hidden"].includes(kind) ? "teach" : kind;
  return h(
    "article.card.document",
    { "data-kind": kind },
    h(
      "div.row",
      h(`span.tag.${tag}`, t(`review.tag.${tag}`)),
      item.suggestion && h("span.hint", whyPicked(item)),
      h("span.spacer"),
      h("span.hint.origin", item.url ?? (item.id && `#${item.id}`)),
    ),
    withEvidence(item),
    shownColumns(item.fields),
    item.suggestion
      ? h(
          "div.guess",
          h("span.hint", t("review.guess")),
          verdict(item.suggestion),
          reasons(item.evidence, item.suggestion),
        )
      : h("div.guess", h("p", reason(item, kind))),
    h("small.hint", t(item.audit ? "review.no_rules" : "review.select")),
  );
}
