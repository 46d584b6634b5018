// Choosing the word vectors: by language or, on the server's own machine, by name or path.

import { field, fill, h } from "../dom.js";
import { project } from "../project.js";
import { t } from "../wording.js";

const LISTED = ["", "auto", "zh", "en", "ko", "ja"];
const OWN = "own";

export function vectorsField() {
  const path = h("input", { "aria-label": t("vectors.path"), placeholder: t("vectors.path") });
  const control = h("select", { onchange: () => (path.hidden = control.value !== OWN) });
  const stored = () => project.overview.settings.vectors ?? "";
  function reset() {
    const isOwn = !LISTED.includes(stored());
    const choices = isOwn || project.overview.is_local ? [...LISTED, OWN] : LISTED;
    fill(
      control,
      choices.map((value) => h("option", { value }, t(`vectors.${value || "none"}`))),
    );
    [control.value, path.value, path.hidden] = isOwn ? [OWN, stored(), false] : [stored(), "", true];
  }
  /** Null leaves the setting as it is. */
  function value() {
    const chosen = control.value === OWN ? path.value.trim() : control.value;
    return chosen === stored() ? null : chosen;
  }
  reset();
  const hint = h("small.hint", t("vectors.hint"));
  return { element: h("div.vectors", field(t("vectors.label"), control), path, hint), reset, value };
}
