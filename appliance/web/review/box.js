// The way to the box, through `pagebox review`.

const PICTURES_KEPT = 40; // so that a clerk can go back to a document whose pictures the box has erased
const clerk = (sessionStorage.clerk ??= crypto.randomUUID());
const pictures = new Map(); // by job and page: { loaded, url }, with a url of null if there is none

const encodeRequest = (op, keys) => JSON.stringify({ v: 1, op, clerk, ...keys });

// An error with no `code` never reached the box.
async function ask(op, keys, address = "box") {
  const reply = await fetch(address, { method: "POST", body: encodeRequest(op, keys) })
    .then((response) => response.json())
    .catch(() => ({ event: "error", message: "`pagebox review` does not answer" }));
  if (reply.event === "error") throw Object.assign(new Error(reply.message), { code: reply.code });
  return reply[reply.event];
}

const isGone = (error) => ["conflict", "unknown_job", "damaged_result"].includes(error.code);

function loadPicture(ticket, page) {
  const key = `${ticket.split("-")[0]}/${page}`;
  const entry = pictures.get(key) ?? {};
  entry.loaded ??= (async () => {
    try {
      const image = new Image();
      image.src = `data:image/jpeg;base64,${await ask("picture", { ticket, page })}`;
      await image.decode();
      entry.url = image.src;
    } catch {
      entry.url = null;
    }
  })();
  pictures.delete(key);
  pictures.set(key, entry);
  if (pictures.size > PICTURES_KEPT) pictures.delete(pictures.keys().next().value);
  return entry;
}

// The fault may have passed by the time that the document is opened again.
function forgetMissingPictures() {
  for (const [key, { url }] of pictures) if (url === null) pictures.delete(key);
}
