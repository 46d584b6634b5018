// A text area over a mirror of its lines, which carries line numbers, counts and the fault.

import { fill, h } from "../dom.js";
import { number, t } from "../wording.js";

export function ruleEditor({ oninput, onmove }) {
  const mirror = h("div.mirror", { "aria-hidden": true });
  const area = h("textarea", {
    "spellcheck": "false",
    "autocapitalize": "off",
    "placeholder": t("syntax.hint"),
    "aria-label": t("view.rules"),
  });
  let counts = new Map(); // by a line's text, so that they survive edits to other lines
  let fault = null;

  const line = () => area.value.slice(0, area.selectionStart).split("\n").length;

  function draw() {
    const current = line();
    const row = (text, index) => {
      const faulty = fault?.line === index + 1 && fault.text === text;
      const count = counts.get(text);
      const attributes = {
        "data-line": index + 1,
        "data-current": index + 1 === current,
        "data-faulty": faulty,
      };
      return h(
        "div",
        attributes,
        faulty ? underlined(text, fault.column) : text || " ",
        count !== undefined && h(`span.count${count ? "" : ".zero"}`, number(count)),
      );
    };
    fill(mirror, area.value.split("\n").map(row));
  }

  function moved() {
    draw();
    onmove();
  }
  area.addEventListener("input", () => {
    draw();
    oninput();
  });
  for (const name of ["keyup", "click"]) area.addEventListener(name, moved);

  return {
    element: h("div.editor", mirror, area),
    area,
    line,
    /** The caret keeps its distance from the end of its line. */
    set(text) {
      const [row, rest] = [line(), area.value.slice(area.selectionStart).split("\n")[0]];
      const upTo = text.split("\n").slice(0, row).join("\n");
      area.value = text;
      area.selectionStart = area.selectionEnd = Math.max(upTo.length - rest.length, 0);
      draw();
    },
    /** Put the caret at a place, whose column counts code points from 1. */
    jump(row, column = 1) {
      const lines = area.value.split("\n");
      const before = [
        ...lines.slice(0, row - 1),
        Array.from(lines[row - 1] ?? "")
          .slice(0, column - 1)
          .join(""),
      ];
      area.selectionStart = area.selectionEnd = before.join("\n").length;
      moved();
    },
    /** Show what the server found in `text`. */
    annotate(text, preview) {
      const lines = text.split("\n");
      fault = preview.fault && { ...preview.fault, text: lines[preview.fault.line - 1] };
      if (!fault)
        counts = new Map(
          preview.rules.map((rule) => [
            lines[rule.line - 1],
            rule.pool_matches + rule.example_matches,
          ]),
        );
      draw();
    },
  };
}

function underlined(text, column) {
  const characters = Array.from(text);
  const start = Math.max(Math.min(column - 1, characters.length - 1), 0);
  return [characters.slice(0, start).join(""), h("u", characters.slice(start).join(""))];
}
