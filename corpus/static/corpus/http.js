// Calls to our own server. A failure throws an error whose message can be shown; its status 0 means no connection.

const failure = (status, message) => Object.assign(new Error(message), { status });

export function csrfToken() {
  // The cookie changes at each sign-in, also one in another tab; the page's copy does not.
  return document.cookie.match(/(?:^|; )sagittal_csrf=([^;]+)/)?.[1] ?? document.querySelector("meta[name=csrf-token]").content;
}

// `json` is sent as the body. `background` marks a call that the user did not cause: it does not prolong the login.
export async function request(url, { json, background, headers, ...options } = {}) {
  headers = { "X-Requested-With": "fetch", "X-CSRFToken": csrfToken(), ...headers };
  if (background) headers["X-Background"] = "1";
  if (json !== undefined) {
    headers["Content-Type"] = "application/json";
    options = { method: "POST", body: JSON.stringify(json), ...options };
  }
  const response = await fetch(url, { headers, ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : failure(0, "The server cannot be reached.");
  });
  if (response.ok) return response;
  const data = await response.json().catch(() => ({}));
  throw failure(response.status, data.detail ?? "The server could not do that.");
}

export const getJson = async (url, options) => (await request(url, options)).json();
export const postJson = (url, json, options) => getJson(url, { json, ...options });
export const getPage = async (url, options) => new DOMParser().parseFromString(await (await request(url, options)).text(), "text/html");
