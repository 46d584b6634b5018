// What an import stores: before it does, and after.

import { h } from "./dom.js";
import { note } from "./feedback.js";
import { named, t } from "./wording.js";

const KINDS = ["examples", "machine_labels", "pool"];

/** A sentence for each kind of row that it has. */
export function storedLines(stored) {
  const line = (kind) => {
    const counts = Object.entries(stored[kind]).filter(([name, n]) => n || name === "new");
    const parts = counts.map(([name, n]) => t(`reports.stored.${name}`, { n }));
    return t(`reports.stored.${kind}`, { counts: parts });
  };
  const present = KINDS.filter((kind) => Object.values(stored[kind]).some(Boolean));
  const changes = KINDS.some((kind) => stored[kind].new + stored[kind].changed);
  return [
    ...present.map(line),
    ...(stored.unedited ? [t("stored.unedited", { n: stored.unedited })] : []),
    ...(changes ? [] : [t("stored.nothing")]),
  ];
}

export function storedPreview(stored) {
  const row = ({ document, before, by }) =>
    h(
      "tr",
      h("td.excerpt", document.text),
      h("td", by ?? t("author.unknown")),
      h("td", `${named(before)} → ${named(document.labels)}`),
    );
  const head = ["stored.replaced", "author.by", "category"].map((key) => h("th", t(key)));
  return [
    h("p.stored", h("strong", storedLines(stored).join(" "))),
    stored.replaced.length > 0 &&
      h("table.list.replaced", h("thead", h("tr", head)), h("tbody", stored.replaced.map(row))),
  ];
}

/** The tree as the import would leave it. */
export function treePreview({ rows, count, new: added, kept, gone }) {
  const row = ({ name, depth, state }) =>
    h("li", { vars: { depth } }, name, state && h(`span.tag.${state}`, t(`tree.state.${state}`)));
  return [
    h("p.stored", h("strong", t("tree.preview", { n: count, added }))),
    h("ul.tree.scroll", rows.map(row)),
    count > rows.length && h("p.hint", t("and_more", { n: count - rows.length })),
    kept > 0 && h("p.hint", t("tree.kept", { n: kept })),
    gone.length > 0 && note("warning", t("tree.gone", { names: gone })),
  ];
}
