// The frame: the bar, the banners, and which view is shown.

import { hasToken, setToken } from "./api.js";
import { authorControls } from "./author.js";
import { button, field, fill, form, h, onKeys } from "./dom.js";
import { busy, dialog, failed, note, rewordToasts } from "./feedback.js";
import { learningNews } from "./learning.js";
import { on, project, refresh } from "./project.js";
import { startTraining, trainingControl, trainingNews } from "./training.js";
import ask from "./views/ask.js";
import documents from "./views/documents.js";
import quality from "./views/quality.js";
import report from "./views/report.js";
import review from "./views/review.js";
import rules from "./views/rules.js";
import start from "./views/start.js";
import use from "./views/use.js";
import { language, switchLanguage, t } from "./wording.js";

const VIEWS = { start, ask, review, documents, rules, quality, use, report };
const KEYS = {
  review: [
    ["Enter", "keys.accept"],
    ["1 … 9, 0", "keys.category"],
    ["C", "keys.find"],
    ["N", "keys.none"],
    ["S", "review.skip"],
    ["U", "keys.undo"],
    ["J  K", "keys.scroll"],
  ],
  documents: [
    ["/", "keys.search"],
    ["J  K", "keys.move"],
    ["X", "keys.tick"],
    ["Shift J  K", "keys.tick_on"],
    ["A", "documents.tick_seen"],
    ["1 … 0, C, N", "keys.label"],
    ["Enter  S", "keys.seek"],
    ["O", "documents.open"],
    ["U", "keys.undo"],
  ],
  everywhere: [
    ["T", "start.train"],
    ["[  ]", "keys.views"],
    ["Ctrl S", "keys.save"],
    ["?", "keys.help"],
  ],
};

const [bar, banners, view] = ["bar", "banners", "view"].map((id) => document.getElementById(id));
let shown = new AbortController();

const viewNames = ({ read_only, language_model } = project.overview) =>
  read_only ? ["use"] : Object.keys(VIEWS).filter((name) => name !== "ask" || language_model);

function show() {
  shown.abort();
  for (const each of document.querySelectorAll("dialog")) each.close();
  shown = new AbortController();
  const { signal } = shown;
  document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
  if (!project.overview) {
    on("change", signal, show);
    on("trouble", signal, show);
    fill(bar, brand(), h("span.spacer"), languageSwitch());
    fill(view, gate());
    return;
  }
  const names = viewNames();
  const name = names.find((each) => `#${each}` === location.hash.split("?")[0]) ?? names[0];
  document.title = `${t(`view.${name}`)} · ${project.overview.name}`;
  const link = (each) =>
    h("a", { "href": `#${each}`, "aria-current": each === name && "page" }, t(`view.${each}`));
  const author = !project.overview.read_only && authorControls();
  fill(
    bar,
    brand(),
    h("nav", names.map(link)),
    h("span.spacer"),
    project.overview.read_only ? h("span.tag", t("read_only")) : trainingControl(signal),
    author.control,
    h("a.button.quiet.roomy", { href: "docs", target: "_blank" }, "API"),
    button(".quiet.roomy", "?", showKeys, { "aria-label": t("keys.title"), "title": t("keys.title") }),
    languageSwitch(),
  );
  const trouble = h("div");
  // A changed token is asked for above the view, so that the work in it stays.
  const troubleNote = ({ status, message }) => (status === 401 ? gate() : note("error", message));
  const showTrouble = () => fill(trouble, project.trouble && troubleNote(project.trouble));
  on("trouble", signal, showTrouble);
  fill(banners, showTrouble(), author.question, trainingNews(signal), !project.overview.read_only && learningNews(signal));
  view.className = name === "documents" ? "search" : name;
  fill(view, VIEWS[name](signal));
  onKeys(signal, (key) => {
    if (key === "[" || key === "]") {
      location.hash = names.at((names.indexOf(name) + (key === "]" ? 1 : -1)) % names.length);
    } else if (key === "t" && !project.overview.read_only) startTraining();
    else if (key === "?") showKeys();
    else return false;
    return true;
  });
}

const brand = () =>
  h(
    "span.brand",
    h("img", { src: "static/icon.svg", alt: "" }),
    h("span", project.overview?.name ?? "fenlei"),
  );

function languageSwitch() {
  return button(".quiet", t("other_language"), () => {
    switchLanguage();
    rewordToasts();
    show();
  });
}

function gate() {
  if (!project.trouble) return busy();
  if (project.trouble.status !== 401) return failed(project.trouble, refresh);
  const input = h("input", {
    type: "password",
    required: true,
    autofocus: true,
    pattern: "\\s*[!-~]+\\s*",
  });
  const submit = async () => {
    setToken(input.value.trim());
    await refresh();
    if (!project.overview) show();
  };
  return form(
    ".card.gate",
    submit,
    h("h2", t("token.title")),
    hasToken() ? note("error", t("token.wrong")) : h("p.hint", t("token.hint")),
    field(t("token.label"), input),
    h("button.primary", t("token.enter")),
  );
}

function showKeys() {
  const row = ([key, meaning]) => [h("dt", h("kbd", key)), h("dd", t(meaning))];
  const part = ([name, keys]) => [
    h("h3", t(name in VIEWS ? `view.${name}` : "keys.everywhere")),
    h("dl.keys", keys.map(row)),
  ];
  dialog(t("keys.title"), Object.entries(KEYS).map(part));
}

addEventListener("hashchange", () => {
  document.activeElement?.blur();
  show();
  scrollTo(0, 0);
});
// A double click's second half would land on whatever the first has put under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target.closest("button") || event.target.matches("dialog")))
      return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
// A file dropped beside a drop zone would replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(
    name,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}
show();
refresh();
