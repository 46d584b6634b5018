// What the server holds, kept fresh by polling, so that changes made elsewhere show up.

import { get, post } from "./api.js";
import { composed } from "./dom.js";

const IDLE_MILLISECONDS = 2000;
const TRAINING_MILLISECONDS = 400;

export const project = { overview: null, training: { state: "idle", number: 0 }, trouble: null };

/** At a "change": today's name for each category that has just been renamed or merged. */
export const renamed = new Map();
export const present = (name) => renamed.get(name) ?? name;

const events = new EventTarget();
let revision;
let timer;
let polling = Promise.resolve();

/**
 * The events are "change" for the overview, "training", "trained", "trouble", "recovered" when the
 * trouble is over, and "reached" at each poll that is answered.
 */
export const on = (name, signal, listener) =>
  events.addEventListener(name, () => listener(), { signal });

export const categories = () => project.overview.categories.map((category) => category.name);

/** A category keeps its id when it is renamed, and merged ones share a name. */
export const nameOf = (id) => new Map(project.overview.names).get(id) ?? id.replace(/^\d+:/, "");

/** What a view rests on: every change or, for slow work, those that are more than answers. */
export const everyChange = () => project.overview.changes;
export const basis = () => project.overview.basis;

/** Call `listener` when `by()` has changed. */
export function follow(signal, by, listener) {
  let known = JSON.stringify(by());
  on("change", signal, () => known !== (known = JSON.stringify(by())) && listener());
}

function take(overview) {
  const before = project.overview?.categories ?? [];
  project.overview = overview;
  renamed.clear();
  const now = new Set(categories());
  for (const { id, name } of before)
    if (id && !now.has(name) && now.has(nameOf(id))) renamed.set(name, nameOf(id));
}

export function refresh() {
  polling = polling.then(poll);
  return polling;
}

/** Send a change, and wait until the overview shows it. */
export async function change(path, body, send = post) {
  const result = await send(path, body);
  await refresh();
  return result;
}

/** `project.chosen` holds the settings on screen, so that any way to start training takes them. */
export const train = async (settings = project.chosen?.()) => change("private/train", settings);

async function poll() {
  clearTimeout(timer);
  const happened = [];
  try {
    const opening = !project.overview;
    const pulse = await get("private/pulse");
    if (pulse.revision !== revision) {
      const overview = await get("private/overview");
      await composed();
      take(overview);
      revision = pulse.revision;
      happened.push("change");
    }
    const [before, now] = [project.training, pulse.training];
    if (JSON.stringify(before) !== JSON.stringify(now)) happened.push("training");
    if (!opening && happened.includes("training") && now.state === "done") happened.push("trained");
    if (project.trouble) happened.push("trouble", "recovered");
    happened.push("reached");
    Object.assign(project, { training: now, trouble: null });
  } catch (error) {
    if (error.message !== project.trouble?.message) happened.push("trouble");
    project.trouble = error;
  }
  for (const name of happened) events.dispatchEvent(new Event(name));
  const running = project.training.state === "running";
  timer = setTimeout(refresh, running ? TRAINING_MILLISECONDS : IDLE_MILLISECONDS);
}
