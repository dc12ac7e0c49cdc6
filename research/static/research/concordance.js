// Plays the hits of a concordance, and fetches the next ones before they are asked for.
import { Player } from "../annotation/player.js";

const MARGIN = 0.05; // seconds around a word
const AHEAD = 2;
let player;

const times = (row) => ["start", "end"].map((edge) => Number(row.dataset[edge]));
const middle = (row) => (times(row)[0] + times(row)[1]) / 2;

function extent(row, choice) {
  const [start, end] = times(row);
  if (choice === "take") return [0, player.media.duration];
  if (choice === "hit" && end > start) return [start, end];
  return [Number(row.dataset.wordStart || start) - MARGIN, Number(row.dataset.wordEnd || end) + MARGIN];
}

export function startConcordance() {
  player?.pause();
  const viewer = document.getElementById("viewer");
  if (!viewer) return;
  const rows = [...document.querySelectorAll("tr[data-take]")];
  const [note, choice, speed] = ["playing", "extent", "speed"].map((id) => document.getElementById(id));
  const prefetch = (row) => row && player.prefetch(Number(row.dataset.take), times(row)[0]);
  let current;
  player = new Player({ canvas: viewer.querySelector("canvas") });
  player.addEventListener("end", () => player.seek(middle(current)));
  player.addEventListener("error", (event) => (note.textContent = event.message));

  async function play(row) {
    current?.removeAttribute("aria-current");
    (current = row).setAttribute("aria-current", "true");
    row.querySelector(".play").focus();
    try {
      if (!(await player.open(Number(row.dataset.take), times(row)[0]))) return;
    } catch (error) {
      return void (note.textContent = error.message);
    }
    const lacks = ["audio", "ultrasound"].filter((kind) => !player.media[kind]).join(" or ");
    note.textContent = `${row.querySelector("a").textContent} at ${times(row)[0].toFixed(2)} s${lacks && `. It has no ${lacks}.`}`;
    player.speed = Number(speed.value);
    player.play(...extent(row, choice.value));
    rows.slice(rows.indexOf(row) + 1).slice(0, AHEAD).forEach(prefetch);
  }

  for (const [index, row] of rows.entries()) {
    row.addEventListener("click", (event) => event.target.closest("a") || play(row));
    row.querySelector(".play").addEventListener("pointerenter", () => prefetch(row));
    row.addEventListener("keydown", (event) => {
      const other = rows[index + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
      if (!other) return;
      event.preventDefault();
      play(other);
    });
  }
  for (const select of [choice, speed]) select.addEventListener("change", () => player.pause());
  player.open(Number(rows[0].dataset.take), middle(rows[0])).catch(() => {}); // playing it will say what is wrong
}
