// Texts with their evidence marked. Offsets count code points, as Python's do, not UTF-16 units.

import { h, meter } from "./dom.js";
import { project } from "./project.js";
import { shownPath } from "./tree.js";
import { apportioned, chance, named, t } from "./wording.js";

const FAINTEST = 0.45;
const SHOWN = /^.{0,20000}/su;

/** `text` with the spans in `offsets` marked as a rule's keywords. */
export const withKeywords = (text, offsets) => marked(text, [], offsets);

export function withEvidence({ text: whole, evidence }) {
  const { terms = [], rules = [] } = evidence ?? {};
  const [text] = whole.match(SHOWN);
  const cut = whole.slice(text.length).replace(/[\udc00-\udfff]/g, "").length;
  const runs = marked(
    text,
    terms,
    rules.flatMap((rule) => rule.offsets),
  );
  return h(
    "div.text",
    { "dir": "auto", "data-long": text.length > 200 },
    runs,
    cut > 0 && h("p.hint", t("evidence.cut", { n: cut })),
  );
}

/** Where spans overlap, a keyword wins; otherwise the sum of their shares decides. */
function marked(text, terms, keywords) {
  const characters = Array.from(text);
  const weights = new Float64Array(characters.length);
  for (const { share, offsets } of terms) {
    for (const [start, end] of offsets) {
      for (let place = start; place < Math.min(end, weights.length); place++)
        weights[place] += share;
    }
  }
  const strongest = weights.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0);
  const kinds = Array.from(weights, (weight) => (weight > 0 ? "for" : weight < 0 ? "against" : ""));
  for (const [start, end] of keywords) kinds.fill("rule", start, end);
  const runs = [];
  for (let start = 0, end = 1; start < characters.length; end++) {
    if (kinds[end] === kinds[start]) continue;
    const run = characters.slice(start, end).join("");
    const peak = weights
      .subarray(start, end)
      .reduce((most, weight) => Math.max(most, Math.abs(weight)), 0);
    const strength = Math.max(peak / (strongest || 1), FAINTEST);
    runs.push(kinds[start] ? h(`mark.${kinds[start]}`, { vars: { strength } }, run) : run);
    start = end;
  }
  return runs;
}

export function verdict(decision) {
  const sure = decision.labels.length > 0 && decision.source === "model";
  return h(
    "div.verdict",
    h("strong", named(decision.labels.map(shownPath))),
    sure &&
      h(
        "span.hint",
        t(decision.calibrated ? "evidence.confidence" : "evidence.rough", {
          p: chance(decision.confidence),
        }),
      ),
    decision.source !== "model" && h("span.tag", t(`source.${decision.source}`)),
  );
}

// A browser reorders an object's numeric keys.
const bestFirst = (scores) => Object.entries(scores).sort(([, one], [, other]) => other - one);

/** Best first, as they are shown. */
export function shownScores({ scores: all }) {
  const ranked = bestFirst(all);
  const exact = ranked.map(([, score]) => score);
  const shares = project.overview.multi_label ? exact : apportioned(exact);
  return ranked.map(([name], place) => [name, shares[place]]);
}

export const scores = (decision) =>
  h(
    "div.bars",
    shownScores(decision).map(([name, score]) => [
      h("span", name),
      meter(score),
      h("span.figure", chance(score)),
    ]),
  );

export function reasons(why, { labels }) {
  const row = (title, items) => items.length > 0 && [h("dt", title), h("dd", items)];
  const terms = (kind, sign) =>
    why.terms
      .filter(({ share, field }) => share * sign > 0 && field !== "rule")
      .map(({ term, share }) =>
        h(`mark.${kind}`, { title: `${sign > 0 ? "+" : ""}${share.toFixed(2)}` }, term),
      );
  const subject = { name: why.category };
  const rows = [
    row(
      t("evidence.rules"),
      why.rules.slice(0, 3).map(({ rule }) => h("code", { title: rule }, rule)),
    ),
    row(t("evidence.for", subject), terms("for", 1)),
    row(t("evidence.against", subject), terms("against", -1)),
    why.sentence && row(t("evidence.sentence"), [h("q", { dir: "auto" }, why.sentence)]),
  ].filter(Boolean);
  return rows.length ? h("dl.reasons", rows) : !labels.length && h("p.hint", t("evidence.nothing"));
}
