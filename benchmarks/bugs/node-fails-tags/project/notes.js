import { isTag, isTitle } from "./rules.js";

export function problems(note) {
  const found = [];
  if (!isTitle(note.title)) found.push("title");
  for (const tag of note.tags) {
    if (!isTag(tag)) {
      found.push(`tag ${tag}`);
    }
  }
  return found;
}
