import { queryString } from "./routes.js";

const TOKEN = "reflexbox.token";
const REFUSED = "The server did not accept that token. It may have expired, or been revoked.";
const UNREACHABLE = "Cannot reach the server. Is it still running?";

/** The token is no cookie, since a cookie would also go to an app that is published on another port. */
class Credentials extends EventTarget {
  /** Why the sign-in page is shown, if something went wrong. */
  refused = null;

  get token() {
    return localStorage.getItem(TOKEN);
  }

  set token(value) {
    this.refused = null;
    // A header cannot carry other characters, and no token has them.
    if (/^[ -~]+$/.test(value)) localStorage.setItem(TOKEN, value);
    else this.forget(REFUSED);
    this.dispatchEvent(new Event("change"));
  }

  forget(refused = null) {
    this.refused = refused;
    localStorage.removeItem(TOKEN);
    this.dispatchEvent(new Event("change"));
  }
}

export const credentials = new Credentials();

function refusal(status, body, token) {
  if (status === 401 && token && token === credentials.token) credentials.forget(REFUSED);
  return new Error(body?.message ?? `The server answered ${status}.`);
}

/** Resolves to the response of a request that succeeded. Paths are relative to the API. */
export async function open(method, path, { params = {}, json, signal, token = credentials.token } = {}) {
  const response = await fetch(`api/v1${path}${queryString(params)}`, {
    method,
    signal,
    cache: "no-store",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(json),
  }).catch((error) => {
    throw signal?.aborted ? error : new Error(UNREACHABLE);
  });
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null), token);
  return response;
}

export async function request(method, path, options) {
  const response = await open(method, path, options);
  return response.status === 204 ? null : response.json();
}

export const get = (path, params, signal) => request("GET", path, { params, signal });
export const post = (path, json, signal) => request("POST", path, { json, signal });

/** Saves a reply as a file. A plain link could not send the token. */
export async function download(path, name, params) {
  const href = URL.createObjectURL(await (await open("GET", path, { params })).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** PUTs a Blob. Only XMLHttpRequest reports how much has been sent. */
export function upload(path, blob, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const { token } = credentials;
    const xhr = new XMLHttpRequest();
    xhr.open("PUT", `api/v1${path}`);
    xhr.responseType = "json";
    xhr.setRequestHeader("Authorization", `Bearer ${token}`);
    xhr.upload.onprogress = (event) => onProgress(event.loaded);
    xhr.onload = () =>
      xhr.status < 300 ? resolve(xhr.response) : reject(refusal(xhr.status, xhr.response, token));
    xhr.onerror = () => reject(new Error("The upload broke off. If the files changed, choose them again."));
    xhr.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => xhr.abort());
    xhr.send(blob);
  });
}
