import { open, save } from "../core/api.js";

const oneLine = (text) => text.replace(/\s+/g, " ").trim();

/** Saves the changes between two states as a commit for `git am`. */
export async function downloadCommit(session, span, title, story = "") {
  const patch = await (await open("GET", `${session.path}/changes/patch`, { params: span })).blob();
  const author = oneLine(session.store.me.name).replace(/[<>"\\]/g, "");
  const address = author.includes("@") ? author : "reflexbox@localhost";
  // Indented, no line of a model's can pass for a header or for the start of the patch.
  const body = story.split(/\r\n|[\r\n]/).map((line) => line && `  ${line}`);
  const head = [
    `From ${"0".repeat(40)} Mon Sep 17 00:00:00 2001`,
    `From: "${author}" <${address}>`,
    `Date: ${new Date().toUTCString()}`,
    `Subject: [PATCH] ${oneLine(title)}`,
    "Content-Type: text/plain; charset=UTF-8",
    "",
    ...body,
    "---",
    "",
  ];
  const name = oneLine(title)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 50);
  save(new Blob([head.join("\n"), patch]), `0001-${name}.patch`);
}
