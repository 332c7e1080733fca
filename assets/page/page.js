"use strict";
// Names come from users and from models, so all text goes in through text nodes, never as markup.

const MOST_LISTED = 300;
const MOST_LABELS = 200;
const FONT = 13; // pixels on the screen, at any zoom
const ROOM_FONT = 16;
const SLACK = 1e-6; // seconds: times are rounded to that

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [plan, slider, search] = ["plan", "slider", "search"].map(byId);
const whole = [0, 0, ...data.floor.size];
let box = whole;
let chosen = null;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "click") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(plan.namespaceURI, tag), attributes, children);
const line = (kind, points) =>
  svg("polyline", { class: kind, points: points.map(([x, y]) => `${x},${y}`).join(" ") });

const now = () => (data.moments[slider.valueAsNumber]?.time ?? Infinity) + SLACK;
const begun = (thing) => thing.periods.filter((period) => period.since <= now());
const day = (moment) => moment.text.slice(0, -9);

const wordsOf = (text) => text.toLowerCase().split(/[\s,()]+/).filter(Boolean);

// How well a typed word fits: a word of the name, a synonym or kind, the place; then their starts.
// An "on" or "in" before a place is no word of it, so that "on" finds what is switched on.
function fit(word, thing, period) {
  const place = period.text.replace(/\b(on|in|from) the /g, "");
  const fields = [`${thing.title} ${thing.id}`, thing.words, place].map(wordsOf);
  const forms = [word, word.replace(/s$/, ""), word.replace(/es$/, "")];
  const whole = fields.findIndex((words) => forms.some((form) => words.includes(form)));
  const start = fields.findIndex((words) => words.some((each) => each.startsWith(word)));
  return whole >= 0 ? 6 - whole : start >= 0 ? 3 - start : 0;
}

// The things that were known at the slider's time. One fits if every word of the search does.
function known() {
  const words = wordsOf(search.value.replace(/\b(?:(?:on|in|from) +)?the\b/gi, ""));
  return data.things.flatMap((thing) => {
    const period = begun(thing).at(-1);
    if (!period) return [];
    const score = Math.min(6, ...words.map((word) => fit(word, thing, period)));
    return [{ thing, period, fits: score > 0, score }];
  });
}

function choose(thing) {
  chosen = chosen === thing ? null : thing;
  draw();
}

function goTo(index) {
  slider.value = index;
  draw();
}

function picture(thing) {
  return thing.picture
    ? html("img", { class: "picture", src: thing.picture, alt: "" })
    : html("span", { class: "picture" });
}

function drawList(things) {
  const found = things.filter(({ fits }) => fits).sort((a, b) => b.score - a.score);
  const more = found.length > MOST_LISTED ? `; the first ${MOST_LISTED} are listed` : "";
  byId("count").textContent = `${found.length} of ${things.length} objects${more}`;
  const rows = found.slice(0, MOST_LISTED).map(({ thing, period }) => {
    const name = html("span", { class: "name" }, thing.title);
    const words = html("span", {}, name, html("span", { class: "where" }, period.text));
    const options = { "data-id": thing.id, "aria-current": thing === chosen, click: () => choose(thing) };
    return html("li", { class: period.missing ? "missing" : "" }, html("button", options, picture(thing), words));
  });
  byId("things").replaceChildren(...rows);
}

function drawDetails() {
  const details = byId("details");
  details.hidden = !chosen;
  if (!chosen) return;
  const current = begun(chosen).at(-1);
  const rows = chosen.periods.map((period, number) => {
    const click = () => goTo(data.moments.findIndex(({ time }) => time >= period.since));
    const parts = [html("time", {}, period.when), html("span", { class: "where" }, period.text)];
    return html("li", {}, html("button", { "data-id": number, "aria-current": period === current, click }, ...parts));
  });
  const heading = html("div", {}, html("h2", {}, chosen.title), html("span", { class: "id" }, chosen.id));
  details.replaceChildren(html("div", {}, picture(chosen), heading), html("ol", { id: "history" }, ...rows));
}

// Gives each label a side of its dot that covers no dot, room name or earlier label, or none.
function labeller(unit, dots) {
  const around = ([x, y], width, height) => [x - width / 2, y - height / 2, x + width / 2, y + height / 2];
  const sized = (text, font) => [text.length * font * 0.58 * unit, font * 1.1 * unit];
  const taken = [
    ...dots.map((at) => around(at, 9 * unit, 9 * unit)),
    ...data.rooms.map(({ name, at }) => around(at, ...sized(name, ROOM_FONT))),
  ];
  const clear = (a) => taken.every((b) => a[0] > b[2] || b[0] > a[2] || a[1] > b[3] || b[1] > a[3]);
  let tries = 0;
  return (text, [x, y], forced) => {
    if (++tries > MOST_LABELS) return null;
    const [width, height] = sized(text, FONT);
    const [aside, above] = [width / 2 + 7 * unit, height / 2 + 6 * unit];
    const spots = [[x + aside, y], [x - aside, y], [x, y - above], [x, y + above]];
    const spot = spots.find((each) => clear(around(each, width, height))) ?? (forced ? spots[0] : null);
    if (spot) taken.push(around(spot, width, height));
    return spot && svg("text", { class: "label", x: spot[0], y: spot[1] }, text);
  };
}

function drawPlan(things) {
  plan.setAttribute("viewBox", box.join(" "));
  const unit = 1 / (plan.getScreenCTM()?.a || 1);
  const rank = ({ thing, fits }) => (thing === chosen ? 0 : !fits ? 3 : thing.furniture ? 2 : 1);
  const inView = ({ period: { at: [x, y] } }) =>
    Math.abs(x - box[0] - box[2] / 2) < plan.clientWidth * unit / 2 &&
    Math.abs(y - box[1] - box[3] / 2) < plan.clientHeight * unit / 2;
  const shown = things.filter(inView).sort((a, b) => rank(a) - rank(b));
  const label = labeller(unit, shown.map(({ period }) => period.at));
  const dots = shown.map(({ thing, period, fits }) => {
    const kinds = { thing: true, furniture: thing.furniture, missing: period.missing, chosen: thing === chosen, dim: !fits };
    const names = Object.keys(kinds).filter((kind) => kinds[kind]).join(" ");
    const dot = svg("circle", { cx: period.at[0], cy: period.at[1], r: 5 * unit });
    const text = (fits || thing === chosen) && label(thing.title, period.at, thing === chosen);
    const hint = svg("title", {}, `${thing.title}: ${period.text}`);
    return svg("g", { class: names, "data-id": thing.id, click: () => choose(thing) }, hint, dot, text || "");
  });
  const path = data.paths.filter((points) => points[0][2] <= now()).at(-1) ?? [];
  const [left, bottom] = [box[0] + 16 * unit, box[1] + box[3] - 16 * unit];
  byId("marks").setAttribute("font-size", FONT * unit);
  byId("marks").replaceChildren(
    line("path", path.filter((point) => point[2] <= now())),
    line("moves", chosen ? begun(chosen).map(({ at }) => at) : []),
    line("ruler", [[left, bottom], [left + data.floor.scale, bottom]]),
    svg("text", { x: left, y: bottom - 12 * unit }, "1 m"),
    ...data.rooms.map(({ name, at: [x, y] }) => svg("text", { class: "room", x, y, "font-size": ROOM_FONT * unit }, name)),
    ...dots.reverse(),
  );
}

// The last moment of the day before the slider's, or of the next day that has a later one.
function dayEnd(step) {
  const ends = data.moments.flatMap((moment, i, all) => (all[i + 1] && day(all[i + 1]) === day(moment) ? [] : [i]));
  const here = slider.valueAsNumber;
  return step < 0 ? ends.filter((i) => i < here).at(-1) : ends.find((i) => i > here);
}

function draw() {
  const things = known();
  const text = data.moments[slider.valueAsNumber]?.text ?? "";
  const focused = document.activeElement;
  const list = focused.closest("ul, ol")?.id;
  byId("clock").textContent = `${text} ${data.timezone}`;
  slider.setAttribute("aria-valuetext", text);
  byId("earlier").disabled = dayEnd(-1) === undefined;
  byId("later").disabled = dayEnd(1) === undefined;
  drawList(things);
  drawDetails();
  drawPlan(things);
  if (list) [...byId(list).querySelectorAll("button")].find((b) => b.dataset.id === focused.dataset.id)?.focus();
}

function show(next) {
  box = next;
  drawPlan(known());
}

plan.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(plan.getScreenCTM().inverse());
  const width = Math.min(Math.max(box[2] * Math.exp(event.deltaY / 500), data.floor.scale), 2 * whole[2]);
  const factor = width / box[2];
  show([x + (box[0] - x) * factor, y + (box[1] - y) * factor, width, box[3] * factor]);
}, { passive: false });
plan.addEventListener("pointermove", (event) => {
  if (!event.buttons || !(event.movementX || event.movementY)) return;
  const unit = 1 / plan.getScreenCTM().a;
  box = [box[0] - event.movementX * unit, box[1] - event.movementY * unit, box[2], box[3]];
  plan.setAttribute("viewBox", box.join(" ")); // the marks stay, so that a shaky click still lands
});
plan.addEventListener("click", () => show(box));
plan.addEventListener("dblclick", () => show(whole));
addEventListener("resize", () => show(box));
slider.addEventListener("input", draw);
search.addEventListener("input", draw);
byId("earlier").addEventListener("click", () => goTo(dayEnd(-1)));
byId("later").addEventListener("click", () => goTo(dayEnd(1)));

document.title = `${data.title} - robomem`;
byId("title").textContent = data.title;
fill(byId("floor"), { href: data.floor.url, width: whole[2], height: whole[3] }, []);
slider.max = Math.max(data.moments.length - 1, 0);
goTo(data.start);
