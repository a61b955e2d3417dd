/** Every view has an address: `#/`, `#/new`, `#/sessions/ID/PANEL?PARAMETERS`. */
export function currentRoute() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const [, view = "", id = "", panel = ""] = path.split("/");
  return { view, id, panel, params: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export function queryString(params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const sessionLink = (id, panel = "logs", params = {}) =>
  `#/sessions/${id}/${panel}${queryString(params)}`;
