// What the last training used and what that was worth, and what it has to say of the pool.

import { get } from "./api.js";
import { fill, h, heading } from "./dom.js";
import { action, closer, note } from "./feedback.js";
import { addressOf, anyOf } from "./links.js";
import { basis, follow, on, project, train } from "./project.js";
import { say, t } from "./wording.js";

const KEYWORDS_SHOWN = 5;

/** These come from the project, so they outlast a reload and show trainings made elsewhere. */
export function learningNotes(signal) {
  const element = h("div.learning.stack");
  withNotes(signal, (notes) => fill(element, notes));
  return element;
}

export function learningSources(signal) {
  const element = h("section.card.stack.sources");
  function draw() {
    const { tip, lines } = project.overview.learning;
    element.hidden = !tip && !lines.length;
    return fill(
      element,
      heading(t("sources.title"), lines.length > 1 && t("sources.hint")),
      h("div", lines.map((line) => h("p", say(line)))),
      tip && note("plain", say(tip)),
    );
  }
  follow(signal, () => project.overview.learning, draw);
  return draw();
}

/** For the views without the notes, after a training. Once closed it stays closed. */
export function learningNews(signal) {
  const element = h("div.learning-news");
  const draw = (notes, news) => {
    const close = () => {
      sessionStorage.setItem("learned", news);
      fill(element);
    };
    for (const each of notes) each.append(closer(close));
    fill(element, project.training.number > 0 && news !== sessionStorage.getItem("learned") && notes);
  };
  withNotes(signal, draw, () => project.training.number > 0);
  return element;
}

function withNotes(signal, draw, wanted = () => true) {
  let topic = null;
  function show() {
    const { notes } = project.overview.learning;
    const boxes = notes.map((each) => note("warning", h("p", say(each))));
    draw(topic ? [...boxes, uncovered(topic)] : boxes, JSON.stringify([notes, topic?.keywords]));
  }
  async function load() {
    const asked = basis();
    topic = null;
    show();
    const found = wanted() && (await get("private/uncovered").catch(() => null));
    if (!found || asked !== basis()) return;
    topic = found;
    show();
  }
  follow(signal, () => [basis(), project.overview.learning, project.overview.none_examples > 0], load);
  on("trained", signal, load);
  load();
}

function uncovered({ share, keywords }) {
  const leave = () => train({ ...project.chosen?.(), other: true });
  const box = note(
    "warning",
    h("p", t("uncovered.note", { share, words: keywords.slice(0, KEYWORDS_SHOWN) })),
    h(
      "div.row",
      action(".small", t("uncovered.leave"), leave),
      h("a.button.small", { href: addressOf({ match: anyOf(keywords) }) }, t("uncovered.see")),
    ),
  );
  box.classList.add("uncovered");
  return box;
}
