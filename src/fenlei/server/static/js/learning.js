// What the last training used, what that was worth, and the categories that it starves.

import { fill, h } from "./dom.js";
import { closer, note } from "./feedback.js";
import { on, project } from "./project.js";
import { named, percent, t } from "./wording.js";

const STARVED_SHOWN = 10;
const MEASURED_BY_F1 = ["pool", "vectors", "machine", "columns"];

/** It comes from the project, so it outlasts a reload and shows trainings made elsewhere. */
export function learningReport(signal) {
  const element = h("div.learning.stack");
  function draw() {
    const { learning } = project.overview;
    const tip = learning.wants_vectors && note("plain", h("p", t("vectors.tip")));
    return fill(element, starvedNote(learning.starved), tip, sourcesNote(learning));
  }
  on("change", signal, draw);
  return draw();
}

/** For the views without the report, after a training. Once closed it stays closed. */
export function starvedNews(signal) {
  const element = h("div.starved-news");
  function draw() {
    const starved = project.training.number ? project.overview.learning.starved : [];
    const news = JSON.stringify(starved);
    const box = news !== sessionStorage.getItem("starved") && starvedNote(starved);
    const close = () => {
      sessionStorage.setItem("starved", news);
      draw();
    };
    if (box) box.append(closer(close));
    return fill(element, box);
  }
  on("change", signal, draw);
  on("trained", signal, draw);
  return draw();
}

function starvedNote(starved) {
  const [names, n] = [named(starved.slice(0, STARVED_SHOWN)), starved.length - STARVED_SHOWN];
  const title = n > 0 ? t("starved.many", { names, n }) : t("starved.title", { names });
  return starved.length > 0 && note("warning", h("strong", title), h("p", t("starved.hint")));
}

function sourcesNote({ held_out: n, sources }) {
  if (!sources.length) return null;
  if (!n) {
    const names = named(sources.map(nameOf));
    return note("plain", h("strong", t("learning.used", { names })), h("p", t("learning.few")));
  }
  const lines = sources.map((source) => h("p", sentence(source)));
  return note("plain", h("strong", t("learning.checked", { n })), lines);
}

const nameOf = ({ kind }) => t(`learning.${kind}`);

function sentence(source) {
  const { kind, verdict } = source;
  const [weight, before, after] = [source.weight, source.before, source.after].map((share) =>
    percent(share),
  );
  const figures = t(MEASURED_BY_F1.includes(kind) ? "learning.f1" : "learning.guess", { before, after });
  const key = verdict === "left_out" ? `learning.left_out.${kind}` : `learning.as.${verdict}`;
  return t(key, { name: nameOf(source), weight, figures });
}
