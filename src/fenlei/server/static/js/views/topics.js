// The pool's topics that no category covers, each ready to be named.

import { get } from "../api.js";
import { hasLanguageModel, postIfAgreed } from "../asking.js";
import { button, fill, form, h } from "../dom.js";
import { action, attempt, empty, livePanel, toast } from "../feedback.js";
import { anyOf, toDocuments } from "../links.js";
import { nameBox } from "../names.js";
import { basis, change, project } from "../project.js";
import { percent, say, t } from "../wording.js";

const PAGE = 6;

// The topics being named, each with its typed name and chosen keywords. They stay, and come first,
// even if a training finds other topics.
const drafts = new Map();
const topicOf = new WeakMap(); // by its name's input

export default function topicList(signal) {
  const load = async () => (project.overview.pool ? get("private/topics") : null);
  return livePanel(signal, load, render, { by: basis, message: t("topics.busy"), steady: true });
}

function render(found) {
  if (!found) return empty(t("topics.no_pool"), t("topics.no_pool_hint"));
  // Until the next training, the server still lists a topic that has just been named.
  const taken = new Set([
    ...project.overview.keywords.flatMap(([, keywords]) => keywords),
    ...[...drafts.keys()].flatMap(({ keywords }) => keywords),
  ]);
  const isFree = ({ keywords }) =>
    keywords.filter((each) => taken.has(each)).length * 2 <= keywords.length;
  const waiting = [...drafts.keys(), ...found.filter(isFree)];
  const grid = h("div.topic-grid");
  const footer = h("div");
  function extend(count) {
    grid.append(...waiting.splice(0, count).map((topic) => topicCard(topic, () => extend(1))));
    if (!grid.children.length) fill(footer, empty(t("topics.none"), t("topics.none_hint")));
    else
      fill(
        footer,
        waiting.length > 0 &&
          button(".quiet", t("topics.more", { n: waiting.length }), () => extend(PAGE)),
      );
  }
  extend(Math.max(PAGE, drafts.size));
  const naming =
    hasLanguageModel() && grid.children.length > 0 && action("", t("ask.names"), () => nameTopics(grid));
  return [naming && h("div", naming), grid, footer];
}

/** Fill the empty names on show. Each still waits to be adopted. */
async function nameTopics(grid) {
  const unnamed = () => [...grid.querySelectorAll("input")].filter((input) => !input.value);
  const topics = unnamed()
    .map((input) => topicOf.get(input))
    .map(({ keywords, samples }) => ({ keywords, samples: samples.map(({ text }) => text) }));
  const found = await postIfAgreed("private/ask/topics", { topics });
  if (!found) return null;
  const names = new Map(found.proposals.map((each) => [String(each.keywords), each.category]));
  for (const input of unnamed()) {
    input.value = names.get(String(topicOf.get(input).keywords)) ?? "";
    input.dispatchEvent(new Event("input"));
  }
  toast(found.messages.map(say).join(" "));
  return found;
}

function topicCard(topic, onGone) {
  const earlier = drafts.get(topic);
  const chosen = earlier?.chosen ?? new Set(topic.keywords);
  const keep = () => {
    if (name.value || chosen.size < topic.keywords.length) drafts.set(topic, { name, chosen });
    else drafts.delete(topic);
  };
  const chip = (keyword) => {
    const toggle = (event) => {
      if (!chosen.delete(keyword)) chosen.add(keyword);
      event.currentTarget.ariaPressed = chosen.has(keyword);
      keep();
    };
    return button(".chip", keyword, toggle, {
      "aria-pressed": chosen.has(keyword),
      "title": t("topics.toggle"),
    });
  };
  const name = h("input", {
    "value": earlier?.name.value,
    "oninput": keep,
    "required": true,
    "pattern": ".*\\S.*",
    "placeholder": t("topics.name"),
    "aria-label": t("topics.name"),
  });
  const box = nameBox(name);
  topicOf.set(name, topic);
  if (earlier?.name === document.activeElement) {
    const { selectionStart, selectionEnd } = earlier.name;
    queueMicrotask(() => {
      name.focus();
      name.setSelectionRange(selectionStart, selectionEnd);
    });
  }
  keep();

  async function settle(path, body) {
    const result = await change(path, body);
    const following = card.contains(document.activeElement) && card.nextElementSibling;
    drafts.delete(topic);
    card.remove();
    onGone();
    if (following) following.querySelector("input").focus({ preventScroll: true });
    return result;
  }
  async function adopt() {
    if (!chosen.size) throw new Error(t("topics.no_keywords"));
    const category = box.value();
    const result = await settle("private/adopt", {
      keywords: topic.keywords.filter((each) => chosen.has(each)),
      category,
    });
    toast(t("categories.gained", { name: category, n: chosen.size }));
    return result;
  }
  const card = h(
    "article.card.topic",
    h(
      "div.hint",
      toDocuments(
        { match: anyOf(topic.keywords) },
        t("topics.size", { n: topic.size, share: percent(topic.share) }),
      ),
    ),
    h("div.chips", topic.keywords.map(chip)),
    h(
      "ul",
      topic.samples.map(({ text }) => h("li", { title: text }, text)),
    ),
    form(
      ".row",
      (control) => attempt(control, adopt),
      box.element,
      h("button", t("topics.adopt")),
      action(".quiet", t("ignore"), () =>
        settle("private/ignore", { keywords: topic.keywords }),
      ),
    ),
  );
  return card;
}
