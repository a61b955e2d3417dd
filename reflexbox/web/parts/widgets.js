import { h } from "../core/dom.js";
import { icon } from "./icons.js";

const TOAST_MS = 10_000;

export const toasts = h("div.toasts", { role: "alert" });

function showToast(symbol, content) {
  const dismiss = iconButton("close", "Dismiss", { onclick: () => toast.remove() });
  const toast = h("div.toast", {}, icon(symbol), h("span", {}, content), dismiss);
  toasts.append(toast);
  setTimeout(() => toast.remove(), TOAST_MS);
}

export const tell = (...content) => showToast("check", content);

export function report(error) {
  if (error.name !== "AbortError") showToast("alert", error.message);
}

/** An event handler that marks its element busy meanwhile, runs once at a time, and reports a failure. */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const element = event.currentTarget;
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await work(event);
    } catch (error) {
      report(error);
    } finally {
      element.ariaBusy = null;
    }
  };
}

/** `look` is "primary", "danger" or "quiet". */
export function button(label, { symbol, look = "plain", ...attributes } = {}) {
  const content = [symbol && icon(symbol), h("span", {}, label)];
  return h(`button.button.${look}`, { type: "button", ...attributes }, content);
}

export function iconButton(symbol, label, attributes) {
  const named = { type: "button", title: label, "aria-label": label };
  return h("button.button.quiet.square", { ...named, ...attributes }, icon(symbol));
}

/** Buttons that someone who may only view the session is not shown. */
export const controlButton = (label, options) => button(label, { "data-needs": "control", ...options });
export const controlIcon = (symbol, label, attributes) =>
  iconButton(symbol, label, { "data-needs": "control", ...attributes });

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, {}, text);
export const spinner = () => h("span.spinner", { "aria-hidden": "true" });
export const loading = (text) => h("div.notice", { role: "status" }, spinner(), h("p", {}, `${text}…`));
export const warning = (text) => h("p.warning", { role: "alert" }, icon("alert"), h("span", {}, text));

/** What a view shows in place of its content: what is the matter, and what to do next. */
export function notice(symbol, title, ...details) {
  const parts = details.map((detail) => (typeof detail === "string" ? h("p", {}, detail) : detail));
  return h("div.notice", {}, h("span.emblem", {}, icon(symbol)), h("h2", {}, title), parts);
}

export const failure = (title, error, ...more) => notice("alert", title, error.message, ...more);
