// Takes wait here until the server has them. Each user has a database of their own, and all in it is encrypted with
// a key that only their signed-in pages are given. A take is deleted as soon as it is stored.
import { $ } from "../corpus/dom.js";
import { getJson } from "../corpus/http.js";
import { asForm } from "./clip.js";
import { settings, visit } from "./settings.js";

const RETRY_MS = 3000;
const done = (request) => new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));

const opening = indexedDB.open(`sagittal.takes.${settings.owner}`);
opening.onupgradeneeded = () => opening.result.createObjectStore("takes", { keyPath: "key" });
const database = done(opening);
const secret = crypto.subtle?.importKey("raw", Uint8Array.from(settings.key.match(/../g), (pair) => parseInt(pair, 16)), "AES-GCM", false, ["encrypt", "decrypt"]);

async function inStore(use, mode = "readwrite") {
  const transaction = (await database).transaction("takes", mode, { durability: "strict" });
  const request = use(transaction.objectStore("takes"));
  await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: () => reject(transaction.error) }));
  return request.result;
}

async function seal(bytes) {
  const iv = crypto.getRandomValues(new Uint8Array(12));
  return { iv, data: new Blob([await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await secret, bytes)]) };
}

const unseal = async ({ iv, data }) => crypto.subtle.decrypt({ name: "AES-GCM", iv }, await secret, await data.arrayBuffer());

async function opened({ details, frames, sound }) {
  return { details: JSON.parse(new TextDecoder().decode(await unseal(details))), frames: await unseal(frames), sound: await unseal(sound) };
}

// Sends "stored" for each take that reaches the server.
class Outbox extends EventTarget {
  #retry;
  #written = Promise.resolve();

  // The details of a new take of this page's speaker.
  describe(prompt) {
    const { speaker, owner } = settings;
    return { key: crypto.randomUUID(), speaker, owner, prompt, visit: visit.use(), recorded_at: new Date().toISOString() };
  }

  // With a `verdict` among the details, even "", the take is sent. With none it is a draft, which only survives a reload.
  put(clip, details) {
    return this.#inTurn(() => this.#write(clip, details));
  }

  remove(key) {
    return this.#inTurn(() => inStore((store) => store.delete(key)));
  }

  // A draft that is slow to seal must not land after its verdict, or after its removal.
  #inTurn(change) {
    return (this.#written = this.#written.then(change, change));
  }

  async #write(clip, described) {
    const { details, frames, sound } = clip.parts(described);
    const sealed = { details: await seal(new TextEncoder().encode(JSON.stringify(details))), frames: await seal(frames), sound: await seal(sound) };
    const entry = { key: details.key, speaker: details.speaker, url: settings.urls.takes, at: Date.now(), draft: details.verdict === undefined };
    await inStore((store) => store.put({ ...entry, ...sealed })).catch(() => {
      throw new Error("The browser has no room to keep this take. Free some disk space, and try again.");
    });
    this.send();
  }

  async #entries() {
    return (await inStore((store) => store.getAll(), "readonly")).sort((a, b) => a.at - b.at);
  }

  async draft() {
    const entry = (await this.#entries()).find(({ draft, speaker }) => draft && speaker === settings.speaker);
    return entry && opened(entry);
  }

  // One tab sends at a time.
  send() {
    return navigator.locks?.request(`sagittal.takes.${settings.owner}`, async () => {
      clearTimeout(this.#retry);
      const waiting = (await this.#entries()).filter(({ draft }) => !draft);
      const refused = [];
      for (const [index, entry] of waiting.entries()) {
        const left = waiting.length - index;
        this.#tell(`Storing ${left === 1 ? "the take" : `${left} takes`}…`);
        try {
          await getJson(entry.url, { method: "POST", body: asForm(await opened(entry)), signal: AbortSignal.timeout(120000) });
          await this.remove(entry.key);
          this.dispatchEvent(new Event("stored"));
        } catch (error) {
          if ([400, 403, 404, 413, 500].includes(error.status)) refused.push({ key: entry.key, error });
          else {
            this.#retry = setTimeout(() => this.send(), RETRY_MS);
            return this.#tell(`${left === 1 ? "One take waits" : `${left} takes wait`} safely in this browser. ${error.status === undefined ? "" : error.message}`, true);
          }
        }
      }
      if (refused.length) return this.#tell(`A take was not stored. ${refused[0].error.message}`, true, refused[0].key);
      if (waiting.length || $("outbox").classList.contains("warning")) this.#tell(waiting.length ? "All takes are stored." : "");
    });
  }

  #tell(text, trouble = false, refusedKey = null) {
    $("outbox").className = trouble ? "notice warning" : "muted";
    $("outbox-text").textContent = text;
    $("outbox-choices").hidden = !refusedKey;
    $("outbox-discard").onclick = () => this.remove(refusedKey).then(() => this.send());
  }
}

export const outbox = new Outbox();
$("outbox-retry").onclick = () => outbox.send();
outbox.send();
