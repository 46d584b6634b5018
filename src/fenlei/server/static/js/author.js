// The name that this browser's labels are stored under. It is asked for once.

import { CLIENT, authorName, post, setAuthorName } from "./api.js";
import { button, fill, form, h } from "./dom.js";
import { attempt, note } from "./feedback.js";
import { project } from "./project.js";
import { t } from "./wording.js";

let asking = !localStorage.getItem("named");

/** Gives the bar's button and the question. Work can go on before that is answered. */
export function authorControls() {
  // On a shared server, the server's login name would be wrong for all but one.
  if (!authorName()) setAuthorName(project.overview.login || `guest-${CLIENT.slice(0, 4)}`);
  const question = h("div");
  const ask = () => {
    asking = true;
    draw();
    question.querySelector("input").select();
  };
  const control = button(".quiet.author", "", ask, { title: t("author.change") });

  function draw() {
    fill(control, authorName());
    const input = h("input", {
      "value": authorName(),
      "required": true,
      "maxlength": 100,
      "pattern": ".*\\S.*",
      "aria-label": t("author.name"),
    });
    const save = async () => {
      const name = input.value.trim().toWellFormed();
      await post("private/handover", { client: CLIENT, name });
      setAuthorName(name);
      localStorage.setItem("named", "yes");
      asking = false;
      draw();
    };
    const parts = [h("span", t("author.ask")), input, h("button", t("author.save"))];
    fill(question, asking && note("plain", form(".row.naming", (by) => attempt(by, save), parts)));
  }
  draw();
  return { control, question };
}

/** Let others have the documents that this page holds. */
function release() {
  if (project.overview?.read_only === false)
    post("v1/review/release", { client: CLIENT }, { keepalive: true }).catch(() => {});
}

addEventListener("pagehide", release);
