/**
 * Makes an element: `h("a.button", { href, onclick }, "Text")`. A string child is always a text node, so
 * nothing that an app or a model prints can become markup.
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
}

/** Replaces an element's children. Lists are flattened, and `condition && child` may be left in. */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Number.POSITIVE_INFINITY)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/** Like `fill` for children that are kept between calls: those already in place keep focus and selection. */
export function arrange(element, children) {
  const wanted = new Set(children);
  for (const child of [...element.children]) if (!wanted.has(child)) child.remove();
  let next = element.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else element.insertBefore(child, next);
  }
}

export const atEnd = (element) => element.scrollHeight - element.scrollTop - element.clientHeight < 8;

/** Gives a function that runs `draw` before the next frame, once however often it is called. */
export function oncePerFrame(draw) {
  let due = false;
  return () => {
    if (due) return;
    due = true;
    requestAnimationFrame(() => {
      due = false;
      draw();
    });
  };
}
