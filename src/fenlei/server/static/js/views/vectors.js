// Choosing the word vectors: by language or, on the server's own machine, by name or path.

import { field, h, select } from "../dom.js";
import { drafted } from "../drafts.js";
import { project } from "../project.js";
import { t } from "../wording.js";

const LISTED = ["default", "", "auto", "zh", "en", "ko", "ja"];
const OWN = "own";

export function vectorsField() {
  const stored = () => project.overview.settings.vectors ?? "";
  const isOwn = () => !LISTED.includes(stored());
  const choices = [...LISTED, OWN].map((value) => [value, t(`vectors.${value || "none"}`)]);
  const control = select(choices, "", () => {
    sync();
    path.focus();
  });
  const path = h("input", {
    "aria-label": t("vectors.path"),
    "placeholder": t("vectors.path"),
    "maxlength": 1000,
    "spellcheck": "false",
  });
  const hint = h("small.hint");
  const drafts = [
    drafted("vectors", control, () => (isOwn() ? OWN : stored())),
    drafted("vectors path", path, () => (isOwn() ? stored() : "")),
  ];
  function sync() {
    for (const each of drafts) each.sync();
    control.lastChild.hidden = !(isOwn() || project.overview.is_local);
    path.required = control.value === OWN;
    path.hidden = !path.required;
    hint.textContent = t(path.required ? "vectors.own_hint" : "vectors.hint");
  }
  /** Null leaves the setting as it is. */
  function value() {
    const chosen = control.value === OWN ? path.value.trim() : control.value;
    if (control.value === OWN && !chosen) throw new Error(t("vectors.no_path"));
    return chosen === stored() ? null : chosen;
  }
  sync();
  return { element: h("div.vectors", field(t("vectors.label"), control), path, hint), sync, value };
}
