const TAG = /^[a-z][a-z0-9-]*$/g;
const LONGEST_TITLE = 80;

export function isTag(text) {
  return TAG.test(text);
}

export function isTitle(text) {
  return text.length > 0 && text.length <= LONGEST_TITLE;
}
