// What was read: each document's verdict and fields, then the pages, then the joined tables.

const VERDICTS = { accepted: "Accepted", review: "Needs review", rescan: "Scan again" };
const PRINTED_PAGE = { width: 640, height: 880 }; // fits A4 and Letter

const pinnable = (place) => ({ "data-place": place, tabindex: -1 });
const Verdict = ({ verdict }) => html`<span class="chip ${verdict}">${VERDICTS[verdict]}</span>`;

function drawField(name, field, place) {
  const others = (field.candidates ?? []).filter((candidate) => candidate !== field.value);
  const shown = field.value ?? (field.status === "missing" ? "—" : field.raw);
  return html`
    <div class=${field.status === "missing" && field.required ? "doubtful" : field.status} ...${pinnable(place)}>
      <dt>${inWords(name)}</dt>
      <dd>
        ${shown} ${field.value && field.currency}
        ${!["ok", "missing"].includes(field.status) && html`<small>${field.status}${field.reason && html`: ${drawMessage(field.reason)}`}</small>`}
        ${others.length > 0 && html`<small>may be ${others.join(" or ")}</small>`}
      </dd>
    </div>`;
}

// `tools` lets the station add its own buttons below the fields and below each table of rows.
function DocumentCard({ result, number, tools }) {
  const { kind, pages, verdict, reasons, fields, ...tables } = result.documents[number];
  const named = Object.entries(fields);
  if (!(named.length || reasons.length || kind)) return null;
  const [first, last] = [pages[0] + 1, pages.at(-1) + 1];
  const drawRows = ([table, title]) => {
    const buttons = tools?.(number, table);
    if (!tables[table]?.length) return buttons && html`<div class="tools">${buttons}</div>`;
    const cells = cellsOfRows(tables[table], `${table}/${number}`, table === "line_items" ? result.columns?.[number] : []);
    return html`<h3>${title}</h3><${Table} cells=${cells} name=${title}>${buttons}<//>`;
  };
  return html`
    <section class="card">
      <header>
        <h2>${result.documents.length > 1 && `${number + 1}. `}${inWords(kind ?? "document")}</h2>
        <button class="chip" data-go="page/${first - 1}">${first === last ? `page ${first}` : `pages ${first}–${last}`}</button>
        <${Verdict} verdict=${verdict} />
      </header>
      ${reasons.length > 0 &&
      html`<ul class="reasons">
        ${reasons.map((reason) => html`<li>
          <button data-go=${placeOfReason(result, number, reason)}>Page ${reason.page + 1}: ${drawMessage(reason.message)}</button>
        </li>`)}
      </ul>`}
      ${named.length > 0 && html`<dl class="fields">${named.map(([name, field]) => drawField(name, field, `fields/${number}/${name}`))}</dl>`}
      ${tools?.(number, "fields")} ${Object.entries(ROW_TABLES).map(drawRows)}
    </section>`;
}

function drawBlock(block, place, joined) {
  const body = () => {
    if (block.cells) return html`<${Table} cells=${cellsOfBlock(block, place)} name="Table" />`;
    if (!block.latex) return html`<p>${drawText(block, wordsIn(block))}</p>`;
    return html`<div class="scroller" tabindex="0" role="group" aria-label="Formula"><${Formula} latex=${block.latex} display /></div>
      ${block.equation_number}`;
  };
  return html`
    <article class=${block.type} ...${pinnable(place)}>
      <span class="label" title="confidence ${Math.round(block.confidence * 100)}%">${block.symbology ?? inWords(block.type)}</span>
      <div class="body">
        ${body()} ${block.review && html`<p class="why">${block.review.map(inWords).join(", ")}</p>`}
        ${joined >= 0 && html`<button class="link" data-show="joined-${joined}">Part of joined table ${joined + 1}</button>`}
      </div>
    </article>`;
}

function factsOf(page) {
  return [
    page.status === "blank" && "blank",
    page.status === "ok" && (page.source === "pdf_text" ? "the PDF's own text" : `confidence ${Math.round(page.confidence * 100)}%`),
    page.rotation && `turned ${page.rotation}°`,
    Math.abs(page.skew) >= 0.05 && `skew ${page.skew.toFixed(1)}°`,
    page.mirrored && "mirrored",
    page.template && `form ${page.template}`,
    ...page.notes,
  ].filter(Boolean);
}

function drawPage(result, page, picture) {
  const { index, pairs = [], signatures = [] } = page;
  const joined = (at) => result.tables.findIndex((table) => table.parts.some((part) => part[0] === index && part[1] === at));
  const pairCells = pairs.flatMap((pair, row) =>
    ["key", "value"].map((side, column) => ({ row, column, text: pair[side].text, header: !column, place: `pair/${index}/${row}/${side}` })),
  );
  return html`
    <header ...${pinnable(`page/${index}`)}>
      <h2>Page ${index + 1}</h2>
      ${factsOf(page).map((fact) => html`<span class="chip">${fact}</span>`)}
    </header>
    ${page.notice && html`<p class="notice ${page.status === "error" ? "rescan" : "review"}">${drawMessage(page.notice)}</p>`}
    ${picture && html`<${Thumbnail} page=${page} picture=${picture} ...${PRINTED_PAGE} />`}
    ${page.blocks.map((block, at) => drawBlock(block, `text/${index}/${at}`, joined(at)))}
    ${pairs.length > 0 && html`<h3>Labels and values</h3><${Table} cells=${pairCells} name="Labels and values" />`}
    ${signatures.map((signed, at) => html`<article class="pair" ...${pinnable(`signature/${index}/${at}`)}>
      <span class="label">signature</span>${signed.label}
    </article>`)}`;
}

function PageCard({ result, page, drawn, picture }) {
  const content = useMemo(() => drawn && drawPage(result, page, picture), [page, drawn, picture]);
  return html`<section class="card page ${drawn ? "" : "pending"}" data-page=${page.index}>${content}</section>`;
}

function drawJoined(result, table, number) {
  const name = `Joined table ${number + 1}`;
  return html`
    <section class="card" id="joined-${number}" tabindex="-1">
      <header>
        <h2>${name}</h2>
        ${table.parts.map(([index, at]) => html`<button class="chip" data-go="text/${index}/${at}">page ${index + 1}</button>`)}
      </header>
      <${Table} cells=${cellsOfJoined(result, table)} name=${name} />
    </section>`;
}
