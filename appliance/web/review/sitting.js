// One clerk's work on one document. Every change goes to the box at once, which alone applies it.

// What has only just appeared cannot have been read, so a key that comes sooner was meant for what went before.
const SEEN_AFTER_MILLISECONDS = 350;

class Sitting {
  overruled = new Set();
  visits = 0;
  begun = false;
  unsaved = false;
  saving = null;
  step = null; // the doubt, the objection or the place that is open; null when all is done

  constructor(held, station) {
    Object.assign(this, { held, station, ticket: held.ticket, draft: held.draft, turns: {} });
    // The box no longer knows what was in doubt in a document that has been decided.
    this.doubts = held.held.length ? listDoubts(indexResult(held), held.held) : station.decided.get(held.ticket) ?? [];
    this.seen = new Set(held.draft.seen);
    this.id = crypto.randomUUID();
    this.show(held.preview);
    this.index = held.held[0] ?? held.pages[0].index;
    const last = held.draft.changes.at(-1)?.place;
    const unfinished = this.open.find((doubt) => doubt.place === last);
    this.visit(unfinished ?? this.open[0] ?? this.objections[0] ?? null);
  }

  get open() {
    return this.doubts.filter((doubt) => !this.seen.has(doubt.id));
  }

  get objections() {
    return this.preview.objections.filter((one) => one.firm || !this.overruled.has(one.message));
  }

  get hasBeenSeen() {
    return performance.now() - this.appeared > SEEN_AFTER_MILLISECONDS;
  }

  show(preview) {
    const changed = new Map(preview.pages.map((page) => [page.index, page]));
    const pages = this.held.pages.map((page) => changed.get(page.index) ?? page);
    this.preview = preview;
    const columns = this.held.audits.map((audit) => Object.keys(audit.blank_item));
    this.result = { ...indexResult({ pages, documents: preview.documents }), ticket: this.ticket, columns };
  }

  visit(step, how) {
    const spot = step && { place: step.place, ...this.result.find(step.place) };
    const { bbox, upright_bbox } = step?.word ?? spot ?? {};
    Object.assign(this, { step, pin: spot && { ...spot, bbox, upright_bbox, ...how }, visits: this.visits + 1 });
    if (this.result.byIndex.has(spot?.page)) this.index = spot.page;
  }

  // The text of a place as the clerk last left it; undefined if it has none that can be changed.
  textOf(place) {
    const typed = this.draft.changes.findLast((change) => change.place === place);
    const spot = this.result.find(place);
    if (typed) return typed.text;
    if (spot?.field) return spot.field.value ?? spot.field.candidates?.[0] ?? "";
    if (place.startsWith("text/")) return spot?.cells ? undefined : spot?.latex ?? spot?.text ?? "";
    const [kind, number, ...rest] = place.split("/");
    const blanks = { fields: "blank_fields", line_items: "blank_item" }[kind];
    return blanks && rest.at(-1) in this.held.audits[number][blanks] ? "" : undefined;
  }

  change(place, text) {
    const { changes } = this.draft;
    if (changes.at(-1)?.place === place && !place.startsWith("row/")) changes.pop();
    changes.push({ place, text });
    return this.save();
  }

  accept() {
    const { id, place, firm, message } = this.step;
    if (id) this.seen.add(id);
    if (firm === false) this.overruled.add(message);
    const text = this.textOf(place);
    const vouched = firm || (id && this.result.fields.has(place));
    if (vouched && text !== undefined) this.change(place, text);
    else this.save();
    // Objections wait for the box's answer, since this change may have met them.
    const at = this.doubts.indexOf(this.step);
    this.visit(this.open.find((doubt) => this.doubts.indexOf(doubt) > at) ?? this.open[0] ?? null);
  }

  move(by) {
    const at = this.doubts.indexOf(this.step);
    const next = this.doubts[at < 0 ? (by < 0 ? this.doubts.length - 1 : 0) : at + by];
    if (next) this.visit(next);
  }

  // Places that the clerk has added are gone through like doubts.
  addDoubts(places) {
    const added = places.map((place) => ({ id: crypto.randomUUID(), place, message: "Type it as it is printed, or leave it empty." }));
    const next = this.doubts.indexOf(this.open[0]);
    this.doubts.splice(next < 0 ? this.doubts.length : next, 0, ...added);
    this.visit(added[0]);
  }

  raiseObjection() {
    if (!this.objections.length) return;
    this.visit(this.objections[0]);
    this.appeared = performance.now();
  }

  get request() {
    return { ticket: this.ticket, draft: { ...this.draft, seen: [...this.seen] } };
  }

  // One request at a time, so that an older draft never overtakes a newer one.
  save() {
    this.begun = this.unsaved = true;
    this.saving ??= (async () => {
      try {
        while (this.unsaved) {
          this.unsaved = false;
          this.show(await ask("draft", this.request));
        }
        this.fault = null;
        if (!this.step) this.raiseObjection();
      } catch (error) {
        Object.assign(this, { unsaved: true, fault: error });
      }
      this.saving = null;
      this.station.noteSaved(this);
    })();
    return this.saving;
  }

  // False if the box objects.
  async decide(rejection) {
    await this.saving;
    const preview = await ask("decide", { ...this.request, rejection, overruled: [...this.overruled] });
    this.unsaved = false;
    if (preview.decided) return true;
    this.show(preview);
    this.raiseObjection();
    return false;
  }
}
