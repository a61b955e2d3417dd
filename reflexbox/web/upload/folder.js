// A picked or a dropped folder as one kind of tree: a folder is `{name, list()}`, a file `{name, read()}`.
import { post } from "../core/api.js";

const NAMES_PER_REQUEST = 5000;

export function pickedFolder(files) {
  const folder = (name) => {
    const children = new Map();
    return { name, children, list: async () => [...children.values()] };
  };
  const root = folder(files[0].webkitRelativePath.split("/")[0]);
  for (const file of files) {
    let parent = root;
    for (const name of file.webkitRelativePath.split("/").slice(1, -1)) {
      if (!parent.children.has(name)) parent.children.set(name, folder(name));
      parent = parent.children.get(name);
    }
    parent.children.set(file.name, { name: file.name, read: async () => file });
  }
  return root;
}

export function droppedEntry(entry) {
  if (entry.isFile) return { name: entry.name, read: () => new Promise((...ends) => entry.file(...ends)) };
  async function list() {
    const reader = entry.createReader();
    const found = [];
    for (;;) {
      const batch = await new Promise((...ends) => reader.readEntries(...ends));
      if (!batch.length) return found;
      found.push(...batch.map(droppedEntry));
    }
  }
  return { name: entry.name, list };
}

async function find(root, path) {
  let node = root;
  for (const name of path.split("/")) node = (await node?.list?.())?.find((child) => child.name === name);
  return node;
}

/**
 * The project's files as `[path, File]` pairs, with their size. The server says what is ignored, a level at a
 * time, so an ignored folder is never opened. Throws as soon as a limit is passed.
 */
export async function projectFiles(root, limits, signal) {
  const deciding = {};
  const consult = async (path, node) => {
    if (node?.read) deciding[path] = await (await node.read()).text();
  };
  await consult(".git/info/exclude", await find(root, ".git/info/exclude"));
  const files = [];
  let bytes = 0;
  for (let folders = [["", root]]; folders.length; ) {
    const level = new Map();
    for (const [prefix, folder] of folders) {
      for (const node of await folder.list()) {
        level.set(prefix + node.name + (node.list ? "/" : ""), node);
        if ([".gitignore", "pyvenv.cfg"].includes(node.name)) await consult(prefix + node.name, node);
      }
    }
    folders = [];
    for (const waiting = [...level.keys()]; waiting.length; ) {
      const names = waiting.splice(0, NAMES_PER_REQUEST);
      for (const path of await post("/uploads/sift", { names, deciding }, signal)) {
        const node = level.get(path);
        if (node.list) {
          folders.push([path, node]);
          continue;
        }
        const file = await node.read();
        bytes += file.size;
        files.push([path, file]);
        if (bytes > limits.max_project_mb * 2 ** 20 || files.length > limits.max_project_files) {
          const limit = `${limits.max_project_mb} MB and ${limits.max_project_files.toLocaleString()} files`;
          const advice = "Add to .gitignore, or choose a smaller folder.";
          throw new Error(`${root.name} is over the limit of ${limit} (reached at ${path}). ${advice}`);
        }
      }
    }
  }
  if (!files.length) throw new Error(`${root.name} has no files, apart from ignored ones.`);
  return { files, bytes };
}
