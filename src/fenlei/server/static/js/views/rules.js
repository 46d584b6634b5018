// Rules: the editor, the rule at the caret, and suggested keywords.

import { get, post, put } from "../api.js";
import { afterTyping, button, composed, fill, h, heading } from "../dom.js";
import { attempt, busy, empty, failed, livePanel, note, panel, toast } from "../feedback.js";
import { basis, change, everyChange, follow, on, project, renamed, train } from "../project.js";
import { number, percent, say, t } from "../wording.js";
import { ruleEditor } from "./rule-editor.js";
import { matchList, moveList, reach } from "./rule-matches.js";

const TRYING_MILLISECONDS = 500;
const SYNTAX = ["hint", "and", "forced", "not", "quoted"];

// Unsaved work outlives a visit to another view. `base` is the stored text that it started from.
let draft = null;

addEventListener("beforeunload", (event) => draft && event.preventDefault());

let renaming = Promise.resolve();
let showDraft = () => {};

on("change", undefined, () => {
  const names = Object.fromEntries(renamed);
  if (draft && renamed.size) renaming = renaming.then(() => renameDraft(names)).catch(() => {});
});

async function renameDraft(names) {
  const sent = draft;
  const now = sent && (await post("private/rules/renamed", { ...sent, names }));
  await composed();
  if (sent !== draft) return renameDraft(names);
  draft = now;
  showDraft();
}

const stored = async () => (await get("v1/rules")).text.replace(/\r\n?/g, "\n");

export default function rules(signal) {
  return panel(stored, (text) => workspace(text, signal)).element;
}

function workspace(saved, signal) {
  const editor = ruleEditor({ oninput: edited, onmove: drawDetail });
  const [notes, controls, detail] = [
    h("div.stack.notes"),
    h("div.row.saving"),
    h("div.card.stack.detail", busy()),
  ];
  let preview, detailed;
  const check = asking(false);
  const [checkSoon, trySoon] = [afterTyping(check), afterTyping(asking(true), TRYING_MILLISECONDS)];
  const question = () => ({ text: editor.area.value, base: draft?.base ?? null });
  const asked = () => JSON.stringify([question(), everyChange()]);

  function edited() {
    const text = editor.area.value;
    draft = text === saved ? null : { text, base: draft?.base ?? saved };
    drawControls();
    checkSoon();
  }

  /** The matches come first, and the `effects` after a training. One request of each at a time. */
  function asking(effects) {
    let busy = false;
    return async function ask() {
      if (busy || signal.aborted) return;
      busy = true;
      const [body, about] = [question(), asked()];
      try {
        const found = await post("private/rules/preview", { ...body, effects });
        if (body.text === editor.area.value || !effects) {
          // After a colleague's answer, the figures stay until the new ones have come.
          if (effects || !preview?.tried || preview.text !== body.text)
            preview = { ...found, text: body.text, tried: effects };
          editor.annotate(body.text, preview);
          drawControls();
          drawDetail();
        }
        if (!effects && !found.fault) trySoon();
      } catch (error) {
        detailed = undefined;
        fill(detail, failed(error, ask));
      }
      busy = false;
      if (about !== asked()) (effects ? trySoon : check)();
    };
  }

  async function save() {
    await renaming;
    if (!draft) return null;
    const { text } = draft;
    await change("v1/rules", draft, put);
    saved = await stored();
    // What was typed meanwhile is an edit of the text that was sent.
    if (editor.area.value === text) editor.set(saved);
    else draft = { base: text };
    edited();
    toast(t("rules.saved"));
    return project.overview.categories.length ? train() : null;
  }

  /** Take up rules that were changed elsewhere, unless that would lose a draft. */
  async function catchUp() {
    await renaming;
    const text = await stored();
    await composed();
    if (text !== saved && !draft) editor.set(text);
    saved = text;
    edited();
  }

  function discard() {
    editor.set(saved);
    edited();
  }

  const saver = button(".primary", [t("rules.save"), h("kbd", "Ctrl S")], () =>
    attempt(saver, save),
  );
  const discarder = button(".quiet", t("rules.discard"), discard);

  function drawControls() {
    const fault = preview?.fault;
    saver.disabled = !draft || Boolean(fault);
    discarder.hidden = !draft;
    const showFault = () => {
      editor.area.focus();
      editor.jump(fault.line, fault.column);
    };
    fill(
      notes,
      fault &&
        note(
          "error",
          button(".link", t("rules.place", fault), showFault),
          " ",
          say(fault.error),
        ),
      preview?.warnings.map((warning) => note("warning", say(warning))),
      draft && draft.base !== saved && note("warning", t("rules.conflict")),
    );
  }

  function drawDetail() {
    if (!preview) return;
    const rule =
      preview.rules.find(({ line }) => line === editor.line()) ??
      (preview.fault ? "fault" : preview.rules.length ? "pick" : "none");
    if (rule === detailed) return;
    detailed = rule;
    if (typeof rule === "string")
      return void fill(detail, empty(t(`rules.${rule}`), t(`rules.${rule}_hint`)));
    fill(
      detail,
      h("code.rule", rule.rule),
      reach(rule, preview.tried),
      project.overview.examples > 0 && h("small.hint", t("rules.by_the_model")),
      rule.samples.length > 0 && h("h3", t("rules.matches")),
      matchList(rule),
      moveList(t("rules.broken"), rule.breaks),
      moveList(t("rules.fixed"), rule.fixes),
    );
  }

  function append(rule) {
    const text = editor.area.value;
    editor.set(`${text}${text && !text.endsWith("\n") ? "\n" : ""}${rule}`);
    edited();
  }

  const onkeydown = (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "s") return;
    event.preventDefault();
    attempt(saver, save);
  };
  document.addEventListener("keydown", onkeydown, { signal });
  follow(signal, everyChange, () => saver.ariaBusy || attempt(null, catchUp));
  showDraft = () => draft && editor.set(draft.text);
  editor.set(draft?.text ?? saved);
  editor.jump(
    Math.max(
      editor.area.value.split("\n").findIndex((line) => /^\s*[^#\s]/.test(line)),
      0,
    ) + 1,
  );
  fill(controls, discarder, saver);
  drawControls();
  check();
  return h(
    "div.columns",
    h(
      "div.stack",
      heading(t("view.rules"), t("rules.intro")),
      editor.element,
    ),
    h("div.stack.inspector", controls, notes, detail),
    h("div.stack", syntax(!saved), suggestions(append, signal)),
  );
}

const syntax = (open) =>
  h(
    "details.card",
    { open },
    h("summary", t("syntax.title")),
    h(
      "dl.syntax",
      SYNTAX.map((name) => [
        h("dt", h("code", t(`syntax.${name}`))),
        h("dd", t(`syntax.${name}_means`)),
      ]),
    ),
  );

function suggestions(append, signal) {
  const chip = ({ keyword, matches, precision, rule }) => {
    const take = (event) => {
      event.currentTarget.disabled = true;
      append(rule);
    };
    return button(".chip", [keyword, matches > 0 && h("small", number(matches))], take, {
      title:
        precision == null
          ? t("suggest.related")
          : t("suggest.about", { n: matches, p: percent(precision) }),
    });
  };
  const render = (found) =>
    found.length
      ? h(
          "dl.suggestions",
          found.map(({ category, keywords }) => [
            h("dt", category),
            h("dd.chips", keywords.map(chip)),
          ]),
        )
      : empty(t("suggest.none"), t("suggest.none_hint"));
  const ready = () => project.overview.has_model || project.overview.examples > 0;
  const load = async () => (ready() ? get("private/rules/suggestions") : []);
  const found = livePanel(signal, load, render, { by: basis, message: t("suggest.busy") });
  return h("section.card.stack", heading(t("suggest.title"), t("suggest.hint")), found);
}
