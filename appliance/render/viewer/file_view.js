// The HTML view of one file. Its pictures follow this script, so that it opens before they are read.

const PICTURE_POLL_MILLISECONDS = 20;

const pictureOf = (index) => {
  // With a sibling after it, the element has been read whole.
  const text = document.getElementById(`picture-${index}`)?.nextSibling && document.getElementById(`picture-${index}`).text;
  return text ? `data:image/jpeg;base64,${text}` : document.readyState === "loading" ? undefined : null;
};

function FileView({ file, result }) {
  const pinning = usePin(result);
  const { index, onPin } = pinning;
  const [, redraw] = useState();
  const picture = useMemo(() => pictureOf(index), [index]) ?? pictureOf(index);
  useEffect(() => {
    if (picture === undefined) setTimeout(() => redraw({}), PICTURE_POLL_MILLISECONDS);
  });
  const drawCount = (indices, noun, tone) => {
    const next = indices.find((other) => other > index) ?? indices[0];
    return indices.length > 0 && html`<button class="chip ${tone}" title="Go to the next" onClick=${() => onPin(`page/${next}`)}>
      ${counted(indices.length, noun)}
    </button>`;
  };
  return html`
    <header class="bar">
      <h1>${document.title}</h1>
      <${Verdict} verdict=${file.verdict} />
      <span class="chip">${counted(result.pages.length, "page")}</span>
      ${file.documents.length > 0 && html`<span class="chip">${counted(file.documents.length, "document")}</span>`}
      ${drawCount(file.failed_pages, "failed page", "rescan")} ${drawCount(file.flagged_pages, "flagged page", "review")}
      <${Pager} ...${pinning} />
    </header>
    <main>
      ${result.pages.length > 0 && html`<${Scan} ...${pinning} page=${result.byIndex.get(index)} picture=${picture} />`}
      <${Results} ...${pinning} pictureOf=${pictureOf} />
    </main>`;
}

{
  const { file, notices } = JSON.parse(document.getElementById("result").text);
  for (const page of file.pages) page.notice = notices[page.index];
  const whole = { ...file, pages: file.pages.map((page) => page.index) };
  const result = indexResult({ ...file, documents: file.documents.length ? file.documents : [whole] });
  render(html`<${FileView} file=${file} result=${result} />`, document.getElementById("root"));
}
