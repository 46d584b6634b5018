// The precision target: choosing it, and what the audit shows of it.

import { checkbox, field, fill, form, h } from "../dom.js";
import { drafted } from "../drafts.js";
import { attempt, goTo, note } from "../feedback.js";
import { project, train } from "../project.js";
import { hasTree } from "../tree.js";
import { percent, t } from "../wording.js";

const USUAL = [0.8, 0.9, 0.95, 0.98, 0.99];

export const share = (target) => `${Number((target * 100).toFixed(2))}%`;

export function targetField() {
  const control = h("select");
  const stored = () => project.overview.settings.precision ?? 0;
  const draft = drafted("target", control, () => String(stored()));
  const falls = checkbox(t("tree.fallBack"), false);
  const falling = drafted("fall back", falls.box, () => project.overview.settings.fall_back);
  let listed;
  function sync() {
    const targets = [...new Set([0, ...USUAL, stored()])].sort((one, other) => one - other);
    const option = (value) => h("option", { value }, value ? share(value) : t("target.none"));
    if (listed !== stored()) fill(control, targets.map(option));
    listed = stored();
    draft.sync();
    falling.sync();
    falls.element.hidden = !hasTree();
  }
  sync();
  const hint = h("small.hint", t("target.hint"));
  const element = h("div", field(t("target.label"), control), hint, falls.element);
  const value = () => ({ precision: Number(control.value), fall_back: falls.box.checked });
  return { element, sync, value };
}

export function targetCard() {
  const target = targetField();
  const apply = (control) => attempt(control, () => train(target.value()));
  return h(
    "section.card.target",
    standing(),
    form(".row", apply, target.element, h("button", t("target.apply"))),
  );
}

function standing() {
  const { trust, audit } = project.overview;
  if (!trust?.target)
    return note("plain", h("strong", t("target.unset")), h("p", t("target.unsetHint")));
  const target = share(trust.target);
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
      h("p", t("target.metHint", figures)),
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
    h("p", t("target.unmetHint", { n: trust.audited })),
    h("p", advice),
    goTo("review", t("start.review")),
  );
}
