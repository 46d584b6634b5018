// A sheet's other columns: choosing those that are evidence, typing their values, showing them.

import { checkbox, field, fill, h } from "../dom.js";
import { drafted } from "../drafts.js";
import { project } from "../project.js";
import { t } from "../wording.js";

const LONGEST_SHOWN = 60;
const typed = new Map();

export function evidenceColumnsField() {
  const element = h("fieldset.evidence-columns");
  const stored = () => project.overview.settings.evidence_columns;
  let boxes = [];
  function sync() {
    const names = [...new Set([...project.overview.columns, ...stored()])];
    element.hidden = !names.length;
    if (String(names) !== String(boxes.map(({ name }) => name))) {
      boxes = names.map((name) => {
        const { box, element } = checkbox(name, false);
        const draft = drafted(`column ${name}`, box, () => stored().includes(name));
        return { name, box, element, draft };
      });
      const row = h("div.row", boxes.map((each) => each.element));
      fill(element, h("legend", t("columns.label")), row, h("small.hint", t("columns.hint")));
    }
    for (const { draft } of boxes) draft.sync();
  }
  const value = () => boxes.filter(({ box }) => box.checked).map(({ name }) => name);
  sync();
  return { element, sync, value };
}

/** What was typed for each column that the model reads. */
export const typedColumns = () =>
  Object.fromEntries(project.overview.model_columns.map((name) => [name, typed.get(name) ?? ""]));

export function columnInputs(changed) {
  const input = (name) => {
    const oninput = ({ target }) => {
      typed.set(name, target.value);
      changed();
    };
    return field(name, h("input", { value: typed.get(name) ?? "", oninput }));
  };
  return project.overview.model_columns.map(input);
}

export function shownColumns(cells) {
  const cell = ([name, value]) => {
    const text = `${name}: ${typeof value === "object" ? JSON.stringify(value) : value}`;
    return h("span.tag", { title: text }, Array.from(text).slice(0, LONGEST_SHOWN).join(""));
  };
  return cells.length > 0 && h("div.row.cells", cells.map(cell));
}
