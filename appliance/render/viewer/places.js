// A place names one thing in a result, such as text/0/3 or fields/0/total. A spot is a place with
// its page and its box. Boxes are drawn in the upright frame, where lines are level.

const IDENTITY = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
const ROW_TABLES = { line_items: "Line items", taxes: "Tax by rate" };

const inWords = (name) => name.replaceAll("_", " ");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const areaOf = ([x0, y0, x1, y1]) => (x1 - x0) * (y1 - y0);
const doubtfulWords = (block) => (block.lines ?? []).flatMap((line) => line.words).filter((word) => word.doubtful);

function holdsCentre([left, top, right, bottom], [x0, y0, x1, y1]) {
  const [x, y] = [(x0 + x1) / 2, (y0 + y1) / 2];
  return left <= x && x <= right && top <= y && y <= bottom;
}

function toDomMatrix([[a, c, e], [b, d, f], [g, h, i]]) {
  return new DOMMatrix([a, b, 0, g, c, d, 0, h, 0, 0, 1, 0, e, f, 0, i]);
}

function mapPoint(matrix, x, y) {
  const point = matrix.transformPoint({ x, y });
  return [point.x / point.w, point.y / point.w];
}

function mapBox(matrix, [x0, y0, x1, y1]) {
  const corners = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]].map(([x, y]) => mapPoint(matrix, x, y));
  const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

// The frame in which `bbox` stands upright. Each of several papers on one scan has its own.
function frameOf(page, bbox, turn = 0) {
  const around = (page.pieces ?? []).filter((piece) => bbox && holdsCentre(piece.bbox, bbox));
  const piece = around.sort((a, b) => areaOf(a.bbox) - areaOf(b.bbox))[0];
  const whole = page.pieces?.length ? IDENTITY : page.transform ?? IDENTITY;
  const toScan = toDomMatrix(piece?.transform ?? whole);
  const fromScan = toScan.inverse();
  const sized = !page.pieces?.length && page.upright_size;
  const extent = sized ? [0, 0, ...sized] : mapBox(fromScan, piece?.bbox ?? [0, 0, page.width || 1, page.height || 1]);
  return { page, piece, toScan, fromScan, extent, turn: new DOMMatrix().rotate(turn) };
}

// A scan's box encloses a slanted rectangle, so mapping its corners would swell it once more.
function uprightBox(frame, { bbox, upright_bbox }) {
  const [x0, y0, x1, y1] = bbox;
  if (frame.page.pieces?.length && !(frame.piece && holdsCentre(frame.piece.bbox, bbox))) return mapBox(frame.fromScan, bbox);
  if (upright_bbox) return upright_bbox;
  const [a, b, c, d] = ["m11", "m21", "m12", "m22"].map((entry) => Math.abs(frame.toScan[entry]));
  const determinant = a * d - b * c;
  const [width, height] = [(d * (x1 - x0) - b * (y1 - y0)) / determinant, (a * (y1 - y0) - c * (x1 - x0)) / determinant];
  if (!(width > 0 && height > 0 && Number.isFinite(width + height))) return mapBox(frame.fromScan, bbox);
  const [x, y] = mapPoint(frame.fromScan, (x0 + x1) / 2, (y0 + y1) / 2);
  return [x - width / 2, y - height / 2, x + width / 2, y + height / 2];
}

function fieldsOf(documents) {
  return documents.flatMap((document, number) => {
    const groups = [[`fields/${number}`, "", document.fields]];
    for (const table of Object.keys(ROW_TABLES)) {
      (document[table] ?? []).forEach((row, at) => {
        groups.push([`${table}/${number}/${at}`, `${table === "taxes" ? "tax" : "item"} ${at + 1}: `, row]);
      });
    }
    return groups.flatMap(([group, prefix, fields]) =>
      Object.entries(fields ?? {}).map(([name, field]) => ({
        place: `${group}/${name}`,
        label: prefix + inWords(name),
        kind: field.status === "ok" ? "field" : "field doubt",
        page: field.page,
        bbox: field.bbox,
        field,
      })),
    );
  });
}

function spotsOn(page) {
  const spot = (place, kind, label, part) => ({ ...part, place, kind, label, page: page.index });
  return [
    ...page.blocks.flatMap((block, at) => {
      const place = `text/${page.index}/${at}`;
      const label = (cell) => `row ${cell.row + 1}, column ${cell.column + 1}`;
      const cells = (block.cells ?? []).map((cell, number) => spot(`${place}/${number}`, "cell", label(cell), cell));
      return [spot(place, block.type, inWords(block.type), block), ...cells];
    }),
    ...(page.pairs ?? []).flatMap((pair, at) =>
      ["key", "value"].map((side) => spot(`pair/${page.index}/${at}/${side}`, "pair", side, pair[side])),
    ),
    ...(page.signatures ?? []).map((signed, at) => spot(`signature/${page.index}/${at}`, "pair", "signature", signed)),
  ];
}

// What the viewer shows: `pages`, `documents` with their fields and reasons, and joined `tables`.
function indexResult({ pages, documents, tables = [] }) {
  const byIndex = new Map(pages.map((page) => [page.index, page]));
  const fields = new Map(fieldsOf(documents).map((spot) => [spot.place, spot]));
  const find = (place) => {
    if (fields.has(place)) return fields.get(place);
    const [kind, index] = place.split("/");
    const page = byIndex.get(Number(index));
    if (kind === "page") return { place, page: Number(index), label: `page ${Number(index) + 1}` };
    return page && spotsOn(page).find((spot) => spot.place === place);
  };
  return { pages, documents, tables, byIndex, fields, find };
}

function placeOfField(number, name) {
  const row = name.match(/^(line_items|taxes)\.(\d+)\.(.+)/);
  return row ? `${row[1]}/${number}/${row[2]}/${row[3]}` : `fields/${number}/${name}`;
}

// Where to look for the cause of a reason: its field, a block that gives it, or else its page.
function placeOfReason(result, number, reason) {
  if (reason.field && result.fields.has(placeOfField(number, reason.field))) return placeOfField(number, reason.field);
  const aboutWords = ["low_confidence", "doubtful_number"].includes(reason.code);
  const gives = (block) => block.review?.includes(reason.code) || (aboutWords && doubtfulWords(block).length);
  const at = result.byIndex.get(reason.page)?.blocks.findIndex(gives) ?? -1;
  return at < 0 ? `page/${reason.page}` : `text/${reason.page}/${at}`;
}
