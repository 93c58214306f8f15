// The scan beside the results. A pin holds one place, and lights it on both sides.

const PAGES_AT_ONCE = 4; // a long file is drawn bit by bit, so that it opens at once and can be searched

const twinsOf = (place, within = document) => [...within.querySelectorAll(`[data-place="${CSS.escape(place)}"]`)];

document.addEventListener("pointerover", ({ target }) => {
  for (const lit of document.querySelectorAll("[data-lit]")) lit.removeAttribute("data-lit");
  const place = target.closest("[data-place]")?.dataset.place;
  if (place) for (const twin of twinsOf(place)) twin.setAttribute("data-lit", "");
});

function usePrinting() {
  const [printing, setPrinting] = useState(false);
  useEffect(() => {
    const note = (event) => setPrinting(event.type === "beforeprint");
    const events = ["beforeprint", "afterprint"];
    events.forEach((name) => addEventListener(name, note));
    return () => events.forEach((name) => removeEventListener(name, note));
  }, []);
  return printing;
}

// The element that an arrow key leads to: within a table by its grid, elsewhere in reading order.
function findNeighbour(pane, from, key) {
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[key];
  const all = [...pane.querySelectorAll("[data-place]")];
  const at = all.indexOf(from);
  if (!step || at < 0) return step && all[0];
  const ahead = step > 0 ? all.slice(at + 1) : all.slice(0, at).reverse();
  const table = /Up|Down/.test(key) && from.closest("table");
  return ahead.find((other) => !table || !table.contains(other) || other.dataset.column === from.dataset.column);
}

function Results({ result, index, pin, onPin, onPage, pictureOf, tools }) {
  const pane = useRef();
  const printing = usePrinting();
  const [count, setCount] = useState(1);
  const complete = printing || count >= result.pages.length;
  const visited = useMemo(() => new Set(), [result.ticket]).add(index);
  useEffect(() => {
    const drawMore = () => setCount(count + PAGES_AT_ONCE);
    if (!complete && document.readyState === "complete") setTimeout(drawMore);
    else if (!complete) addEventListener("load", drawMore, { once: true });
  }, [count, complete]);

  // It is set here, and not where each element is drawn, so that a pin redraws nothing.
  const markTwins = () => {
    for (const old of pane.current.querySelectorAll("[aria-current]")) old.removeAttribute("aria-current");
    const twins = pin ? twinsOf(pin.place, pane.current) : [];
    for (const twin of twins) twin.setAttribute("aria-current", "true");
    return twins;
  };
  useLayoutEffect(() => void markTwins(), [result]);
  useLayoutEffect(() => {
    const [twin] = markTwins();
    if (!twin || pin.fromResults) return;
    twin.scrollIntoView({ block: pin.bbox || pin.field ? "nearest" : "start", inline: "nearest" });
  }, [pin]);

  const onClick = ({ target }) => {
    const { go, show } = target.closest("button")?.dataset ?? {};
    if (go) onPin(go);
    else if (show) document.getElementById(show)?.focus();
    else if (!target.closest("button, select") && getSelection().isCollapsed) {
      const place = target.closest("[data-place]")?.dataset.place;
      if (place) onPin(place, { fromResults: true });
    }
  };
  const onKeyDown = (event) => {
    const { target, key } = event;
    if (event.altKey || event.ctrlKey || target.matches(".scroller, select")) return;
    const current = target.closest("[data-place]") ?? pane.current.querySelector("[aria-current]");
    const entered = key === "Enter" && target === current;
    const next = entered ? current : findNeighbour(pane.current, current, key);
    if (!next) return;
    event.preventDefault();
    next.focus();
    onPin(next.dataset.place, { fromResults: true, browsing: !entered });
  };
  // The scan follows the reader, unless what is pinned is still in sight.
  const onScroll = () => {
    const { top, bottom, height } = pane.current.getBoundingClientRect();
    const inSight = (element) => element.getBoundingClientRect().bottom > top && element.getBoundingClientRect().top < bottom;
    if ([...pane.current.querySelectorAll("[aria-current]")].some(inSight)) return;
    const card = [...pane.current.querySelectorAll(".page")].find((one) => one.getBoundingClientRect().bottom > top + height / 3);
    if (card) onPage(Number(card.dataset.page));
  };
  const documents = useMemo(
    () => result.documents.map((_, number) => html`<${DocumentCard} result=${result} number=${number} tools=${tools} />`),
    [result],
  );
  const joined = useMemo(() => complete && result.tables.map((table, number) => drawJoined(result, table, number)), [result, complete]);
  return html`
    <div class="results" ref=${pane} tabindex="0" role="region" aria-label="Results. Arrows move the pin." aria-busy=${!complete}
      onClick=${onClick} onScroll=${onScroll} onKeyDown=${onKeyDown}>
      ${documents}
      ${result.pages.map((page, at) => html`<${PageCard} key=${page.index} result=${result} page=${page}
        drawn=${complete || at < count || visited.has(page.index)} picture=${printing && pictureOf(page.index)} />`)}
      ${joined}
    </div>`;
}

// Which page is shown, and what is pinned.
function usePin(result) {
  const [state, setState] = useState({ index: result.pages[0]?.index, pin: null });
  const onPage = (index) => setState((old) => (old.index === index ? old : { ...old, index }));
  const onPin = (place, more) =>
    setState((old) => {
      const pin = { place, ...result.find(place), ...more };
      return { pin, index: result.byIndex.has(pin.page) ? pin.page : old.index };
    });
  return { result, ...state, onPin, onPage };
}

function Pager({ result, index, onPin }) {
  const at = result.pages.findIndex((page) => page.index === index);
  const go = (page) => page && onPin(`page/${page.index}`);
  useLayoutEffect(() => {
    const onKeyDown = (event) => {
      const step = { PageDown: 1, PageUp: -1 }[event.key];
      if (!step || event.ctrlKey || result.pages.length < 2) return;
      event.preventDefault();
      go(result.pages[at + step]);
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
  const options = useMemo(
    () => result.pages.map((page) => html`<option value=${page.index}>
      Page ${page.index + 1}${page.status === "error" ? ", failed" : page.review.length ? ", flagged" : ""}
    </option>`),
    [result],
  );
  return html`<span class="pager">
    <button aria-label="Previous page" disabled=${at < 1} onClick=${() => go(result.pages[at - 1])}>‹</button>
    <select aria-label="Go to page" value=${index} onChange=${({ target }) => onPin(`page/${target.value}`)}>${options}</select>
    <button aria-label="Next page" disabled=${at + 1 >= result.pages.length} onClick=${() => go(result.pages[at + 1])}>›</button>
  </span>`;
}
