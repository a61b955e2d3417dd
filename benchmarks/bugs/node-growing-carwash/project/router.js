class Router {
  constructor() {
    this.routes = [];
  }

  get(pattern, handler) {
    const regex = new RegExp(`^${pattern.replace(/:(\w+)/g, '(?<$1>[^/]+)')}$`);
    this.routes.push({ pattern, regex, handler });
  }

  resolve(path) {
    for (const route of this.routes) {
      const match = route.regex.exec(path);
      if (!match) continue;
      return { name: `GET ${path}`, run: () => route.handler(match.groups) };
    }
    return null;
  }
}

module.exports = { Router };
