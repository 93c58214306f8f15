// The card in which one doubt is settled: its crop, its value and its candidates.

// A long line would shrink beside its value, so it stands above it.
const isWide = ([x0, y0, x1, y1]) => x1 - x0 > 9 * (y1 - y0);

function selectDoubt(input, { word, start }) {
  if (!word) return input.select();
  const spelling = word.text.replace(/-+$/, "") || word.text;
  const places = [input.value.lastIndexOf(spelling, start), input.value.indexOf(spelling, start)].filter((at) => at >= 0);
  const [at] = places.sort((a, b) => Math.abs(a - start) - Math.abs(b - start)); // earlier edits may have shifted it
  if (at !== undefined) input.setSelectionRange(at, at + spelling.length);
}

// It is drawn anew for each visit, and the box's answers never touch what is being typed.
function Entry({ sitting, label }) {
  const { step, pin } = sitting;
  const input = useRef();
  const [text, setText] = useState(sitting.textOf(step.place));
  const choices = useMemo(() => {
    const asRead = indexResult(sitting.held).fields.get(step.place)?.field;
    return [...new Set([text, ...(asRead?.candidates ?? []), step.suggestion])].filter(Boolean);
  }, []);
  useLayoutEffect(() => {
    input.current.value = text;
    if (pin.browsing) return;
    selectDoubt(input.current, step);
    input.current.focus({ preventScroll: true });
  }, []);
  // None of a value may be out of sight when it is accepted.
  useLayoutEffect(() => {
    const { style } = input.current;
    style.height = "auto";
    style.height = `${input.current.scrollHeight + input.current.offsetHeight - input.current.clientHeight}px`;
  });
  const enter = (next) => {
    setText(next);
    sitting.change(step.place, next);
  };
  const replace = (next) => {
    input.current.value = next;
    input.current.select();
    input.current.focus();
    enter(next);
  };
  const onKeyDown = (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by || event.altKey || event.isComposing || choices.length < 2) return;
    event.preventDefault();
    replace(choices.at((choices.indexOf(text) + by) % choices.length));
  };
  const tick = ({ index, 0: mark }) => replace(text.slice(0, index) + (mark[0] === "☐" ? "☑" : "☐") + text.slice(index + 1));
  return html`
    <textarea id="value" ref=${input} rows="1"
      aria-label=${label} aria-describedby="why" spellcheck=${false} autocomplete="off"
      onInput=${({ target }) => enter(target.value)} onKeyDown=${onKeyDown} />
    <div class="tools">
      ${choices.length > 1 && choices.map((choice) => html`<button aria-pressed=${choice === text} onClick=${() => replace(choice)}>${choice}</button>`)}
      ${choices.length > 1 && html`<span class="hint"><kbd>↑</kbd> <kbd>↓</kbd> to pick</span>`}
      ${[...text.matchAll(/[☐☑][^☐☑\n]{0,24}/g)].map(
        (box) => html`<button aria-pressed=${box[0][0] === "☑"} onClick=${() => tick(box)}>${box[0]}</button>`,
      )}
    </div>`;
}

// The button that adds a table's row, or takes out a line item.
function RowTool({ station, sitting }) {
  const [table, first, second] = sitting.step.place.split("/");
  const { result, pin } = sitting;
  const remove = () => {
    const row = `${table}/${first}/${second}/`;
    for (const name of Object.keys(result.documents[first][table][second] ?? {})) sitting.change(row + name, "");
    for (const { id, place } of sitting.doubts) if (place.startsWith(row)) sitting.seen.add(id);
    sitting.visit(sitting.open[0] ?? null);
    station.draw();
  };
  const add = () =>
    station.act(async () => {
      const block = `${first}/${second}`;
      const listCells = () => sitting.result.find(`text/${block}`).cells.map((_, number) => `text/${block}/${number}`);
      const before = listCells().length;
      await sitting.change(`row/${block}/${pin.row}`, "");
      if (listCells().length > before) sitting.addDoubts(listCells().slice(before));
    });
  if (table in ROW_TABLES) return html`<button onClick=${remove}>Remove row</button>`;
  return pin.kind === "cell" && html`<button onClick=${add}>Add row below</button>`;
}

function Editor({ station, sitting, pictureOf }) {
  const { step, pin, doubts, open, result } = sitting;
  const main = useRef();
  const editable = step && sitting.textOf(step.place) !== undefined;
  useLayoutEffect(() => {
    if (!station.dialog && !pin?.browsing) (document.getElementById("value") ?? main.current).focus({ preventScroll: true });
  }, [sitting, sitting.visits, station.dialog]);
  const page = result.byIndex.get(pin?.page);
  const label = step ? result.find(step.place)?.label ?? inWords(step.place.split("/").at(-1)) : "Nothing is left to check";
  const count = doubts.includes(step) ? `Doubt ${doubts.indexOf(step) + 1} of ${doubts.length}` : `${counted(open.length, "doubt")} left`;
  const crop = page && pin.bbox && pictureOf(page.index);
  return html`
    <section class="editor ${step ? (step.firm === undefined ? "review" : "rescan") : "accepted"}" aria-label="Editor">
      <header><h2>${label}</h2><span class="chip" id="progress">${count}</span></header>
      <div class="pairing ${crop && isWide(uprightBox(frameOf(page, pin.bbox), pin)) ? "stacked" : ""}">
        ${crop && html`<${Crop} page=${page} picture=${crop} spot=${pin} />`}
        <div>
          ${editable && html`<${Entry} key="${sitting.id} ${sitting.visits}" sitting=${sitting} label=${label} />`}
          <p id="why" aria-live="polite">${drawMessage(step?.message ?? "")}</p>
        </div>
      </div>
      <div class="tools">
        <button class="main" ref=${main} onClick=${() => station.proceed()}>
          ${!step ? "Approve" : step.firm === false ? "It is right as it is" : "Accept"} <kbd>Enter</kbd>
        </button>
        <button disabled=${!doubts.length} onClick=${() => station.move(-1)}>Previous <kbd>Alt ↑</kbd></button>
        <button disabled=${!doubts.length} onClick=${() => station.move(1)}>Next <kbd>Alt ↓</kbd></button>
        ${step && html`<${RowTool} station=${station} sitting=${sitting} />`}
      </div>
    </section>`;
}
