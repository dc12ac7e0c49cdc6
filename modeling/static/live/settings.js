// What the server says about this page, and what this browser remembers. None of it is patient data.

export const settings = JSON.parse(document.getElementById("live-settings").textContent);
export const byId = (id) => document.getElementById(id);

export const recall = (name) => JSON.parse(localStorage.getItem(`sagittal.${name}`));
export const remember = (name, value) => localStorage.setItem(`sagittal.${name}`, JSON.stringify(value));

// Puts text in an element, and hides the element while it has none.
export function say(id, text = "") {
  const element = byId(id);
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

// A visit is one mounting of the probe. Its takes share a session.
export const visit = {
  get current() {
    const date = new Date().toLocaleDateString("sv"); // year-month-day, in this computer's time zone
    const saved = recall(`visit.${settings.speaker}`);
    return saved?.date === date ? saved : { date, number: 1, used: false };
  },
  use() {
    remember(`visit.${settings.speaker}`, { ...this.current, used: true });
    return this.current;
  },
  next() {
    const { date, number, used } = this.current;
    if (used) remember(`visit.${settings.speaker}`, { date, number: number + 1, used: false });
  },
};

// A button with data-key is pressed by that key, unless the focused control has its own use for it.
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || document.querySelector("dialog[open]")) return;
  if (target.matches("input:not([type=range]), select") || (key === " " && target.matches("button, summary"))) return;
  const wanted = key === " " ? "space" : key.toLowerCase();
  const button = [...document.querySelectorAll("[data-key]:enabled")].find((one) => one.dataset.key === wanted && one.offsetParent);
  if (!button) return;
  event.preventDefault();
  button.click();
});

// A click leaves no focus on a button, so that Space keeps its meaning.
document.addEventListener("click", ({ target, detail }) => detail && target.closest("main button")?.blur());
