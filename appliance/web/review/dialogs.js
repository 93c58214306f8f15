// The station's questions: the queue, a rejection, the cuts of a stack, and "are you sure".

const KINDS = ["invoice", "credit_note", "receipt", "contract", "bank_statement", "id", "form", "letter", "other"];
const QUEUE_ROWS = 200;
const THUMBNAIL = { width: 150, height: 200 };

function QueueList({ station }) {
  const { queue, sitting, unreadable } = station;
  const drawRow = ({ ticket, sender, kind, pages, seconds_left, taken }) => html`<tr>
    <td>${sender}</td><td>${inWords(kind ?? "document")}</td><td>${pages}</td><td>${Math.floor(seconds_left / 3600)} h</td>
    <td>
      ${ticket === sitting?.ticket ? "open here" : html`<button onClick=${() => station.take(ticket, taken)}>${taken ? "Take over" : "Open"}</button>`}
      ${unreadable.get(ticket)}
    </td>
  </tr>`;
  return html`<table>
    <thead><tr><th>From</th><th>Kind</th><th>Pages</th><th>Erased in</th><th>Action</th></tr></thead>
    <tbody>${queue.slice(0, QUEUE_ROWS).map(drawRow)}</tbody>
  </table>`;
}

function Rejection({ station }) {
  const onSubmit = (event) => {
    event.preventDefault();
    station.decide(event.target.note.value.trim());
  };
  return html`<form onSubmit=${onSubmit}>
    <label>Why? The sender is told. <input name="note" maxlength="200" autofocus autocomplete="off" /></label>
    <button class="main">Reject</button>
  </form>`;
}

// Between every two pages is a switch. To move a cut, make the new one and then take out the old.
function Cuts({ station, pictureOf }) {
  const { neighbours: [before, after], documents: [{ pages, kind }] } = station.sitting.held;
  const starts = [pages[0], after[0]];
  const drawPicture = (index) => {
    const page = station.sitting.result.byIndex.get(index);
    const picture = pictureOf(index);
    if (page) return html`<${Thumbnail} page=${page} picture=${picture} ...${THUMBNAIL} />`;
    return picture && html`<img src=${picture} alt="" ...${THUMBNAIL} />`;
  };
  return html`
    <div class="strip scroller" tabindex="0" role="group" aria-label="Pages">
      ${[...before, ...pages, ...after].map((index, at) => html`
        ${at > 0 &&
        html`<button aria-label="${starts.includes(index) ? "Join" : "Cut"} at page ${index + 1}" onClick=${() => station.readAgain({ cut: index })}>
          ${starts.includes(index) ? "Join" : "Cut"}
        </button>`}
        <figure class=${pages.includes(index) ? "own" : ""}>${drawPicture(index)}<figcaption>Page ${index + 1}</figcaption></figure>`)}
    </div>
    <label>Kind <select value=${kind} onChange=${({ target }) => station.readAgain({ kind: target.value })}>
      ${[...new Set([kind, ...KINDS])].map((one) => html`<option value=${one}>${inWords(one ?? "")}</option>`)}
    </select></label>`;
}

function Dialog({ station, pictureOf }) {
  const { kind, question, verb, action } = station.dialog;
  const element = useRef();
  useLayoutEffect(() => element.current.showModal(), []);
  const close = () => station.openDialog(null);
  const [title, Body] = {
    queue: ["Waiting documents", QueueList],
    rejection: ["Reject for rescanning", Rejection],
    cuts: ["Where documents start", Cuts],
    question: [question],
  }[kind];
  return html`<dialog ref=${element} aria-labelledby="question" onCancel=${close}>
    <h2 id="question">${title}</h2>
    ${Body && html`<${Body} station=${station} pictureOf=${pictureOf} />`}
    <div class="tools">
      <button autofocus=${!Body} onClick=${close}>${Body ? "Close" : "Go on checking"}</button>
      ${action && html`<button onClick=${action}>${verb}</button>`}
    </div>
  </dialog>`;
}
