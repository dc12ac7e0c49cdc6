// Sends the chosen files in pieces, so that a file may be of any size and a dropped connection costs one piece.
import { $, setText } from "../corpus/dom.js";
import { getJson } from "../corpus/http.js";

const BATCH_BYTES = 16 << 20;
const BATCH_PIECES = 200;
const ATTEMPTS = 6;

const form = $("upload");
let chosen = []; // {path, file}
let sending = false;
let upload; // {token, sent}: kept after a failure, so that the next try goes on from there

const total = () => chosen.reduce((sum, { file }) => sum + file.size, 0);
const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: bytes < 1e7 ? 1 : 0 })} MB`;

function choose(files) {
  if (sending) return;
  chosen = files.filter(({ path }) => !/(^|\/)\./.test(path));
  upload = undefined;
  setText($("problem"));
  $("send").disabled = !chosen.length;
  if (!chosen.length) return void ($("chosen").textContent = "There are no files in that.");
  const tops = new Set(chosen.map(({ path }) => path.split("/")[0]));
  const count = `${chosen.length.toLocaleString("en")} file${chosen.length > 1 ? "s" : ""}, ${megabytes(total())}`;
  $("chosen").textContent = tops.size === 1 ? `${[...tops][0]}: ${count}` : count;
  askForMissingNames();
}

// Folders name the session and the speaker; what they leave unnamed must be typed.
function askForMissingNames() {
  const takes = chosen.filter(({ path }) => !/(\.zip|sagittal-archive\.json|(^|\/)speakers\.\w+)$/i.test(path));
  const depth = takes.length ? takes.reduce((most, { path }) => Math.max(most, path.split("/").length - 1), 0) : 2;
  const { speaker, session } = form.elements;
  speaker.required = depth < 2;
  speaker.placeholder = speaker.required ? "Needed for these files" : "From the folders' names";
  if (session.value === session.dataset.suggested) session.value = "";
  if (depth === 0 && !session.value) {
    const newest = takes.reduce((latest, { file }) => Math.max(latest, file.lastModified), 0);
    session.value = session.dataset.suggested = new Date(newest).toLocaleDateString("sv");
  }
  (speaker.required && !speaker.value ? speaker : $("send")).focus();
}

async function filesUnder(entry) {
  if (entry.isFile) return [{ path: entry.fullPath.slice(1), file: await new Promise((ok, fail) => entry.file(ok, fail)) }];
  const reader = entry.createReader();
  const found = [];
  for (let entries; (entries = await new Promise((ok, fail) => reader.readEntries(ok, fail))).length; ) {
    found.push(...(await Promise.all(entries.map(filesUnder))));
  }
  return found.flat();
}

function* batches() {
  let batch = [];
  let room = BATCH_BYTES;
  for (const { path, file } of chosen) {
    let offset = 0;
    do {
      const piece = file.slice(offset, offset + room);
      batch.push({ path, offset, piece });
      offset += piece.size;
      room -= piece.size;
      if (!room || batch.length === BATCH_PIECES) {
        yield batch;
        [batch, room] = [[], BATCH_BYTES];
      }
    } while (offset < file.size);
  }
  if (batch.length) yield batch;
}

async function post(url, fields) {
  const body = new FormData();
  for (const [name, value] of fields) body.append(name, value);
  for (let attempt = 1; ; attempt++) {
    try {
      return await getJson(url, { method: "POST", body });
    } catch (error) {
      if ((error.status > 0 && error.status < 500) || attempt === ATTEMPTS) throw error;
      $("status").textContent = "The connection was lost. Trying again…";
      await new Promise((resolve) => setTimeout(resolve, 1000 * attempt));
    }
  }
}

async function send() {
  const size = total();
  upload ??= { ...(await post(form.dataset.start, [["size", size]])), sent: 0 };
  let bytes = 0;
  for (const [index, batch] of [...batches()].entries()) {
    if (index === upload.sent) {
      await post(form.dataset.pieces, [["token", upload.token], ...batch.flatMap(Object.entries)]);
      upload.sent++;
    }
    bytes += batch.reduce((sum, { piece }) => sum + piece.size, 0);
    $("progress").value = bytes / size || 0;
    $("status").textContent = `Sent ${megabytes(bytes)} of ${megabytes(size)}`;
  }
  return (await post(form.dataset.check, [["token", upload.token], ...new FormData(form)])).url;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  sending = $("send").disabled = true;
  $("progress").hidden = false;
  setText($("problem"));
  const url = await send().catch((error) => setText($("problem"), error.message));
  sending = $("send").disabled = false;
  $("progress").hidden = true;
  if (url) location.assign(url);
});

for (const button of form.querySelectorAll("[data-opens]")) {
  const input = $(button.dataset.opens);
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => choose([...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }))));
}

addEventListener("dragover", (event) => {
  event.preventDefault();
  $("drop").classList.add("over");
});
addEventListener("dragleave", () => $("drop").classList.remove("over"));
addEventListener("drop", (event) => {
  event.preventDefault();
  $("drop").classList.remove("over");
  const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesUnder(entry) : [{ path: item.getAsFile().name, file: item.getAsFile() }];
  });
  Promise.all(dropped).then((lists) => choose(lists.flat()), () => setText($("problem"), "Some of those files could not be opened."));
});
addEventListener("beforeunload", (event) => sending && event.preventDefault());
