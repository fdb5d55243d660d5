// The front page's forms. Whatever a model or a user wrote enters the page as text, never as markup.

let token = "";

function call(path, options = {}) {
  const headers = {...options.headers, ...(token && {Authorization: "Bearer " + token})};
  return fetch(path, {...options, headers});
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const failure = text => element("p", "answer poor", text);

// Reading the forms

const lines = text => text.split("\n").filter(line => line.trim());

function readCSV(text) {
  const cell = text.includes("\t") ? /(?<=^|\t)(?:"(?:[^"]|"")*"|[^\t]*)/g : /(?<=^|,)(?:"(?:[^"]|"")*"|[^,]*)/g;
  const unquote = value => value.trim().replace(/^"(.*)"$/, (_, inner) => inner.replaceAll('""', '"'));
  const [names, ...rows] = lines(text).map(line => line.match(cell).map(unquote));
  const typed = (name, value) => name === "amount" && isFinite(value) ? Number(value) : value;
  return rows.map(row => Object.fromEntries(row.flatMap((value, i) => value ? [[names[i], typed(names[i], value)]] : [])));
}

const readers = {text: text => text.trim(), number: Number, lines: text => lines(text).map(line => line.trim()), csv: readCSV, json: JSON.parse};

function requestOf(form) {
  const request = {model: form.dataset.model};
  for (const {name, value, dataset: {kind}} of form.querySelectorAll("[data-kind]")) {
    const key = name.slice("field:".length);
    if (kind === "cell") {
      request.row = {...request.row, [key]: value === "" ? null : Number(value)};
    } else if (value.trim() || kind === "lines") {
      request[key] = readers[kind](value);
    }
  }
  return request;
}

// Showing answers

const mostRows = 200;
const routeColumns = ["route", "depart", "length_m", "mean", "p5", "p50", "p95", "on_time", "risk"];

function cellOf(value) {
  if (typeof value !== "number") return element("td", "", value ?? "");
  return element("td", "n", value.toLocaleString("en", Math.abs(value) < 1000 ? {maximumSignificantDigits: 4} : {maximumFractionDigits: 0}));
}

function tableOf(rows) {
  if (!rows.length) return element("p", "answer", "The answer has no rows.");
  const areRoutes = "geometry" in rows[0];
  const names = areRoutes ? routeColumns.filter(name => name in rows[0]) : Object.keys(rows[0]);
  const head = element("tr", "", ...names.map(name => element("th", typeof rows[0][name] === "number" ? "n" : "", name)));
  const body = rows.slice(0, mostRows).map((row, i) => {
    const line = element("tr", "", ...names.map(name => cellOf(row[name])));
    names.forEach((name, j) => line.cells[j].dataset.name = name);
    if (areRoutes) line.firstChild.prepend(element("i", colorOf(i)));
    return line;
  });
  return element("div", "scroll", element("table", names.length > 4 ? "wide" : "", element("thead", "", head), element("tbody", "", ...body)));
}

function partsOf({rows, notes}) {
  if (rows.length > mostRows) notes.push(`these are the first ${mostRows} of ${rows.length} rows`);
  return [tableOf(rows), notes.length ? element("ul", "notes", ...notes.map(note => element("li", "", note))) : ""];
}

function curlOf(url, body) {
  const quoted = text => "'" + text.replaceAll("'", "'\\''") + "'";
  const command = `curl ${quoted(url.href)}${token && ' -H "Authorization: Bearer $HABITCAST_TOKEN"'} --json ${quoted(body)}`;
  return element("details", "more", element("summary", "", "The request, for curl"), element("pre", "", command));
}

// offerLinks puts a route into the form for arrival times, whose answer was to another question.
function offerLinks(section, links) {
  const field = fieldOf(section, "links");
  field.value = links.join("\n");
  field.closest(".try").querySelector(".reply").replaceChildren();
}

async function ask(form) {
  const url = new URL("." + form.dataset.path, location), body = JSON.stringify(requestOf(form));
  const response = await call(url, {method: "POST", headers: {"Content-Type": "application/json"}, body});
  const answer = await response.json();
  const figure = form.parentNode.querySelector(".pick");
  if (figure) drawRoutes(figure, answer.rows ?? []);
  if (figure && response.ok) offerLinks(form.closest("section"), answer.rows[0].links);
  return [...(response.ok ? partsOf(answer) : [failure(answer.detail)]), curlOf(url, body)];
}

async function unlock(form) {
  token = form.elements.token.value.trim();
  const response = await call(location.pathname);
  if (!response.ok) return [failure("That is not this server's token.")];
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  document.querySelector("main").replaceWith(page.querySelector("main"));
  listModels();
  return [];
}

function listModels() {
  const links = [...document.querySelectorAll("section:has(.ask)")].map((section, i) => {
    section.id = "model" + (i + 1);
    return Object.assign(element("a", "", section.querySelector("h2").textContent), {href: "#" + section.id});
  });
  if (links.length > 1) document.querySelector("header").append(element("nav", "", ...links));
}

// The map. Its plane is that of Point.Toward in package network.

const metresPerDegree = 6371008.8 * Math.PI / 180;
const metresPerLon = (lat, otherLat) => metresPerDegree * Math.cos((lat + otherLat) * Math.PI / 360);
const colorOf = index => "c" + (index % 10 + 1);
const frameOf = figure => Object.fromEntries(Object.entries(figure.dataset).map(([name, value]) => [name, Number(value)]));
const fieldOf = (box, name) => box.querySelector(`[name="field:${name}"]`);

function pointAt(f, across, down) {
  const lat = f.lat + (f.north + down * (f.south - f.north)) / metresPerDegree;
  return [f.lon + (f.west + across * (f.east - f.west)) / metresPerLon(f.lat, lat), lat];
}

function sharesOf(f, [lon, lat]) {
  return [((lon - f.lon) * metresPerLon(f.lat, lat) - f.west) / (f.east - f.west), ((lat - f.lat) * metresPerDegree - f.north) / (f.south - f.north)];
}

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.textContent = text;
  return made;
}

function drawRoutes(figure, routes) {
  const frame = frameOf(figure), tracks = shape("svg", {viewBox: "0 0 1000 1000", preserveAspectRatio: "none"});
  routes.forEach((route, i) => {
    const d = "M" + route.geometry.coordinates.map(point => sharesOf(frame, point).map(share => 1000 * share)).join("L");
    tracks.prepend(shape("path", {d, class: "track " + colorOf(i), "stroke-width": 3.5 + 3 * Math.min(i, 2)}));
  });
  const pins = [["from", "A"], ["to", "B"]].flatMap(([name, letter]) => {
    const shares = sharesOf(frame, fieldOf(figure.parentNode, name).value.split(",").map(parseFloat));
    const [x, y] = shares.map(share => 100 * share + "%");
    return shares.every(share => share >= 0 && share <= 1) ? [shape("circle", {cx: x, cy: y, r: 10, fill: "#1b2430"}), shape("text", {x, y, class: "pin"}, letter)] : [];
  });
  figure.querySelector(".ground > svg + svg").replaceChildren(tracks, ...pins);
}

function pick(ground, click) {
  const figure = ground.closest(".pick"), box = figure.parentNode, area = ground.getBoundingClientRect();
  const from = fieldOf(box, "from"), to = fieldOf(box, "to"), isEnd = from.value && !to.value;
  const point = pointAt(frameOf(figure), (click.clientX - area.left) / area.width, (click.clientY - area.top) / area.height);
  to.value = "";
  (isEnd ? to : from).value = point.map(degrees => degrees.toFixed(6)).join(",");
  drawRoutes(figure, []);
  box.querySelector(".reply").replaceChildren();
  if (isEnd) box.querySelector(".ask").requestSubmit();
}

// A link cannot carry the token, so what it leads to is fetched and saved.
async function download(link) {
  const href = URL.createObjectURL(await (await call(link.href)).blob());
  Object.assign(element("a", ""), {href, download: link.pathname.split("/").pop()}).click();
}

listModels();

document.addEventListener("click", event => {
  const ground = event.target.closest(".pick .ground"), link = event.target.closest(".links a");
  if (ground) pick(ground, event);
  if (link && token) {
    event.preventDefault();
    download(link);
  }
});

document.addEventListener("submit", async event => {
  event.preventDefault();
  const form = event.target, button = form.querySelector("button"), reply = form.parentNode.querySelector(".reply");
  button.disabled = true;
  reply.replaceChildren();
  reply.replaceChildren(...await (form.matches(".unlock") ? unlock : ask)(form).catch(error => [failure(error.message)]));
  button.disabled = false;
});
