// The precision target: choosing it, and what the audit or the estimate says of it.

import { checkbox, field, fill, form, h } from "../dom.js";
import { drafted } from "../drafts.js";
import { attempt, goTo, note } from "../feedback.js";
import { toDocuments } from "../links.js";
import { project, train } from "../project.js";
import { hasTree, shownPath } from "../tree.js";
import { number, percent, t } from "../wording.js";

const USUAL = [0.8, 0.9, 0.95, 0.98, 0.99];

export const share = (target) => `${Number((target * 100).toFixed(2))}%`;

export function storedTarget() {
  const { precision, estimated_precision } = project.overview.settings;
  return precision ?? estimated_precision ?? 0;
}

export function targetField() {
  const control = h("select");
  const draft = drafted("target", control, () => String(storedTarget()));
  const falls = checkbox(t("tree.fall_back"), false);
  const falling = drafted("fall back", falls.box, () => project.overview.settings.fall_back);
  const estimate = checkbox(t("target.estimate"), false, t("target.estimate_hint"));
  const isEstimated = () => Boolean(project.overview.settings.estimated_precision);
  const estimating = drafted("estimate", estimate.box, isEstimated);
  const offerEstimate = () => (estimate.element.hidden = !Number(control.value));
  control.addEventListener("input", offerEstimate);
  let listed;
  function sync() {
    const targets = [...new Set([0, ...USUAL, storedTarget()])].sort((one, other) => one - other);
    const option = (value) => h("option", { value }, value ? share(value) : t("target.none"));
    if (listed !== storedTarget()) fill(control, targets.map(option));
    listed = storedTarget();
    draft.sync();
    falling.sync();
    estimating.sync();
    offerEstimate();
    falls.element.hidden = !hasTree();
  }
  sync();
  const hint = h("small.hint", t("target.hint"));
  const choices = [estimate.element, falls.element];
  const element = h("div", field(t("target.label"), control), hint, choices);
  const value = () => ({
    precision: estimate.box.checked ? 0 : Number(control.value),
    estimated_precision: estimate.box.checked ? Number(control.value) : 0,
    fall_back: falls.box.checked,
  });
  return { element, sync, value };
}

export function targetCard() {
  const target = targetField();
  const apply = (control) => attempt(control, () => train(target.value()));
  return h(
    "section.card.target",
    standing(),
    form(".row", apply, target.element, h("button", t("target.apply"))),
    byCategory(project.overview.trust),
  );
}

function byCategory(trust) {
  if (!trust?.categories.length) return null;
  const given = trust.target && trust.cut === null ? "guessed" : "filed";
  const head = [`target.${given}`, "target.right", "scores.precision", "target.interval"];
  const row = ({ category, filed, right, precision, low, high }) => {
    const interval = `${percent(low)} – ${percent(high)}`;
    const cells = [number(filed), number(right), percent(precision), interval];
    return h(
      "tr",
      h("th", { scope: "row" }, toDocuments({ category }, shownPath(category))),
      cells.map((cell) => h("td.figure", cell)),
    );
  };
  const columns = head.map((key) => h("th.figure", t(key)));
  const table = h(
    "table.list",
    h("thead", h("tr", h("th", t("category")), columns)),
    h("tbody", trust.categories.map(row)),
  );
  return h("details", h("summary", t("target.categories")), h("div.scroll", table));
}

function estimated(trust, target) {
  if (trust.precision === null)
    return note("warning", h("strong", t("target.estimated", { target })), h("p", t("target.blind")));
  const figures = { n: trust.checked };
  for (const name of ["precision", "low", "high"]) figures[name] = percent(trust[name], 1);
  for (const name of ["filed", "review"]) figures[name] = percent(trust[`${name}_share`]);
  if (trust.cut === null)
    return note(
      "warning",
      h("strong", t("target.out_of_reach", { target })),
      h("p", t("target.weak")),
      goTo("review", t("start.review")),
    );
  return note(
    "plain",
    h("strong", t("target.estimated", { target })),
    h("p", t("target.estimated_hint", figures)),
    trust.imported && h("p", t("target.imported")),
  );
}

function standing() {
  const { trust, audit } = project.overview;
  if (!trust?.target)
    return note("plain", h("strong", t("target.unset")), h("p", t("target.unset_hint")));
  const target = share(trust.target);
  if (trust.estimated) return estimated(trust, target);
  const pending = trust.pending > 0 && h("p", t("target.pending", { n: trust.pending }));
  if (trust.met) {
    const figures = {
      n: trust.audited,
      precision: percent(trust.precision, 1),
      low: percent(trust.low, 1),
      filed: percent(trust.filed_share),
      review: percent(trust.review_share),
    };
    return note(
      "good",
      h("strong", t("target.met", { target })),
      h("p", t("target.met_hint", figures)),
      pending,
    );
  }
  const advice =
    audit > trust.audited
      ? t("target.retrain")
      : trust.more_labels
        ? t("target.more", { n: trust.more_labels })
        : t("target.weak");
  return note(
    "warning",
    h("strong", t("target.unmet", { target })),
    h("p", t("target.unmet_hint", { n: trust.audited })),
    h("p", advice),
    pending,
    goTo("review", t("start.review")),
  );
}
