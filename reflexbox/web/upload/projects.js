// What a session can be made from. Each has a name, a summary, and `send(sessionPath, onProgress, signal)`.
import { post, upload } from "../core/api.js";
import { count, size } from "../core/format.js";
import { projectFiles } from "./folder.js";
import { tar } from "./tar.js";

export const ARCHIVE = /\.(zip|tar|tgz|tar\.(gz|bz2|xz))$/i;
const RUNNABLE = /\.(py|[cm]?[jt]s|sh|go|rs|csproj)$/;
const USUAL = /^(src\/)?(app|main|server|index)\.\w+$/;
const MANIFEST =
  /^(package\.json|pyproject\.toml|requirements\.txt|Procfile|Dockerfile|manage\.py|go\.mod|Cargo\.toml|.*compose\.ya?ml)$/;
const SUGGESTIONS = 200;

const sendBlob = (path, blob, onProgress, signal) =>
  upload(path, blob, (sent) => onProgress(`${size(sent)} of ${size(blob.size)}`), signal);

export function exampleProject(name, { description, entry, grants, question }) {
  const send = (path, _, signal) => post(`${path}/examples/${name}`, {}, signal);
  return { name, summary: description, entry, grants, question, send };
}

export function repositoryProject(address) {
  const [url, branch] = address.split("#");
  if (!/^https?:\/\/\S+$/.test(url)) throw new Error("Give the repository's https:// address.");
  return {
    name: url
      .replace(/(\.git)?\/*$/, "")
      .split(/[/@]/)
      .at(-1),
    summary: branch ? `Git repository, at ${branch}` : "Git repository",
    step: "Cloning in a sandbox",
    typed: true,
    send: (path, _, signal) => post(`${path}/clone`, { url, branch: branch || null }, signal),
  };
}

export function archiveProject(file, limits) {
  if (file.size > limits.max_project_mb * 2 ** 20) {
    throw new Error(`${file.name} is ${size(file.size)}, over the limit of ${limits.max_project_mb} MB.`);
  }
  return {
    name: file.name.replace(ARCHIVE, ""),
    summary: `Archive, ${size(file.size)}`,
    send: (path, ...rest) => sendBlob(`${path}/archive/workspace`, file, ...rest),
  };
}

export async function folderProject(root, limits, signal) {
  const { files, bytes } = await projectFiles(root, limits, signal);
  const paths = files.map(([path]) => path);
  const entries = paths.filter((path) => RUNNABLE.test(path));
  const guess = entries.length === 1 ? entries[0] : entries.find((path) => USUAL.test(path));
  const isPlanned = paths.some((path) => MANIFEST.test(path));
  return {
    name: root.name,
    summary: `${count(files.length, "file")}, ${size(bytes)}`,
    entry: isPlanned ? "" : guess,
    entries: entries.slice(0, SUGGESTIONS),
    send: async (path, ...rest) => sendBlob(`${path}/workspace?prepare=false`, await tar(files), ...rest),
  };
}
