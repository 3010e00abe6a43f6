// Runs before a page's own scripts, and reports what they are doing. waiting.py decides what that means.
(placeholderPattern) => {
  if (window !== top) return;
  const { setTimeout, setInterval, clearTimeout, requestAnimationFrame, cancelAnimationFrame } = window;
  const now = performance.now.bind(performance);
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), pause(1000)]);
  const placeholder = new RegExp(`^(?:${placeholderPattern})$`, "i");
  const isPlaceholder = (text) => text.length < 70 && placeholder.test(text);

  // Work that is still to come.
  const timers = new Map();
  const frames = new Set();
  const channels = new Set();
  let stopped = false;

  const watchTimers = (start, repeats) => (callback, delay, ...rest) => {
    if (stopped) return 0;
    const timer = { due: now() + (+delay || 0), repeats };
    const id = start(() => {
      if (repeats) timer.due = now() + (+delay || 0);
      else timers.delete(id);
      typeof callback === "function" ? callback.apply(window, rest) : (0, eval)(String(callback));
    }, delay);
    timers.set(id, timer);
    return id;
  };
  window.setTimeout = watchTimers(setTimeout, false);
  window.setInterval = watchTimers(setInterval, true);
  window.clearTimeout = window.clearInterval = (id) => {
    timers.delete(+id);
    clearTimeout(id);
  };
  window.requestAnimationFrame = (callback) => {
    if (stopped) return 0;
    const id = requestAnimationFrame((time) => {
      frames.delete(id);
      callback(time);
    });
    frames.add(id);
    return id;
  };
  // A tab that draws nothing may never be thought idle.
  window.requestIdleCallback = (callback) =>
    window.setTimeout(() => {
      const end = now() + 50;
      callback({ didTimeout: false, timeRemaining: () => Math.max(0, end - now()) });
    }, 1);
  window.cancelIdleCallback = window.clearTimeout;
  window.cancelAnimationFrame = (id) => {
    frames.delete(id);
    cancelAnimationFrame(id);
  };
  for (const name of ["WebSocket", "EventSource", "Worker"]) {
    window[name] = new Proxy(window[name], {
      construct(...call) {
        const channel = Reflect.construct(...call);
        channels.add(channel);
        return channel;
      },
    });
  }

  // Tabs draw nothing until a page depends on it. Layout is still computed whenever a script asks.
  let watchesLayout = false;
  const drawn = [
    [IntersectionObserver.prototype, "observe"],
    [ResizeObserver.prototype, "observe"],
    [Document.prototype, "startViewTransition"],
    [Element.prototype, "animate"],
  ];
  for (const [owner, name] of drawn) {
    const original = owner[name];
    owner[name] = function (...call) {
      watchesLayout = true;
      return original.apply(this, call);
    };
  }
  const { addEventListener: listen } = EventTarget.prototype;
  EventTarget.prototype.addEventListener = function (...call) {
    watchesLayout ||= /^(animation|transition|contentvisibility)/.test(call[0]);
    return listen.apply(this, call);
  };
  const needsFrames = () => watchesLayout || frames.size > 0 || scrollY > 0;

  // Chromium never reports the end of an answer that nobody reads.
  const unread = new Map();
  const { fetch } = window;
  const { clone } = Response.prototype;
  window.fetch = async (...call) => {
    if (stopped) return new Promise(() => {});
    const response = await fetch(...call);
    unread.set(response, response.url || URL.parse(call[0].url ?? call[0], document.baseURI)?.href);
    return response;
  };
  Response.prototype.clone = function () {
    unread.delete(this);
    return clone.call(this);
  };
  function unreadUrls() {
    for (const response of unread.keys()) if (response.bodyUsed) unread.delete(response);
    return [...new Set(unread.values())];
  }

  // Nothing may take the page away, or hold on to the tab when the next one comes.
  window.open = () => null;
  window.print = () => {};
  const file = /\.(zip|gz|7z|rar|exe|msi|dmg|apk|iso|bin|pdf|csv|docx?|xlsx?|mp[34])$/i;
  window.navigation?.addEventListener("navigate", (event) => {
    const download = event.downloadRequest !== null || file.test(new URL(event.destination.url).pathname);
    if (stopped || (download && !event.destination.sameDocument)) event.preventDefault();
  });
  for (const name of ["pagehide", "visibilitychange"]) {
    addEventListener(name, (event) => event.stopImmediatePropagation(), true);
  }

  // Progress is a change to a node that had not changed before, or a page larger than it ever was.
  // A clock, a spinner or a carousel therefore soon makes none.
  const shadows = new Map();
  const changedNodes = new WeakSet();
  const seen = { changes: 0, progress: 0, growth: 0, size: 0, measured: -1 };
  const observer = new MutationObserver((records) => {
    seen.changes++;
    for (const { target, type } of records) {
      const node = type === "characterData" ? (target.parentNode ?? target) : target;
      if (!changedNodes.has(node)) seen.progress++;
      changedNodes.add(node);
    }
  });
  const observe = (root) =>
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  const addShadow = (root) => {
    shadows.set(root.host, root);
    observe(root);
    return root;
  };
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    return addShadow(attachShadow.call(this, options));
  };
  const addDeclaredShadows = (root) => {
    for (const { shadowRoot } of root.querySelectorAll("*")) {
      if (shadowRoot) addDeclaredShadows(addShadow(shadowRoot));
    }
  };
  let parsed = false;
  const whenLoaded = new Promise((resolve) => {
    document.addEventListener("readystatechange", () => {
      if (!parsed) {
        observe(document);
        addDeclaredShadows(document);
        parsed = true;
      }
      if (document.readyState === "complete") resolve();
    });
  });
  const roots = () => [document, ...[...shadows.values()].filter((root) => root.isConnected)];

  function measure() {
    if (seen.measured === seen.changes) return;
    seen.measured = seen.changes;
    let size = 0;
    for (const root of roots()) {
      size += root.querySelectorAll("*").length + (root.body ?? root).textContent?.length || 0;
    }
    if (size > seen.size) Object.assign(seen, { size, growth: seen.growth + 1, progress: seen.progress + 1 });
  }

  // The document as it is shown: shadow trees stand in their hosts, so that plain selectors reach them.
  function flattened() {
    if (!shadows.size) return document;
    const copy = document.implementation.createHTMLDocument();
    const copyInto = (parent, node) => {
      if (node instanceof HTMLSlotElement && node.assignedNodes().length) {
        return node.assignedNodes().forEach((assigned) => copyInto(parent, assigned));
      }
      const clone = parent.appendChild(copy.importNode(node, node instanceof HTMLTemplateElement));
      for (const child of (shadows.get(node) ?? node).childNodes) copyInto(clone, child);
    };
    copy.documentElement.remove();
    copyInto(copy, document.documentElement);
    return copy;
  }

  function select(root, { expression, xpath }) {
    if (!xpath) return [...root.querySelectorAll(expression)];
    const result = root.evaluate(expression, root);
    if (result.resultType !== XPathResult.UNORDERED_NODE_ITERATOR_TYPE) {
      const member = ["", "numberValue", "stringValue", "booleanValue"][result.resultType];
      return result[member] ? [new Text(String(result[member]))] : [];
    }
    const nodes = [];
    for (let node; (node = result.iterateNext()); ) nodes.push(node);
    return nodes;
  }

  function holdsValue(node) {
    const text = node.textContent.trim();
    if (text) return !isPlaceholder(text);
    return node instanceof Element && node.matches("[src], [href], [content], [value], [datetime]");
  }

  function lacks(view, field) {
    try {
      return !select(view, field).some(holdsValue);
    } catch {
      return false; // Maps have selectors that browsers do not, and those cannot be waited for.
    }
  }

  function content(view) {
    const found = { text: false, placeholder: view.querySelector("[aria-busy=true]") !== null };
    const walker = view.createTreeWalker(view.body ?? view, NodeFilter.SHOW_TEXT);
    for (let node; !(found.text && found.placeholder) && (node = walker.nextNode()); ) {
      const text = node.data.trim();
      const waiting = isPlaceholder(text);
      if (!text || (found.text && !waiting)) continue;
      if (node.parentElement.closest("script, style, noscript, nav, header, footer")) continue;
      if (!waiting) found.text = true;
      else if (view !== document || node.parentElement.checkVisibility()) found.placeholder = true;
    }
    return found;
  }

  function nextTimer(withBackground) {
    const refresh = document.querySelector("meta[http-equiv=refresh i][content*=url i]");
    let due = refresh ? now() + 1000 * parseFloat(refresh.content) || 0 : Infinity;
    for (const timer of timers.values()) {
      if (withBackground || !timer.background) due = Math.min(due, timer.due);
    }
    return due === Infinity ? null : Math.max(0, due - now()) / 1000;
  }

  // Intervals that ran before a click or scroll are not what brings its items, once some have come.
  let growthBeforeAction = Infinity;
  function beginAction() {
    growthBeforeAction = seen.growth;
    for (const timer of timers.values()) timer.background = timer.repeats;
  }

  // A screen at a time, since parts in the middle of a page also load when they come into view.
  // The last screens are always gone through again: a list's end may lie well above the footer's.
  async function scrollToEnd(box) {
    const screen = Math.max(box.clientHeight, 100);
    const end = box.scrollHeight - box.clientHeight;
    const tail = Math.max(0, end - 5 * screen);
    let top = Math.min(box.scrollTop, tail);
    const stride = Math.max(screen, (tail - top) / 50);
    for (; top < end + screen; top = top < tail ? Math.min(top + stride, tail) : top + screen) {
      box.scrollTo({ top, behavior: "instant" });
      await nextFrame();
      await nextFrame();
    }
  }

  let verdict = {};
  const sensors = {
    async look(fields, delay, drawing) {
      if (document.readyState !== "complete") await Promise.race([whenLoaded, pause(200)]);
      await pause(delay * 1000);
      // Observers are told at the next frame, however long a busy machine takes to draw it.
      if (watchesLayout && drawing) await nextFrame();
      if (!parsed || stopped || location.protocol === "about:") return null;
      measure();
      if (verdict.changes !== seen.changes) {
        const view = flattened();
        const { text, placeholder } = content(view);
        const empty = fields.length ? fields.some((field) => lacks(view, field)) : !text;
        verdict = { changes: seen.changes, empty, placeholder };
      }
      return {
        ...verdict,
        progress: seen.progress,
        growth: seen.growth,
        unread: unreadUrls(),
        needs_frames: needsFrames(),
        loaded: document.readyState === "complete",
        next_timer: nextTimer(seen.growth <= growthBeforeAction),
        streaming: frames.size > 0 || [...channels].some(({ readyState }) => !(readyState >= 2)),
      };
    },

    has: (selector) => select(flattened(), selector).some((node) => !isPlaceholder(node.textContent.trim())),

    async scroll() {
      beginAction();
      const scrolls = (box) =>
        box.scrollHeight > box.clientHeight && /auto|scroll/.test(getComputedStyle(box).overflowY);
      const boxes = roots().flatMap((root) => [...root.querySelectorAll("*")].filter(scrolls));
      const page = document.scrollingElement ?? document.documentElement;
      for (const box of new Set([page, ...boxes.slice(0, 5)])) await scrollToEnd(box);
      // A list shorter than the window cannot move, yet may be listening.
      if (scrollY === 0) document.dispatchEvent(new Event("scroll", { bubbles: true }));
      return true;
    },

    click(selector) {
      const button = (selector.xpath ? [document] : roots())
        .flatMap((root) => select(root, selector))
        .findLast((node) => node.checkVisibility?.({ visibilityProperty: true }) && !node.disabled);
      if (!button) return false;
      beginAction();
      button.click();
      return true;
    },

    // The last call. The page then does nothing more, until the tab is given its next one.
    finish(maxLength) {
      const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
      const html = doctype + (flattened().documentElement?.outerHTML ?? "");
      stopped = true;
      observer.disconnect();
      timers.forEach((_, id) => clearTimeout(id));
      frames.forEach((id) => cancelAnimationFrame(id));
      channels.forEach((channel) => (channel.terminate ?? channel.close).call(channel));
      XMLHttpRequest.prototype.send = () => {};
      window.stop();
      return html.length > maxLength ? null : html.toWellFormed();
    },
  };
  Object.defineProperty(window, "__pagelake", { value: sensors });
}
