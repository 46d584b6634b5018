import { button, h, svg } from "../dom.js";
import { dialog, empty } from "../feedback.js";
import { addressOf } from "../links.js";
import { number, percent, t } from "../wording.js";
import { share } from "./target.js";

const MOST_CATEGORIES = 24;
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [520, 360, 46, 18, 28, 44];
const [DAYS_HEIGHT, DAY_MARGIN, DATE_WIDTH] = [280, 20, 48];
const DAY_MILLISECONDS = 86_400_000;
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

const text = (spec, left, top, anchor, words) =>
  svg(`text${spec}`, { "x": left, "y": top, "text-anchor": anchor }, words);

/** Rows are true categories, and columns those given. Null stands for none. */
export function confusionMatrix(cells) {
  const errors = new Map();
  for (const { truth, given, count } of cells) {
    for (const name of [truth, given])
      errors.set(name, (errors.get(name) ?? 0) + (truth === given ? 0 : count));
  }
  const worst = [...errors.keys()]
    .sort((one, other) => errors.get(other) - errors.get(one))
    .slice(0, MOST_CATEGORIES);
  const names = [
    ...worst.filter((name) => name !== null).sort(),
    ...worst.filter((name) => name === null),
  ];
  const label = (name) => name ?? t("reports.status.none");

  function row(truth) {
    const own = cells.filter((cell) => cell.truth === truth);
    const total = own.reduce((sum, { count }) => sum + count, 0);
    const square = (given) => {
      const cell = own.find((each) => each.given === given);
      if (!cell) return h("td");
      const title = t("matrix.cell", { truth: label(truth), given: label(given), n: cell.count });
      const attributes = {
        title,
        "aria-label": title,
        "vars": { strength: Math.sqrt(cell.count / total) },
      };
      return h(
        "td",
        button(
          truth === given ? ".right" : ".wrong",
          number(cell.count),
          () => showDocuments(title, cell),
          attributes,
        ),
      );
    };
    return h("tr", h("th", { scope: "row", title: label(truth) }, label(truth)), names.map(square));
  }

  const head = h(
    "tr",
    h("th.hint", t("matrix.corner")),
    names.map((name) => h("th", { title: label(name) }, label(name))),
  );
  return [
    h("div.scroll", h("table.confusions", h("thead", head), h("tbody", names.map(row)))),
    errors.size > names.length && h("p.hint", t("matrix.some", { n: names.length })),
  ];
}

function showDocuments(title, { count, documents, truth }) {
  const more = t("and_more", { n: count - documents.length });
  dialog(
    title,
    h(
      "ul.documents",
      documents.map(({ text }) => h("li", h("span", text))),
    ),
    h(
      "div.row",
      count > documents.length && h("span.hint", more),
      h("span.spacer"),
      h("a", { href: addressOf({ among: "measured", label: truth ?? "" }) }, t("matrix.row")),
    ),
  );
}

export function coverageChart(curve, target) {
  if (!curve.length) return empty(t("coverage.none"));
  const lowest = curve.reduce((least, { precision }) => Math.min(least, precision), target ?? 1);
  const floor = Math.max(Math.ceil((1 - lowest + 0.02) / 0.2) * -0.2 + 1, 0);
  const x = (coverage) => LEFT + coverage * (WIDTH - LEFT - RIGHT);
  const y = (precision) => TOP + ((1 - precision) / (1 - floor)) * (HEIGHT - TOP - BOTTOM);
  const across = (spec, precision) =>
    svg(`line.${spec}`, { x1: x(0), x2: x(1), y1: y(precision), y2: y(precision) });

  const [dot, reading] = [svg("circle", { r: 5 }), h("p.hint.reading")];
  function point({ cut, coverage, precision }) {
    dot.setAttribute("cx", x(coverage));
    dot.setAttribute("cy", y(precision));
    reading.textContent = t("coverage.point", {
      cut: percent(cut),
      coverage: percent(coverage),
      precision: percent(precision, 1),
    });
  }
  function onpointermove(event) {
    const box = event.currentTarget.getBoundingClientRect();
    const left = ((event.clientX - box.left) / box.width) * WIDTH;
    point(curve.find(({ coverage }) => x(coverage) >= left) ?? curve.at(-1));
  }
  point((target && curve.findLast(({ precision }) => precision >= target)) || curve.at(-1));

  const chart = svg(
    "svg.chart",
    {
      "viewBox": `0 0 ${WIDTH} ${HEIGHT}`,
      "role": "img",
      "aria-label": t("coverage.title"),
      onpointermove,
    },
    QUARTERS
      .map((part) => floor + part * (1 - floor))
      .map((level) => [
        across("grid", level),
        text("", LEFT - 8, y(level) + 4, "end", percent(level)),
      ]),
    QUARTERS.map((part) => text("", x(part), HEIGHT - BOTTOM + 18, "middle", percent(part))),
    text("", x(0.5), HEIGHT - 4, "middle", t("coverage.x")),
    text("", 0, 12, "start", t("scores.precision")),
    target && [
      across("goal", target),
      text(
        ".goal",
        x(0) + 6,
        y(target) + 16,
        "start",
        t("coverage.target", { target: share(target) }),
      ),
    ],
    svg("polyline", {
      points: curve.map(({ coverage, precision }) => `${x(coverage)},${y(precision)}`).join(" "),
    }),
    dot,
  );
  return [chart, reading];
}

/** The score by the number of answers, with its interval. The last point lies ahead. */
export function learningChart(curve) {
  const [now, ahead] = curve.slice(-2);
  const floor = Math.floor(Math.min(...curve.map(({ low }) => low), 0.8) / 0.2) * 0.2;
  const x = ({ answers }) => LEFT + (answers / ahead.answers) * (WIDTH - LEFT - RIGHT);
  const y = (share) => TOP / 2 + ((1 - share) / (1 - floor)) * (DAYS_HEIGHT - TOP / 2 - BOTTOM);
  const points = (part, name) => part.map((point) => `${x(point)},${y(point[name])}`).join(" ");
  const level = (share) => [
    svg("line.grid", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(share), y2: y(share) }),
    text("", LEFT - 8, y(share) + 4, "end", percent(share)),
  ];
  const mark = (point) => [
    svg(
      "circle",
      { cx: x(point), cy: y(point.micro_f1), r: point === now ? 6 : 4 },
      svg("title", `${percent(point.micro_f1)}  ${t("quality.interval", point)}`),
    ),
    // Where the next 100 are few beside the rest, two numbers would overlap.
    (point !== ahead || x(ahead) - x(now) > DATE_WIDTH) &&
      text("", x(point), DAYS_HEIGHT - BOTTOM + 18, "middle", number(point.answers)),
  ];
  return svg(
    "svg.chart",
    { "viewBox": `0 0 ${WIDTH} ${DAYS_HEIGHT}`, "role": "img", "aria-label": t("outlook.title") },
    QUARTERS.map((part) => level(floor + part * (1 - floor))),
    svg("polygon.band", { points: `${points(curve, "high")} ${points(curve.toReversed(), "low")}` }),
    svg("polyline", { points: points(curve.slice(0, -1), "micro_f1") }),
    svg("polyline.ahead", { points: points([now, ahead], "micro_f1") }),
    curve.map(mark),
    text("", (LEFT + WIDTH - RIGHT) / 2, DAYS_HEIGHT - 4, "middle", t("outlook.x")),
  );
}

/** A line for each name with its values, which are shares. Days with drift are shaded. */
export function daysChart(days, lines) {
  const times = days.map(({ date }) => Date.parse(date));
  const span = times.at(-1) - times[0];
  const top = Math.max(Math.ceil(Math.max(...lines.flatMap(([, values]) => values)) / 0.2), 1) * 0.2;
  const [left, width] = [LEFT + DAY_MARGIN, WIDTH - LEFT - RIGHT - 2 * DAY_MARGIN];
  const x = (place) => left + (span ? (times[place] - times[0]) / span : 0.5) * width;
  const y = (value) => TOP / 2 + (1 - value / top) * (DAYS_HEIGHT - TOP / 2 - BOTTOM / 2);
  const level = (part) => [
    svg("line.grid", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(part * top), y2: y(part * top) }),
    text("", LEFT - 8, y(part * top) + 4, "end", percent(part * top)),
  ];
  const band = Math.min(DAY_MARGIN, (width * DAY_MILLISECONDS) / span);
  let free = 0; // where the next date may stand
  const day = ({ date, changed }, place) => [
    changed &&
      svg("rect.drifted", { x: x(place) - band / 2, y: y(top), width: band, height: y(0) - y(top) }),
    x(place) >= free &&
      (free = x(place) + DATE_WIDTH) &&
      text("", x(place), DAYS_HEIGHT - 4, "middle", date.slice(5)),
  ];
  const line = ([name, values], number) =>
    svg(
      `g.series-${number}`,
      svg("polyline", { points: values.map((value, place) => `${x(place)},${y(value)}`).join(" ") }),
      values.map((value, place) =>
        svg(
          "circle",
          { cx: x(place), cy: y(value), r: Math.min(4, band / 2 + 1) },
          svg("title", `${days[place].date}  ${name}  ${percent(value)}`),
        ),
      ),
    );
  const about = { "viewBox": `0 0 ${WIDTH} ${DAYS_HEIGHT}`, "aria-label": t("drift.plot") };
  return h(
    "div.stack.days",
    svg("svg.chart", { ...about, role: "img" }, days.map(day), QUARTERS.map(level), lines.map(line)),
    h(
      "div.legend",
      lines.map(([name], number) => h(`span.series-${number}`, name)),
      days.some(({ changed }) => changed) && h("span.drifted", t("drift.title")),
    ),
  );
}
