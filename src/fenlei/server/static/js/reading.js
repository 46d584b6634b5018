// How a file is to be read: the user's choices, and the controls for them.

import { checkbox, field, h, select } from "./dom.js";
import { t } from "./wording.js";

const NO_LABELS = "\n";
const ENCODINGS = ["utf-8", "gb18030", "cp950", "cp932", "cp949", "cp1252"];

export class Reading {
  /** `labels` says whether categories matter. */
  constructor(name, labels, onchange) {
    Object.assign(this, { name, labels, onchange });
    // A column is chosen by its place in `columns` or, where those are unknown, typed by name.
    this.chosen = {
      text: "",
      label: "",
      header: true,
      separator: "",
      sheet: "",
      encoding: "",
      lines: false,
    };
    this.columns = [];
    this.typed = false;
  }

  /** Take in what the server found. Once a column is chosen, the list stays as it was. */
  learn({ columns, unclear = false }) {
    const { text, label } = this.chosen;
    if (text || (label && label !== NO_LABELS)) return;
    this.columns = columns;
    this.typed = !columns.length && unclear;
  }

  query() {
    const { text, label, header, ...rest } = this.chosen;
    const name = (place) => {
      const column = this.columns[place - 1];
      return column ? (column.name ?? ((header && column.first) || place)) : place;
    };
    const labels = this.labels && label !== NO_LABELS;
    return { ...rest, labels, text: name(text), label: labels && name(label) };
  }

  controls() {
    const { chosen, columns, labels } = this;
    const set =
      (name) =>
      ({ target }) => {
        chosen[name] = target.type === "checkbox" ? target.checked : target.value;
        if (["sheet", "encoding", "lines"].includes(name)) chosen.text = chosen.label = "";
        this.onchange();
      };
    const input = (name, hint = `file.${name}Hint`) =>
      field(
        t(`file.${name}`),
        h("input", { value: chosen[name], placeholder: t(hint), onchange: set(name) }),
      );
    const choice = (name, options) =>
      field(
        t(`file.${name}`),
        select([["", t("file.automatic")], ...options], chosen[name], set(name)),
      );
    const tick = (name) => checkbox(t(`file.${name}`), chosen[name], null, set(name)).element;
    const listed = columns.map(({ name, first }, index) => [
      String(index + 1),
      name ?? `${index + 1}: ${first.slice(0, 20)}`,
    ]);
    const column = (name, options) =>
      this.typed ? input(name, "file.sheetHint") : choice(name, options);
    const tabular = this.typed || listed.length > 0;
    const workbook = /\.(xls.?|ods)$/i.test(this.name);
    return h(
      "div.fields",
      tabular && column("text", listed),
      labels && column("label", [[NO_LABELS, t("file.noLabels")], ...listed]),
      labels && tabular && input("separator"),
      workbook
        ? input("sheet")
        : choice(
            "encoding",
            ENCODINGS.map((name) => [name, t(`encoding.${name}`)]),
          ),
      columns.some(({ name }) => name === null) && tick("header"),
      !workbook && tick("lines"),
    );
  }
}
