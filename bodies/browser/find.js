// A selector engine: `X,Y` for what lies at a point, `focus`, or `field` for a plain field that keys
// go to. It runs in a world of its own, so a page cannot lie about which frame they would reach.
({
  queryAll(root, selector) {
    const [x, y] = selector.split(",").map(Number);
    const find = (scope) =>
      Number.isNaN(x) ? scope.activeElement : scope.elementFromPoint(x, y);
    let found = find(document);
    while (found?.shadowRoot) {
      const inner = find(found.shadowRoot);
      if (!inner || inner === found) break;
      found = inner;
    }
    const isField = found?.matches("textarea, input:not([type=password]), [contenteditable]");
    if (selector === "field" && !(isField && document.hasFocus())) return [];
    return found ? [found] : [];
  },
  query(root, selector) {
    return this.queryAll(root, selector)[0];
  },
})
