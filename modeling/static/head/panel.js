// The talking head of a stored take, with its captions. It follows a new model by itself.
import { request } from "../corpus/http.js";
import { between, Painter, unpack } from "./painter.js";

const CHECK_MS = 2500;
const KEPT = 12; // parts of takes in memory

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function setText(element, text = "") {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

async function fetchPart(url, parameters, background) {
  const response = await request(`${url}?${new URLSearchParams(parameters)}`, { background });
  if (response.status === 204) return null;
  const part = await response.json();
  if (part.rows) part.rows = unpack(Uint8Array.from(atob(part.rows), (letter) => letter.charCodeAt(0)).buffer);
  return part;
}

export class HeadPanel {
  #parts = new Map(); // "url part" -> {promise, value}
  #url;
  #shown;
  #seconds = 0;
  #painter;
  #text = {};

  constructor(element) {
    add(document.head, "link", { rel: "stylesheet", href: new URL("panel.css", import.meta.url) });
    element.classList.add("head-panel");
    const stage = add(element, "div", { className: "head-stage" });
    this.#painter = new Painter(add(stage, "canvas", { role: "img", ariaLabel: "Side view of the head, with the tongue" }));
    const legend = add(stage, "div", { className: "head-legend" });
    const caption = add(element, "p", { className: "head-caption" });
    this.#text = {
      target: add(legend, "span", { className: "head-key-target", hidden: true }),
      uncertain: add(legend, "span", { className: "head-key-doubt", hidden: true }),
      simulated: add(stage, "span", { className: "badge head-simulated", hidden: true }),
      warning: add(stage, "p", { className: "head-warning", hidden: true }),
      source: add(caption, "span"),
      clip: add(caption, "a", { textContent: "Save clip", hidden: true }),
    };
    setInterval(() => this.#check(), CHECK_MS);
  }

  // Resolves once the head is drawn, or says why it is not. It never rejects.
  async load(url) {
    this.#url = url;
    this.#seconds = 0;
    const entry = this.#entry(url, 0);
    if (!entry.value) {
      this.#shown = undefined;
      this.#painter.paint();
      this.#caption({ source: "Loading…" });
      await entry.promise;
    }
    if (this.#url === url) this.draw(this.#seconds);
  }

  prefetch(url) {
    this.#entry(url, 0);
  }

  draw(seconds) {
    this.#seconds = seconds;
    if (!this.#url) return;
    const first = this.#entry(this.#url, 0).value;
    if (!first) return;
    const position = Math.min(Math.max(seconds * first.rate, 0), first.length - 1);
    const index = first.rows ? Math.floor(position / first.part) : 0;
    const part = this.#entry(this.#url, index).value;
    if (first.rows && (index + 1) * first.part < first.length && position % first.part > first.part / 2) this.#entry(this.#url, index + 1);
    if (part && part !== this.#shown) {
      this.#shown = part;
      if (part.scene) this.#painter.show(part.scene);
      this.#caption(part);
    }
    if (!part?.rows) return void this.#painter.paint();
    const width = part.scene.blank.length;
    const row = (frame) => part.rows.subarray((frame - index * part.part) * width).subarray(0, width);
    setText(this.#text.warning, this.#painter.paint(between(row(Math.floor(position)), row(Math.ceil(position)), position % 1)));
  }

  #caption({ source, missing, simulated, target, uncertain, clip }) {
    setText(this.#text.source, source);
    setText(this.#text.warning, missing);
    setText(this.#text.simulated, simulated ? "Simulated" : "");
    setText(this.#text.target, target ? "Target" : "");
    setText(this.#text.uncertain, uncertain ? "Doubt" : "");
    this.#text.warning.classList.toggle("head-missing", Boolean(missing));
    Object.assign(this.#text.clip, { hidden: !clip, href: clip ?? "" });
  }

  #entry(url, index) {
    const key = `${url} ${index}`;
    const entry = this.#parts.get(key) ?? {};
    this.#parts.delete(key);
    this.#parts.set(key, entry);
    if (this.#parts.size > KEPT) this.#parts.delete(this.#parts.keys().next().value);
    entry.promise ??= fetchPart(url, { part: index })
      .catch((error) => ({ missing: error.message, stamp: "" }))
      .then((value) => {
        entry.value = value;
        if (url === this.#url) this.draw(this.#seconds);
      });
    return entry;
  }

  async #check() {
    const url = this.#url;
    if (!this.#shown || document.hidden) return;
    const value = await fetchPart(url, { unless: this.#shown.stamp }, true).catch(() => null);
    if (!value) return;
    this.#parts.clear();
    this.#parts.set(`${url} 0`, { value, promise: Promise.resolve() });
    this.draw(this.#seconds);
  }
}
