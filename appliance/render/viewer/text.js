// The text of a block or a cell, with its styles, doubts and formulas. It is only ever text nodes.

// Prices are no formulas: those hug their dollar signs, and have a command, an operator or one letter.
const INLINE_FORMULA = /\$(?=[^$]*[\\^_=]|[A-Za-z]\$)(?!\s)[^$\n]*[^$\s]\$(?!\d)/g;
const STYLE_TAGS = { italic: "i", bold: "b", struck: "del" };
const LARGEST_FORMULA = [40, 400]; // in em and in points

function Formula({ latex, display }) {
  const holder = useRef();
  useLayoutEffect(() => {
    try {
      temml.render(latex, holder.current, { displayMode: display, throwOnError: true, maxSize: LARGEST_FORMULA });
    } catch {
      holder.current.replaceChildren(Object.assign(document.createElement("code"), { textContent: latex }));
    }
  }, [latex]);
  return html`<span ref=${holder} title=${latex} />`;
}

// Where each word stands in the text. No line has the struck words, so these are passed over.
function locateWords(text, words) {
  let searched = 0;
  return words.flatMap((word) => {
    const spelling = word.text.replace(/-+$/, "") || word.text; // a line-end hyphen may have been mended
    const start = text.indexOf(spelling, searched);
    if (start < 0) return [];
    searched = start + spelling.length;
    return [{ word, start, end: searched }];
  });
}

function wordsIn(block, cell) {
  const words = (block.lines ?? []).flatMap((line) => line.words);
  const upright = (part) => part.upright_bbox ?? part.bbox;
  return cell ? words.filter((word) => holdsCentre(upright(cell), upright(word))) : words;
}

function drawText(holder, words = []) {
  const runs = holder.runs ?? [{ text: holder.text }];
  const standing = runs.map((run) => (run.struck ? " ".repeat(run.text.length) : run.text)).join("");
  const formulas = [...standing.matchAll(INLINE_FORMULA)].map((found) => ({
    start: found.index, end: found.index + found[0].length, latex: found[0].slice(1, -1),
  }));
  const doubts = words.some((word) => word.doubtful) ? locateWords(standing, words).filter(({ word }) => word.doubtful) : [];
  const cut = (start, end) => {
    let offset = 0;
    return runs.map((run) => {
      const text = run.text.slice(Math.max(0, start - offset), Math.max(0, end - offset));
      offset += run.text.length;
      const wrap = (inner, [style, tag]) => (run[style] ? html`<${tag}>${inner}<//>` : inner);
      return text && Object.entries(STYLE_TAGS).reduce(wrap, text);
    });
  };
  const pieces = [];
  let written = 0;
  for (const { start, end, latex, word } of [...formulas, ...doubts].sort((a, b) => a.start - b.start)) {
    if (start < written) continue;
    const marked = () => html`<mark title="confidence ${Math.round(word.confidence * 100)}%">${cut(start, end)}</mark>`;
    pieces.push(cut(written, start), latex ? html`<${Formula} latex=${latex} />` : marked());
    written = end;
  }
  return [...pieces, cut(written, Infinity)];
}

// Messages set the names of fields in backticks.
const drawMessage = (message) => message.split("`").map((piece, at) => (at % 2 ? html`<b>${inWords(piece)}</b>` : piece));
