// What a clerk is led through. A doubt has an `id`, a `place` and a `message`, and may have a `word`.

const ABOUT_WORDS = ["low_confidence", "doubtful_number", "flagged"];

function doubtsOfFields(result) {
  const inDoubt = ({ field }) => field.status !== "ok" && (field.status !== "missing" || field.required);
  return [...result.fields.values()].filter(inDoubt).map(({ place, field }) => ({
    id: place,
    place,
    message: field.status === "missing" ? "It was not found. Left empty, it asks for a new scan." : field.reason ?? field.status,
  }));
}

function doubtsOfText(page) {
  return page.blocks.flatMap((block, at) => {
    const place = `text/${page.index}/${at}`;
    const holders = block.cells?.map((cell, number) => [`${place}/${number}`, cell]) ?? [[place, null]];
    const words = doubtfulWords(block).length
      ? holders.flatMap(([inner, cell]) =>
          locateWords((cell ?? block).text, wordsIn(block, cell))
            .filter(({ word }) => word.doubtful)
            .map(({ word, start }) => ({ id: `${inner}@${start}`, place: inner, word, start, message: "This may be misread." })),
        )
      : [];
    const flags = (block.review ?? []).filter((code) => !(words.length && ABOUT_WORDS.includes(code)));
    const ticks = (block.checkboxes ?? []).filter((box) => box.doubtful).map((box) => {
      const [inner] = holders.find(([, cell]) => !cell || holdsCentre(cell.bbox, box.bbox)) ?? [place];
      return { id: `${inner}@${box.bbox}`, place: inner, message: `Whether “${box.label}” is ticked is not plain.` };
    });
    return [...(flags.length ? [{ id: place, place, message: flags.map(inWords).join(", ") }] : []), ...words, ...ticks];
  });
}

// With fields, only they are wanted, so doubtful words are marked but not asked about.
function listDoubts(result, held) {
  const reasons = result.documents.flatMap((document) => document.reasons);
  const fields = doubtsOfFields(result);
  const [wholes, parts] = [[], []];
  for (const page of held.map((index) => result.byIndex.get(index))) {
    const own = reasons.filter((reason) => reason.page === page.index);
    const textWanted = !result.documents[0].kind || own.some((reason) => ABOUT_WORDS.includes(reason.code));
    const text = textWanted ? doubtsOfText(page) : [];
    const isAsked = ({ code, field }) =>
      fields.some(({ place }) => field && place.endsWith(`/${field.split(".").at(-1)}`)) ||
      (text.length && (ABOUT_WORDS.includes(code) || page.blocks.some((block) => block.review?.includes(code))));
    const told = reasons.length ? own : page.review.map((code) => ({ code, message: inWords(code) }));
    const message = told.filter((reason) => !isAsked(reason)).map((reason) => reason.message).join("; ");
    if (message) wholes.push({ id: `page/${page.index}`, place: `page/${page.index}`, message });
    parts.push(...text);
  }
  return [...wholes, ...fields, ...parts];
}
