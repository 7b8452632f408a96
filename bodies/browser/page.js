// Runs in each document before its own scripts. It notes what a snapshot cannot see afterwards:
// which elements listen for clicks, and which fields have held a password.
(() => {
  const KEY = Symbol.for("vagus");
  if (window[KEY]) return window[KEY];

  // Playwright's snapshot leaves out much that has no role. While one is taken, such elements
  // carry a role that pages hardly use; outline.py gives each its true name.
  const CLICKABLE = "marquee", PASSWORD = "directory", EDITABLE = "scrollbar";
  const CONTROLS = `a[href], button, input, select, textarea, option, iframe, ${
    ("button link checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio " +
      "treeitem textbox searchbox combobox slider spinbutton gridcell")
      .split(" ").map((role) => `[role=${role}]`)}`;
  const STRUCTURE = "html, body, main, nav, form, dialog, table, thead, tbody, ul, ol, [role]";
  const EVENTS = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "contextmenu",
    "mouseover", "mouseenter", "dragstart", "drop"];
  const CURSORS = /^(pointer|grab|move|crosshair|.*-resize)$/;
  // With more inside it, an element that listens does so for its children.
  const MOST_DESCENDANTS = 30;
  const SHORTEST_SECRET = 4;

  // An old page may have a `Set` of its own.
  const { Set } = window;
  const id = `${performance.timeOrigin} ${Math.random()}`;
  const listening = new WeakSet(), passwords = new Map(), roots = new WeakMap();
  let changedAt = performance.now(), undo = [];

  const note = (records) => {
    for (const { target, attributeName, oldValue } of records) {
      changedAt = performance.now();
      if (attributeName === "type" && /^password$/i.test(oldValue)) remember(target);
    }
  };
  const observer = new MutationObserver(note);
  const watch = (root) => observer.observe(root, {
    subtree: true, childList: true, characterData: true, attributes: true, attributeOldValue: true,
  });
  const after = (prototype, name, then) => {
    prototype[name] = new Proxy(prototype[name], {
      apply(original, self, given) {
        const result = Reflect.apply(original, self, given);
        then(self, given, result);
        return result;
      },
    });
  };

  function* elements(root = document) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (shadowOf(element)) yield* elements(shadowOf(element));
    }
  }
  const shadowOf = (element) => element.shadowRoot ?? roots.get(element);
  const parentOf = (element) => element.parentElement ?? element.getRootNode().host;
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const attribute = (element, name) => tidy(element.getAttribute(name));
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true });

  // Passwords

  const remember = (field) => passwords.set(field, field.value || passwords.get(field) || "");
  const isPassword = (element) =>
    ["input", "textarea"].includes(element.localName) &&
    (passwords.has(element) || element.type === "password" ||
      (/^(text|textarea|tel|number)$/.test(element.type) &&
        (/-password/.test(element.autocomplete) ||
          /(passw(or)?d|pwd|passphrase|passcode)\W*$/im.test(`${element.name}\n${element.id}`) ||
          /disc|circle|square/.test(getComputedStyle(element).webkitTextSecurity))));
  const secrets = () => {
    for (const element of elements()) if (isPassword(element)) remember(element);
    return [...new Set(passwords.values())].filter((value) => value.length >= SHORTEST_SECRET);
  };
  const holds = (text, known) => known.some((secret) => String(text ?? "").includes(secret));
  const textsOf = (element) => [element.value, ...[...element.childNodes].map((n) => n.nodeValue)];
  const showsSecret = (element, known) =>
    isPassword(element) || textsOf(element).some((text) => holds(text, known));

  // Marking for a snapshot

  const set = (element, name, value) => {
    const old = element.getAttribute(name);
    undo.push(() => old === null ? element.removeAttribute(name) : element.setAttribute(name, old));
    element.setAttribute(name, value);
  };
  const restyle = ({ style }, values) => {
    for (const [name, value] of Object.entries({ "transition-property": "none", ...values })) {
      const old = [style.getPropertyValue(name), style.getPropertyPriority(name)];
      undo.push(() => style.setProperty(name, ...old));
      style.setProperty(name, value, "important");
    }
  };
  const restore = () => {
    note(observer.takeRecords());
    for (const step of undo.splice(0).reverse()) step();
    observer.takeRecords();
  };
  const hasName = (element) =>
    tidy(element.textContent) || element.shadowRoot ||
    element.matches("[aria-label], [aria-labelledby], [title], [alt]:not([alt=''])") ||
    element.querySelector("[aria-label], [title], [alt]:not([alt='']), slot");
  // What the markup says of a thing with no words, such as an icon.
  const hint = (element) => {
    const words = [element, ...element.querySelectorAll("img, svg, use, i, span")].slice(0, 3)
      .flatMap((each) => [
        attribute(each, "id"),
        ...attribute(each, "class").split(" ").slice(0, 3),
        /^(?!data:).*?([^/#?]*)(\?.*)?$/.exec(attribute(each, "src"))?.[1],
        each.localName === "use" && each.href.baseVal.split("#").pop(),
      ]);
    return `(${tidy([...new Set(words.filter(Boolean))].join(" ")).slice(0, 60) || element.localName})`;
  };
  const isClickable = (element) => {
    const { cursor } = getComputedStyle(element), parent = parentOf(element);
    if (element.matches(STRUCTURE) && !element.matches("[role=img], [role=presentation]")) return false;
    if (element.localName === "summary") return true;
    if (element.localName === "label" && element.control) return !isShown(element.control);
    if (CURSORS.test(cursor) && parent && getComputedStyle(parent).cursor !== cursor) return true;
    const isActive = listening.has(element) || EVENTS.some((type) => element[`on${type}`]) ||
      element.matches("[draggable=true], [tabindex='0']");
    return isActive && element.getElementsByTagName("*").length <= MOST_DESCENDANTS;
  };
  const markField = (field) => {
    if (/^(submit|button|reset|image)$/.test(field.type)) return;
    const label = attribute(field, "aria-label") || tidy(field.labels?.[0]?.innerText);
    if (/^(date|time|month|week|color|file)/.test(field.type)) {
      const files = [...(field.files ?? [])].map((file) => file.name);
      set(field, "aria-label", `${label} (${[field.type, ...files].join(": ")})`);
    } else if (!label && !field.matches("[aria-labelledby], [title]")) {
      const name = attribute(field, "name") || attribute(field, "id") || field.type;
      set(field, "aria-label", attribute(field, "placeholder") || `(${name})`);
    }
    // The snapshot folds a value's white space, and gives only the placeholder as it is.
    if (field.readOnly || field.value !== tidy(field.value)) {
      set(field, "placeholder", `\ue000${field.readOnly ? "r" : "w"}${field.value}`);
    }
  };
  const markOne = (element, known) => {
    const role = attribute(element, "role");
    if (role === PASSWORD) set(element, "role", "list");
    if (isPassword(element) || (element.localName === "input" && holds(element.value, known))) {
      return set(element, "role", PASSWORD);
    }
    if (!isShown(element)) return;
    if (element.isContentEditable && !parentOf(element)?.isContentEditable) {
      return set(element, "role", EDITABLE);
    }
    if (element.matches("input, select, textarea")) return markField(element);
    if (element.matches("progress[value], meter, [aria-valuenow]")) {
      const value = ["aria-valuetext", "aria-valuenow", "value"]
        .map((name) => attribute(element, name)).find(Boolean);
      return set(element, "aria-label", `${attribute(element, "aria-label")} (${value})`);
    }
    const isControl = element.matches(CONTROLS);
    if (!isControl && element.closest("a[href], button, [role=button], [role=link]")) return;
    const isMarked = !isControl && (role === EDITABLE || isClickable(element));
    if (isMarked) set(element, "role", CLICKABLE);
    if (isMarked && element.control?.checked) {
      set(element, "aria-label", `${tidy(element.innerText)} (checked)`);
    } else if ((isMarked || isControl || element.matches("canvas, img:not([alt])")) && !hasName(element)) {
      set(element, "aria-label", hint(element));
    }
  };

  // Scrolling

  const canScroll = (element, sideways) =>
    (sideways ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight) > 1 &&
    (element === document.scrollingElement ||
      /auto|scroll/.test(getComputedStyle(element)[sideways ? "overflowX" : "overflowY"]));
  const scroller = (start, sideways) => {
    for (let each = start; each; each = parentOf(each)) if (canScroll(each, sideways)) return each;
    const area = (each) => each.clientWidth * each.clientHeight;
    return [...elements()].filter((each) => canScroll(each, sideways))
      .sort((a, b) => area(b) - area(a))[0];
  };

  const api = Object.freeze({
    id: () => id,
    quietFor: () => (document.readyState !== "complete" || document.getAnimations().some((each) =>
      each.playState === "running" && each.effect?.getComputedTiming().endTime < 2000)
      ? 0 : performance.now() - changedAt),
    // Null if there is more to the page than a few words.
    fewWords() {
      const words = tidy(document.body?.innerText);
      if (!document.scripts.length || words.length > 200) return null;
      return words || ([...elements()].some((each) => each.matches(`${CONTROLS}, canvas`)) ? null : "");
    },
    mark() {
      restore();
      const known = secrets();
      for (const element of [...elements()]) {
        // A form's fields hide its own properties by their names.
        try { markOne(element, known); } catch {}
      }
      observer.takeRecords();
      return id;
    },
    texts: () => [...elements()].flatMap(textsOf).join("\n"),
    hideSecrets(others) {
      restore();
      const known = [...secrets(), ...others];
      for (const element of elements()) {
        if (element.type === "password" || !showsSecret(element, known)) continue;
        restyle(element, { filter: "contrast(0)", "background-color": "gray", "-webkit-text-security": "disc" });
      }
      return id;
    },
    conceal(frame) {
      const wasShown = isShown(frame) && frame.clientHeight > 1;
      restyle(frame, { visibility: "hidden" });
      observer.takeRecords();
      return wasShown;
    },
    restore() {
      restore();
      return secrets();
    },
    facts(element) {
      while (shadowOf(element)?.activeElement) element = shadowOf(element).activeElement;
      const field = element.control ?? element, known = secrets();
      return {
        tag: field.localName,
        type: field.localName === "input" ? field.type : "",
        words: tidy(attribute(element, "aria-label") || element.labels?.[0]?.innerText ||
          (element.localName === "body" ? "" : element.innerText)).slice(0, 500),
        link: String(element.closest("a[href]")?.protocol ?? ""),
        isDownload: Boolean(element.closest("a[href][download]")),
        isSecret: showsSecret(field, known),
        isEditable: field.matches("input, textarea") || element.isContentEditable === true,
        isLocked: Boolean(field.readOnly) || field.matches(":disabled"),
        hasFrame: element.matches("iframe, frame, object, embed") ||
          [...elements(shadowOf(element) ?? element)].some((each) => each.matches("iframe, frame")),
        options: [...(field.options ?? [])].map((option) => tidy(option.label)),
        secrets: known,
      };
    },
    // A styled checkbox lies under its label, or is too small to hit.
    clickTarget(element) {
      if (!element.matches("[type=checkbox], [type=radio]")) return element;
      const { x, y, width, height } = element.getBoundingClientRect();
      const hit = element.getRootNode().elementFromPoint(x + width / 2, y + height / 2);
      return (hit !== element && [...element.labels].find(isShown)) || element;
    },
    scroll(element, direction) {
      const sideways = direction === "left" || direction === "right";
      const box = scroller(element, sideways);
      if (!box) return 100;
      const size = sideways ? box.clientWidth : box.clientHeight;
      const whole = sideways ? box.scrollWidth : box.scrollHeight;
      const by = { top: -whole, bottom: whole, up: -0.8 * size, left: -0.8 * size }[direction];
      box.scrollBy({ [sideways ? "left" : "top"]: by ?? 0.8 * size, behavior: "instant" });
      return Math.round(100 * Math.abs(sideways ? box.scrollLeft : box.scrollTop) / (whole - size));
    },
  });

  watch(document);
  addEventListener("input", (event) => {
    const [field] = event.composedPath();
    if (isPassword(field)) remember(field);
  }, true);
  for (const type of ["copy", "cut", "dragstart"]) {
    addEventListener(type, (event) => {
      if (holds(getSelection(), secrets())) event.preventDefault();
    }, true);
  }
  // A dialog may open before the page was first read, when its passwords are not known outside.
  for (const name of ["alert", "confirm", "prompt"]) {
    window[name] = new Proxy(window[name], {
      apply: (original, self, [message = "", ...rest]) => Reflect.apply(original, self, [
        secrets().reduce((text, secret) => text.replaceAll(secret, "[password]"), String(message)),
        ...rest,
      ]),
    });
  }
  after(EventTarget.prototype, "addEventListener", (target, [type]) => {
    if (target instanceof Element && EVENTS.includes(type)) listening.add(target);
  });
  after(Element.prototype, "attachShadow", (host, _, root) => {
    roots.set(host, root);
    watch(root);
  });
  Object.defineProperty(window, KEY, { value: api });
  return api;
})()
