// What a rule matches, fixes and breaks.

import { h } from "../dom.js";
import { withKeywords } from "../evidence.js";
import { toDocuments } from "../links.js";
import { project } from "../project.js";
import { named, number, t } from "../wording.js";

const MOST_POOL = 20_000;

/** What it fixes and breaks is known only once it has been `tried`, by a training. */
export function reach(rule, tried) {
  const matches = (among, value, label) =>
    toDocuments({ match: rule.condition, among }, h("strong", number(value)), t(label));
  const moved = (spec, { count }, label) =>
    h(`span${count ? spec : ""}`, h("strong", tried ? number(count) : h("span.spinner")), t(label));
  const { pool, examples } = project.overview;
  const counts = h(
    "div.counts",
    matches("pool", rule.pool_matches, "rules.in_pool"),
    matches("examples", rule.example_matches, "rules.in_examples"),
    moved(".good", rule.fixes, "rules.fixes"),
    moved(".bad", rule.breaks, "rules.breaks"),
  );
  const sampled = rule.searched - examples;
  return [counts, sampled >= MOST_POOL && sampled < pool && h("small.hint", t("rules.sampled", { n: sampled, pool }))];
}

export function matchList({ samples, searched }) {
  if (!samples.length) return h("p.hint", t("rules.no_match", { n: searched }));
  const match = ({ excerpt, offsets, labels }) =>
    h("li", h("span", withKeywords(excerpt, offsets)), labels && h("span.tag", named(labels)));
  return h("ul.documents", samples.map(match));
}

export function moveList(title, { count, shown }) {
  const move = ({ document, before, after }) =>
    h("li", h("span", document.text), h("span.tag", `${named(before)} → ${named(after)}`));
  const more = count > shown.length && h("p.hint", t("and_more", { n: count - shown.length }));
  return count > 0 && [h("h3", title), h("ul.documents", shown.map(move)), more];
}
