// The station's page, and its keys.

function drawAdders(station, number, table) {
  const { sitting } = station;
  const { blank_fields, blank_item } = sitting.held.audits[number];
  const { fields, line_items } = sitting.result.documents[number];
  const add = (places) => {
    for (const place of places) sitting.change(place, "");
    sitting.addDoubts(places);
    station.draw();
  };
  const columns = Object.keys(blank_item).map((name) => `line_items/${number}/${line_items.length}/${name}`);
  if (table === "line_items") return columns.length > 0 && html`<button onClick=${() => add(columns)}>Add line item</button>`;
  const absent = Object.keys(blank_fields).filter((name) => !(name in fields));
  return table === "fields" && absent.length > 0 && html`<details>
    <summary>Add a field</summary>
    <div class="tools">${absent.map((name) => html`<button onClick=${() => add([`fields/${number}/${name}`])}>${inWords(name)}</button>`)}</div>
  </details>`;
}

function Workplace({ station, sitting, pictureOf, pinning }) {
  const { index, turns, result } = sitting;
  const page = result.byIndex.get(index);
  const readTurned = () => {
    const absolute = Object.entries(turns).filter(([, turn]) => turn).map(([at, turn]) => [at, (result.byIndex.get(Number(at)).rotation + turn) % 360]);
    station.readAgain({ turns: Object.fromEntries(absolute) });
  };
  return html`
    <${Scan} ...${pinning} page=${page} picture=${pictureOf(index)} turn=${turns[index]}>
      <button onClick=${() => station.turn()}>Turn <kbd>Alt T</kbd></button>
      ${turns[index] > 0 && html`<button class="main" onClick=${readTurned}>Read it this way up</button>`}
      ${sitting.held.neighbours && html`<button onClick=${() => station.openDialog({ kind: "cuts" })}>Cuts and kind</button>`}
      ${result.pages.length > 1 && html`<${Pager} ...${pinning} />`}
    <//>
    <div class="desk">
      <${Editor} station=${station} sitting=${sitting} pictureOf=${pictureOf} />
      <${Results} key=${sitting.ticket} ...${pinning} pictureOf=${pictureOf} tools=${(...where) => drawAdders(station, ...where)} />
    </div>`;
}

function StationPage({ station }) {
  const { sitting, queue, dialog, fault, notice } = station;
  const pictureOf = (index) => {
    const entry = loadPicture(sitting.ticket, index);
    if (entry.url === undefined) entry.loaded.then(station.draw);
    return entry.url;
  };
  const onPin = (place, how) => {
    sitting.visit(sitting.open.find((doubt) => doubt.place === place) ?? { place }, how);
    station.draw();
  };
  const onPage = (index) => index !== sitting.index && ((sitting.index = index), station.draw());
  const pinning = sitting && { result: sitting.result, index: sitting.index, pin: sitting.pin, onPin, onPage };
  const unsaved = sitting?.fault && `Your last changes are not saved: ${sitting.fault.message}. Keep this window open.`;
  const drawButton = (label, key, action, enabled = sitting) =>
    html`<button disabled=${!enabled} onClick=${(event) => event.detail < 2 && action()}>${label} <kbd>${key}</kbd></button>`;
  return html`
    <header class="bar">
      <h1>Pagebox review</h1>
      <button class="chip" id="count" disabled=${!queue} onClick=${() => station.openDialog({ kind: "queue" })}>${queue?.length ?? "…"} waiting</button>
      ${sitting && html`<span id="sender">from <b>${sitting.held.sender}</b></span>`}
      ${sitting && !sitting.held.held.length && html`<span class="chip review">already decided</span>`}
      <span class="hint" id="saved">${sitting?.draft.changes.length > 0 && (sitting.saving || sitting.unsaved ? "saving" : "saved")}</span>
      <span class="actions tools">
        ${drawButton("Back", "Alt B", station.goBack, station.history.length)} ${drawButton("Skip", "Alt S", station.skip)}
        ${drawButton("Reject", "Alt R", station.reject)} ${drawButton("Approve", "Ctrl Enter", station.approve)}
      </span>
      <p class="notice rescan" role="alert">${drawMessage(unsaved || fault || notice)}</p>
    </header>
    <main data-ticket=${sitting?.ticket}>
      ${sitting
        ? html`<${Workplace} station=${station} sitting=${sitting} pictureOf=${pictureOf} pinning=${pinning} />`
        : html`<p class="idle">${!queue || station.busy ? "" : queue.length ? "No document is free." : "Nothing is waiting."}</p>`}
      ${dialog && html`<${Dialog} key=${dialog.kind} station=${station} pictureOf=${pictureOf} />`}
    </main>`;
}

const station = new Station((state) => render(html`<${StationPage} station=${state} />`, document.getElementById("root")));

addEventListener("keydown", (event) => {
  if (event.isComposing || event.defaultPrevented) return;
  const { key, code, target, altKey, shiftKey } = event;
  const command = key === "Enter" && (event.ctrlKey || event.metaKey);
  if (station.dialog) return (command || (key === "Enter" && event.repeat)) && event.preventDefault();
  const plain = key === "Enter" && !shiftKey && target.matches("#value, .editor .main, body, .stage");
  const withAlt = {
    ArrowUp: () => station.move(-1), ArrowDown: () => station.move(1),
    KeyB: station.goBack, KeyS: station.skip, KeyR: station.reject, KeyT: station.turn,
  };
  const action = command ? station.approve : plain ? station.proceed : altKey && !event.ctrlKey && withAlt[code];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat && (station.sitting || code === "KeyB")) action();
});
addEventListener("beforeunload", (event) => station.sitting?.fault && event.preventDefault());
addEventListener("pagehide", () => {
  const { sitting } = station;
  if (sitting?.saving) navigator.sendBeacon("box", encodeRequest("draft", sitting.request));
});

station.draw();
station.keepWatch();
