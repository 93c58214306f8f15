// The picture of a page, straightened, with its boxes: whole with zoom and pan, or as a crop.

const ZOOM_STEP = 1.5;
const PAN_PIXELS = 80;
const CROP_ZOOM = 3; // enough for any print; more shows only blur

function useSize(ref) {
  const [size, setSize] = useState(null);
  useLayoutEffect(() => {
    const measure = () => ref.current && setSize([ref.current.clientWidth, ref.current.clientHeight]);
    const observer = new ResizeObserver(measure);
    observer.observe(ref.current);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

function fitInto([width, height], [x0, y0, x1, y1], most = Infinity) {
  const k = Math.min(most, width / (x1 - x0), height / (y1 - y0)) || 1;
  return d3.zoomIdentity.translate((width - k * (x0 + x1)) / 2, (height - k * (y0 + y1)) / 2).scale(k);
}

const grow = (box, by) => box.map((edge, side) => edge + (side < 2 ? -by : by));

function Rect({ box: [x, y, right, bottom], ...attributes }) {
  return html`<rect x=${x} y=${y} width=${Math.max(2, right - x)} height=${Math.max(2, bottom - y)} ...${attributes} />`;
}

// The browser straightens the client's own picture. `view` is a zoom transform.
function PageImage({ frame, picture, view: { x, y, k }, children }) {
  const { page, fromScan, turn } = frame;
  const shown = new DOMMatrix().translate(x, y).scale(k).multiply(turn);
  return html`
    ${picture &&
    html`<img src=${picture} alt="Page ${page.index + 1}" width=${page.width} height=${page.height} draggable=${false}
      style=${{ transform: shown.multiply(fromScan).toString() }} />`}
    <svg aria-hidden="true"><g transform="translate(${x} ${y}) scale(${k}) ${turn.toString()}">${children}</g></svg>`;
}

// Small boxes come last, so that each can be clicked.
function drawBoxes(frame, result, pinned, order) {
  const { page } = frame;
  const fields = [...result.fields.values()].filter((spot) => spot.page === page.index && spot.bbox);
  const boxed = [...spotsOn(page), ...fields].map((spot) => [spot, uprightBox(frame, spot)]);
  const centre = ([x0, y0, x1, y1]) => `${(x0 + x1) / 2},${(y0 + y1) / 2}`;
  const clearance = (frame.extent[3] - frame.extent[1]) / 300; // so that a pin's outline covers no print
  const weigh = ([spot, box]) => areaOf(box) * (spot.field ? 0.5 : 1);
  return html`
    ${page.blocks.flatMap(doubtfulWords).map((word) => html`<${Rect} box=${uprightBox(frame, word)} class="word doubt" />`)}
    ${boxed.sort((a, b) => weigh(b) - weigh(a)).map(
      ([{ place, kind }, box]) => html`<${Rect} box=${place === pinned ? grow(box, clearance) : box} data-place=${place}
        class="${kind} ${place === pinned ? "pinned" : ""}" />`,
    )}
    ${order && html`<polyline points=${page.blocks.map((block) => centre(uprightBox(frame, block))).join(" ")} />`}`;
}

function Scan({ result, page, picture, pin, turn = 0, onPin, children }) {
  const stage = useRef();
  const size = useSize(stage);
  const [view, setView] = useState(d3.zoomIdentity);
  const [boxes, setBoxes] = useState(true);
  const [order, setOrder] = useState(false);
  const here = pin?.page === page.index && pin.bbox ? pin : null;
  // A click on the scan must not move it, so that keeps the frame.
  const anchor = useRef();
  if (!here?.fromScan) anchor.current = here?.bbox;
  const frame = frameOf(page, anchor.current, turn);
  const zoom = useMemo(() => d3.zoom().clickDistance(4).on("zoom", (event) => setView(event.transform)), []);
  const act = (method, ...values) => d3.select(stage.current).call(zoom[method], ...values);
  const extent = mapBox(frame.turn, frame.extent);
  const fit = () => act("transform", fitInto(size, extent));

  useLayoutEffect(() => void d3.select(stage.current).call(zoom).on("dblclick.zoom", null), []);
  useLayoutEffect(() => {
    if (!size) return;
    const least = fitInto(size, extent).k;
    zoom.scaleExtent([least / 2, Math.max(8, least * 4)]).translateExtent([extent.slice(0, 2), extent.slice(2)]);
    fit();
  }, [String(size), page.index, String(extent), result.ticket]);
  useLayoutEffect(() => {
    if (!size || !here || here.fromScan) return;
    const [x0, y0, x1, y1] = mapBox(frame.turn, uprightBox(frame, here));
    const now = stage.current.__zoom;
    const [[left, top], [right, bottom]] = [now.apply([x0, y0]), now.apply([x1, y1])];
    if (left < 0 || top < 0 || right > size[0] || bottom > size[1]) act("translateTo", (x0 + x1) / 2, (y0 + y1) / 2);
  }, [pin]);

  const pan = (x, y) => () => act("translateBy", (x * PAN_PIXELS) / view.k, (y * PAN_PIXELS) / view.k);
  const scale = (factor) => () => act("scaleBy", factor);
  const keys = {
    ArrowLeft: pan(1, 0), ArrowRight: pan(-1, 0), ArrowUp: pan(0, 1), ArrowDown: pan(0, -1),
    "+": scale(ZOOM_STEP), "=": scale(ZOOM_STEP), "-": scale(1 / ZOOM_STEP), 0: fit,
  };
  const onKeyDown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
  const onClick = ({ target }) => target.dataset.place && onPin(target.dataset.place, { fromScan: true });
  const drawn = useMemo(() => drawBoxes(frame, result, pin?.place, order), [result, page, frame.piece, pin?.place, order]);
  return html`
    <section class="scan" aria-label="Scan">
      <div class="tools">
        <button onClick=${keys["-"]} aria-label="Zoom out">−</button>
        <button onClick=${keys["+"]} aria-label="Zoom in">+</button>
        <button onClick=${fit}>Fit</button>
        <button aria-pressed=${boxes} onClick=${() => setBoxes(!boxes)}>Boxes</button>
        <button aria-pressed=${order} onClick=${() => setOrder(!order)}>Order</button>
        ${children}
      </div>
      <div class="stage ${boxes ? "" : "bare"}" ref=${stage} tabindex="0" role="group" onClick=${onClick} onKeyDown=${onKeyDown}
        aria-label="Page ${page.index + 1}. Arrows pan, + and − zoom, 0 fits.">
        <${PageImage} frame=${frame} picture=${picture} view=${view}>${drawn}<//>
        ${picture === null && html`<p class="absent">There is no picture of page ${page.index + 1}.</p>`}
      </div>
    </section>`;
}

// A spot enlarged, with enough around it to show its label.
function Crop({ page, picture, spot }) {
  const stage = useRef();
  const size = useSize(stage);
  const frame = frameOf(page, spot.bbox);
  const box = uprightBox(frame, spot);
  const margin = Math.min(box[3] - box[1], frame.extent[3] / 50);
  const around = [box[0] - 3 * margin, box[1] - margin / 2, box[2] + margin, box[3] + margin / 2];
  return html`<div class="stage crop" ref=${stage}>
    ${size &&
    html`<${PageImage} frame=${frame} picture=${picture} view=${fitInto(size, around, CROP_ZOOM)}>
      <${Rect} box=${grow(box, margin / 6)} class="outline" />
    <//>`}
  </div>`;
}

// A whole page at a known size, for print and for thumbnails.
function Thumbnail({ page, picture, width, height }) {
  const frame = frameOf(page);
  return html`<div class="stage thumbnail" style=${{ width: `${width}px`, height: `${height}px` }}>
    <${PageImage} frame=${frame} picture=${picture} view=${fitInto([width, height], frame.extent)} />
  </div>`;
}
