// Editing the tree: importing a taxonomy, and moving or splitting a category.

import { post } from "../api.js";
import { button, field, fill, form, h } from "../dom.js";
import { attempt, dialog, panel, toast } from "../feedback.js";
import { keywordsIn, nameBox } from "../names.js";
import { categories, change } from "../project.js";
import { ancestors } from "../tree.js";
import { t } from "../wording.js";

/** `take` shows the file as a dropped one is shown, before anything changes. */
export function taxonomyImport(take) {
  const onchange = ({ target }) => take(target.files);
  const choose = () => h("input", { type: "file", onchange }).click();
  return button(".small", t("tree.import"), choose, { title: t("tree.import_hint") });
}

export function moving({ name, parent }) {
  const input = h("input", { value: parent, autofocus: true, placeholder: t("tree.top") });
  const outside = (other) => other !== name && !ancestors(other).includes(name);
  const under = nameBox(input, () => categories().filter(outside));
  async function move() {
    const result = await change("v1/taxonomy/move", { category: name, under: under.value() });
    box.close();
    return result;
  }
  const box = dialog(
    t("tree.move_title", { name }),
    form(
      ".stack",
      (control) => attempt(control, move),
      field(t("tree.parent"), under.element),
      h("small.hint", t("tree.move_hint")),
      h("div", h("button.primary", t("tree.move"))),
    ),
  );
  input.select();
}

/** The parts are shown as they would be made from what is typed. */
export function splitting({ name }) {
  const parts = [1, 2].map(() => ({
    name: h("input", { required: true, pattern: ".*\\S.*", onchange: () => again() }),
    words: h("input", { placeholder: t("tree.by_clusters"), onchange: () => again() }),
    shown: h("div.stack"),
  }));
  const request = () => ({
    category: name,
    into: parts.map((part, place) => ({
      name: part.name.value.trim() || t("reports.part", { n: place + 1 }),
      keywords: keywordsIn(part.words.value),
    })),
  });
  function show({ parts: found, doubtful }) {
    found.forEach(({ keywords, samples, size }, place) =>
      fill(
        parts[place].shown,
        h("strong", t("categories.examples", { n: size })),
        h("div.chips", keywords.map((keyword) => h("span.chip", keyword))),
        h("ul", samples.map((text) => h("li", { title: text }, text))),
      ),
    );
    return h("p", t("tree.doubtful", { n: doubtful, name }));
  }
  const load = () => post("v1/taxonomy/split", { ...request(), dry_run: true });
  const proposal = panel(load, show);
  const again = () => proposal.reload({ quietly: true });
  async function split() {
    const result = await change("v1/taxonomy/split", request());
    box.close();
    toast(t("tree.split_done", { name, n: result.doubtful }));
    return result;
  }
  const column = (part, place) =>
    h(
      "div.stack",
      field(t("reports.part", { n: place + 1 }), part.name),
      field(t("categories.keywords"), part.words),
      part.shown,
    );
  const box = dialog(
    t("tree.split_title", { name }),
    form(
      ".stack",
      (control) => attempt(control, split),
      h("div.parts", parts.map(column)),
      proposal.element,
      h("div", h("button.primary", t("tree.split"))),
    ),
  );
}
