// How a file is to be read: the user's choices, and the controls for them.

import { checkbox, field, h, select } from "./dom.js";
import { t } from "./wording.js";

const TYPING_MILLISECONDS = 300;
const NO_LABELS = "\n";
const HOLDS = ["documents", "row", "column", "taxonomy"];
const ENCODINGS = ["utf-8", "gb18030", "cp950", "cp932", "cp949", "cp1252"];

export class Reading {
  /** `labels` says whether categories matter. */
  constructor(labels, onchange) {
    Object.assign(this, { labels, onchange });
    // A column is chosen by its place in `columns` or, where those are unknown, typed by name.
    this.chosen = {
      holds: "",
      text: "",
      title: "",
      label: "",
      parent: "",
      header: true,
      separator: "",
      sheet: "",
      encoding: "",
      lines: false,
    };
    this.columns = [];
    this.sheets = [];
    this.typed = false;
    this.needsSheet = false;
    this.keywords = false; // or a taxonomy: it has no texts
  }

  /** Take in what the server found. Once a column is chosen, the list stays as it was. */
  learn({ columns, sheets, rules, tree, needs_sheet = false, unclear = false }) {
    this.keywords = Boolean(rules || tree) || HOLDS.slice(1).includes(this.chosen.holds);
    if (sheets.length) this.sheets = sheets;
    this.needsSheet ||= needs_sheet;
    if (this.chosen.text || this.#hasLabel()) return;
    this.columns = columns;
    this.typed = !columns.length && unclear;
  }

  /** It changes when the controls must be built again. */
  shape() {
    const { sheet, encoding, lines, text } = this.chosen;
    const listed = this.columns.map(({ name, first }) => name ?? first);
    const sheets = [this.sheets, this.needsSheet, this.sheets.length > 0 && sheet];
    const further = this.typed || [Boolean(text), this.#hasLabel()];
    return JSON.stringify([listed, further, this.keywords, sheets, encoding, lines]);
  }

  #hasLabel = () => !["", NO_LABELS].includes(this.chosen.label);

  query() {
    const { text, title, label, parent, header, ...rest } = this.chosen;
    const name = (place) => {
      const column = this.columns[place - 1];
      return column ? (column.name ?? ((header && column.first) || place)) : place;
    };
    const labels = this.labels && label !== NO_LABELS;
    const both = (upper, lower) => (lower ? [upper, lower].filter(Boolean).map(name) : []);
    const levels = both(parent, label).join(">");
    return { ...rest, labels, text: both(title, text), label: labels && levels };
  }

  controls() {
    const { chosen, columns, keywords } = this;
    const labels = this.labels && !keywords;
    const set =
      (name) =>
      ({ target }) => {
        chosen[name] = target.type === "checkbox" ? target.checked : target.value;
        if (["holds", "sheet", "encoding", "lines"].includes(name))
          chosen.text = chosen.title = chosen.label = chosen.parent = "";
        clearTimeout(this.timer);
        this.timer = setTimeout(this.onchange, target.type === "text" ? TYPING_MILLISECONDS : 0);
      };
    const input = (name, hint = `file.${name}_hint`) =>
      field(
        t(`file.${name}`),
        h("input", { value: chosen[name], placeholder: t(hint), oninput: set(name) }),
      );
    const choice = (name, options, unset = t("file.automatic")) =>
      field(t(`file.${name}`), select([["", unset], ...options], chosen[name], set(name)));
    const tick = (name) => checkbox(t(`file.${name}`), chosen[name], null, set(name)).element;
    const listed = columns.map(({ name, first }, index) => [
      String(index + 1),
      name ?? `${index + 1}: ${first.slice(0, 20)}`,
    ]);
    const column = (name, options) =>
      this.typed ? input(name, "file.sheet_hint") : choice(name, options);
    const tabular = !keywords && (this.typed || listed.length > 0);
    const optional = (name) => listed.length > 2 && choice(name, listed, t("file.no_column"));
    const workbook = this.sheets.length > 0 || this.needsSheet;
    const sheets = this.sheets.map((name) => [name, name]);
    return h(
      "div.fields",
      this.labels &&
        choice(
          "holds",
          HOLDS.map((name) => [name, t(`file.holds.${name}`)]),
        ),
      sheets.length > 1 &&
        choice("sheet", sheets, this.needsSheet ? t("file.choose") : undefined),
      // The sheets of a workbook inside an archive are not listed.
      workbook && !sheets.length && input("sheet"),
      tabular && column("text", listed),
      tabular && Boolean(chosen.text) && optional("title"),
      labels && column("label", [[NO_LABELS, t("file.no_labels")], ...listed]),
      labels && this.#hasLabel() && optional("parent"),
      labels && tabular && input("separator"),
      !workbook &&
        choice(
          "encoding",
          ENCODINGS.map((name) => [name, t(`encoding.${name}`)]),
        ),
      tabular && columns.some(({ name }) => name === null) && tick("header"),
      !workbook && !keywords && tick("lines"),
    );
  }
}
