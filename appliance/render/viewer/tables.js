// Tables, and their way into a spreadsheet.

const SIGNED_AMOUNT = /^[+-][$€£¥]? ?(?:[\d.,']| (?=\d{3}\b))* ?%?$/;

// As in the CSV format, an apostrophe makes a spreadsheet show what it would otherwise run.
function escapeFormula(text) {
  const line = text.trim().replace(/\s+/g, " ");
  return SIGNED_AMOUNT.test(line) ? line : line.replace(/^(?=["=+\-@＝＋－＠])/, "'");
}

// A merged cell's text stands once, at its top left.
function toTabbedText(cells) {
  const rows = [];
  for (const { dataset } of cells) (rows[dataset.row] ??= [])[dataset.column] = escapeFormula(dataset.text);
  const first = cells.reduce((least, cell) => Math.min(least, cell.dataset.column), Infinity);
  const top = rows.findIndex(Boolean);
  return Array.from(rows.slice(top), (row = []) => Array.from(row.slice(first)).join("\t")).join("\n");
}

let tableToCopy = null;

// Cells that are selected by hand are as safe as a whole table.
document.addEventListener("copy", (event) => {
  if (!tableToCopy && event.target.closest?.("input, textarea")) return;
  const selected = (cell) => tableToCopy || getSelection().containsNode(cell, true);
  const cells = [...(tableToCopy ?? document).querySelectorAll("[data-column]")].filter(selected);
  const { commonAncestorContainer: around } = getSelection().rangeCount ? getSelection().getRangeAt(0) : {};
  if (!tableToCopy && !cells.length) return;
  const withinTable = tableToCopy || (cells.length > 1 && cells[0].closest(".scroller").contains(around));
  const asSelected = () => String(getSelection()).replace(/[^\t\n]+/g, escapeFormula);
  event.clipboardData.setData("text/plain", withinTable ? toTabbedText(cells) : asSelected());
  event.preventDefault();
});

// Each cell has `row`, `column` and `text`, and may have spans, `header`, `place` and `content`.
function Table({ cells, name, children }) {
  const table = useRef();
  const [copied, setCopied] = useState(false);
  const rows = [];
  for (const cell of cells) (rows[cell.row] ??= []).push(cell);
  const copy = () => {
    tableToCopy = table.current;
    setCopied(document.execCommand("copy")); // unlike the clipboard API, it works in a sandboxed frame
    tableToCopy = null;
  };
  const drawCell = (cell) => html`
    <${cell.header && cell.text ? "th" : "td"} rowspan=${cell.row_span} colspan=${cell.column_span}
      data-row=${cell.row} data-column=${cell.column} data-text=${cell.text} ...${cell.place && pinnable(cell.place)}>
      ${cell.content ?? cell.text}
    <//>`;
  return html`
    <div class="scroller" tabindex="0" role="group" aria-label=${name}>
      <table ref=${table}><tbody>
        ${Array.from(rows, (row = []) => html`<tr>${row.sort((a, b) => a.column - b.column).map(drawCell)}</tr>`)}
      </tbody></table>
    </div>
    <div class="tools">
      <button onClick=${copy} onBlur=${() => setCopied(false)}>${copied ? "Copied" : "Copy table"}</button>${children}
    </div>`;
}

function cellsOfBlock(block, place) {
  const doubts = doubtfulWords(block).length;
  return block.cells.map((cell, number) => ({
    ...cell, place: `${place}/${number}`, content: drawText(cell, doubts ? wordsIn(block, cell) : []),
  }));
}

// The joined cells are those of the pieces in order, less the repeated headers.
function cellsOfJoined(result, table) {
  const printed = table.parts.flatMap(([index, at]) => cellsOfBlock(result.byIndex.get(index).blocks[at], `text/${index}/${at}`));
  let next = 0;
  return table.cells.map((cell) => {
    while (next < printed.length && !(printed[next].text === cell.text && `${printed[next].bbox}` === `${cell.bbox}`)) next++;
    return { ...printed[next++], ...cell };
  });
}

function cellsOfRows(rows, group, columns = []) {
  const names = [...new Set([...columns, ...rows.flatMap(Object.keys)])];
  return [
    ...names.map((name, column) => ({ row: 0, column, text: inWords(name), header: true })),
    ...rows.flatMap((fields, at) =>
      names.map((name, column) => {
        const field = fields[name];
        const inDoubt = field && !["ok", "missing"].includes(field.status);
        const text = field?.value ?? (inDoubt ? field.raw : "");
        const content = inDoubt ? html`<mark title=${field.reason}>${text}</mark>` : text;
        return { row: at + 1, column, text, content, place: `${group}/${at}/${name}` };
      }),
    ),
  ];
}
