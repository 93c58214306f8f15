// Document text only ever goes into `value` and `textContent`, so it stays text.
const POLL_MILLISECONDS = 3000;
const byId = (id) => document.getElementById(id);
const words = (name) => name.replaceAll("_", " ");

let ticket = null;
let edits = null;
let frame = null; // the part of the picture that holds the boxes, and is turned with them
const skipped = new Set();

async function ask(op, keys) {
  const response = await fetch("box", { method: "POST", body: JSON.stringify({ v: 1, op, ...keys }) });
  const reply = await response.json();
  if (reply.event === "error") throw new Error(reply.message);
  return reply;
}

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function draw(parent, tag, attributes) {
  const shape = document.createElementNS(byId("scan").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return parent.appendChild(shape);
}

function drawBox([x, y, right, bottom], kind) {
  return draw(frame, "rect", { x, y, width: right - x, height: bottom - y, class: kind });
}

function drawScan({ width, height, rotation }, picture) {
  const scan = byId("scan");
  const [across, down] = rotation % 180 ? [height, width] : [width, height];
  scan.setAttribute("viewBox", `${-across / 2} ${-down / 2} ${across} ${down}`);
  frame = draw(scan, "g", { transform: `rotate(${rotation}) translate(${-width / 2} ${-height / 2})` });
  draw(frame, "image", { href: `data:image/jpeg;base64,${picture}`, width, height, preserveAspectRatio: "none" });
}

// An input tied to its box on the scan. `record` is given each new text.
function editable(parent, tag, value, bbox, doubtful, record) {
  const className = doubtful ? "doubtful" : "";
  const input = add(parent, tag, { value, className, spellcheck: false });
  input.oninput = () => record(input.value);
  if (bbox) {
    const box = drawBox(bbox, className);
    box.onclick = () => input.focus();
    input.onblur = () => box.classList.remove("current");
    input.onfocus = () => {
      box.classList.add("current");
      box.scrollIntoView({ block: "nearest" });
    };
  }
  return input;
}

function showFields(parent, fields, changes) {
  for (const [name, field] of Object.entries(fields)) {
    const hint = field.candidates?.length ? field.candidates.join(" or ") : field.reason;
    const label = add(parent, "label", { textContent: words(name) + (hint ? ` (${hint})` : "") });
    const record = (text) => (changes[name] = text.trim());
    editable(label, "input", field.value ?? "", field.bbox, field.status !== "ok", record).name = name;
  }
}

function showBlock(block, position) {
  const editor = byId("editor");
  const doubts = (block.lines ?? []).flatMap((line) => line.words).filter((word) => word.doubtful);
  for (const word of doubts) drawBox(word.bbox, "word");
  if (!block.cells) {
    const label = add(editor, "label", { textContent: [block.type, ...(block.review ?? [])].map(words).join(", ") });
    const doubtful = doubts.length || block.review?.length;
    editable(label, "textarea", block.latex ?? block.text, block.bbox, doubtful, (text) => (edits.blocks[position] = text));
    return;
  }
  const table = add(editor, "table");
  const changes = (edits.cells[position] = {});
  const inOrder = [...block.cells.entries()].sort(([, a], [, b]) => a.row - b.row || a.column - b.column);
  for (const [number, cell] of inOrder) {
    while (table.rows.length <= cell.row) table.insertRow();
    const place = add(table.rows[cell.row], "td", { rowSpan: cell.row_span ?? 1, colSpan: cell.column_span ?? 1 });
    const doubtful = doubts.some((word) => holdsCentre(cell.bbox, word.bbox));
    editable(place, "textarea", cell.text, cell.bbox, doubtful, (text) => (changes[number] = text));
  }
}

function holdsCentre([left, top, right, bottom], [x0, y0, x1, y1]) {
  const [x, y] = [(x0 + x1) / 2, (y0 + y1) / 2];
  return left <= x && x <= right && top <= y && y <= bottom;
}

function showPage({ page, picture, fields, line_items, reasons = [] }) {
  const editor = byId("editor");
  edits = { blocks: {}, cells: {}, fields: {}, line_items: {} };
  const told = reasons.filter((reason) => reason.code !== "flagged").map((reason) => reason.message);
  byId("reasons").textContent = `Page ${page.index + 1}: ${told.join("; ") || page.review.map(words).join(", ")}`;
  drawScan(page, picture);
  if (Object.keys(fields).length) add(editor, "h2", { textContent: "Fields" });
  showFields(editor, fields, edits.fields);
  for (const [number, item] of Object.entries(line_items)) {
    showFields(add(editor, "div", { className: "item" }), item, (edits.line_items[number] = {}));
  }
  add(editor, "h2", { textContent: "Text" });
  page.blocks.forEach(showBlock);
  editor.querySelector(".doubtful")?.focus();
}

async function showNext() {
  ticket = null;
  for (const id of ["scan", "editor", "reasons"]) byId(id).replaceChildren();
  byId("skip").hidden = byId("approve").hidden = true;
  const { held } = await ask("held");
  byId("count").textContent = held.length ? `${held.length} waiting` : "Nothing is waiting";
  if (held.every((entry) => skipped.has(entry.ticket))) skipped.clear();
  const next = held.find((entry) => !skipped.has(entry.ticket));
  if (!next) return;
  showPage((await ask("view", { ticket: next.ticket })).view);
  ticket = next.ticket;
  byId("skip").hidden = byId("approve").hidden = false;
}

let working = false;
async function act(action) {
  if (working) return; // a second click must not approve the next page unseen
  working = true;
  try {
    await action();
    await showNext();
    byId("error").textContent = "";
  } catch (error) {
    byId("error").textContent = error.message;
  }
  working = false;
}

const approve = () => ticket && act(() => ask("approve", { ticket, edits }));
byId("approve").onclick = (event) => event.detail < 2 && approve();
byId("skip").onclick = () => act(() => skipped.add(ticket));
byId("editor").onsubmit = (event) => event.preventDefault();
document.onkeydown = (event) => {
  if (event.key === "Enter" && event.ctrlKey && !event.repeat) approve();
};
setInterval(() => ticket || act(() => {}), POLL_MILLISECONDS);
act(() => {});
