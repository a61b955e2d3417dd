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
export async function open(
  method,
  path,
  { params = {}, json, signal, keepalive, token = credentials.token } = {},
) {
  const response = await fetch(`api/v1${path}${queryString(params)}`, {
    method,
    signal,
    keepalive,
    cache: "no-store",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(json),
  }).catch((error) => {
    throw signal?.aborted ? error : new Error(UNREACHABLE);
  });
  if (!response.ok) throw refusal(response.status, await response.json().catch(() => null), token);
  return response;
}

/** The body of an event stream. It comes over a WebSocket, since a browser allows six plain connections in all. */
export async function openStream(path, params = {}, signal) {
  const { token } = credentials;
  const url = new URL(`api/v1${path}${queryString(params)}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  signal.throwIfAborted();
  const socket = Object.assign(new WebSocket(url, "reflexbox.events"), { binaryType: "arraybuffer" });
  const head = Promise.withResolvers();
  const body = new ReadableStream({
    start(stream) {
      const end = (error) => {
        socket.onmessage = socket.onclose = null;
        head.reject(error ?? new Error(UNREACHABLE));
        if (error) stream.error(error);
        else stream.close();
      };
      // Closing one that is still connecting would be logged as an error.
      socket.onopen = () => (signal.aborted ? socket.close() : socket.send(token));
      socket.onmessage = ({ data }) =>
        typeof data === "string" ? head.resolve(Number(data)) : stream.enqueue(new Uint8Array(data));
      socket.onclose = ({ code }) => end(code === 1000 ? null : new Error(UNREACHABLE));
      signal.addEventListener("abort", () => {
        if (socket.onclose) end(signal.reason);
        if (socket.readyState === WebSocket.OPEN) socket.close();
      });
    },
  });
  const status = await head.promise;
  if (status === 200) return body;
  throw refusal(status, await new Response(body).json().catch(() => null), token);
}

export async function request(method, path, options) {
  const response = await open(method, path, options);
  return response.status === 204 ? null : response.json();
}

export const get = (path, params, signal) => request("GET", path, { params, signal });
export const post = (path, json, signal) => request("POST", path, { json, signal });

/** Saves a reply as a file. A plain link could not send the token. */
export async function download(path, name, params) {
  save(await (await open("GET", path, { params })).blob(), name);
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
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
