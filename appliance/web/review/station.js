// Which document is open, and the way from one to the next.

const RETRY_MILLISECONDS = 1000;

class Station {
  queue = null;
  sitting = null;
  dialog = null;
  notice = "";
  fault = "";
  busy = false;
  history = [];
  decided = new Map(); // their doubts, by ticket
  skipped = new Set();
  unreadable = new Map();

  constructor(draw) {
    this.draw = () => draw(this);
  }

  // The site answers after a pause. Unlike a timer, that keeps the lease of a window in the background.
  async keepWatch() {
    for (let address = "box"; ; address = "pulse") {
      try {
        const before = this.sitting;
        this.queue = await ask("queue", {}, address);
        this.fault = "";
        const mine = this.queue.find((entry) => entry.ticket === before?.ticket);
        if (before && before === this.sitting && mine?.taken) this.lose("another clerk has taken it over");
        else if (this.sitting?.unsaved) this.sitting.save();
        else if (!this.sitting) this.act(() => this.openNext(sessionStorage.ticket));
      } catch (error) {
        this.fault = error.message;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
      this.draw();
    }
  }

  // One thing at a time: a second key must not act on the document that the first one brings.
  async act(action) {
    if (this.busy) return;
    this.busy = true;
    try {
      await action();
    } catch (error) {
      this.notice = error.message;
    }
    this.busy = false;
    this.draw();
  }

  noteSaved(sitting) {
    if (sitting === this.sitting && sitting.fault && isGone(sitting.fault)) this.lose(sitting.fault.message);
    this.draw();
  }

  lose(why) {
    Object.assign(this, { sitting: null, dialog: null, notice: `Your last document was closed: ${why}.` });
  }

  async present(held) {
    const sitting = new Sitting(held, this);
    forgetMissingPictures();
    await loadPicture(held.ticket, sitting.index).loaded;
    Object.assign(this, { sitting, dialog: null });
    sessionStorage.ticket = held.ticket;
    sitting.appeared = performance.now();
    this.draw();
    const [next] = this.listFree(held.ticket);
    if (next) loadPicture(next.ticket, next.page);
  }

  listFree(except) {
    const free = this.queue.filter(({ ticket, taken }) => !taken && ticket !== except && !this.unreadable.has(ticket));
    return [false, true].flatMap((skipped) => free.filter(({ ticket }) => this.skipped.has(ticket) === skipped));
  }

  // A document that cannot be opened is passed over, and listed with its fault.
  async openNext(preferred, except) {
    const tickets = this.listFree(except).map((entry) => entry.ticket);
    for (const ticket of tickets.includes(preferred) ? [preferred, ...tickets] : tickets) {
      try {
        const held = await ask("take", { ticket });
        if (held.held.length) return await this.present(held);
      } catch (error) {
        if (!error.code && !(error instanceof TypeError)) throw error;
        if (["conflict", "unknown_job", "unreachable"].includes(error.code)) continue;
        this.unreadable.set(ticket, error.message);
        this.notice = `A document could not be opened, and was passed over: ${error.message}`;
      }
    }
  }

  async leave() {
    await this.sitting?.saving;
    if (this.sitting?.unsaved) throw new Error("Your changes are not saved yet, so this document stays open.");
    this.notice = "";
    return this.sitting?.ticket;
  }

  skip = () =>
    this.act(async () => {
      const ticket = await this.leave();
      if (this.listFree(ticket).every((entry) => this.skipped.has(entry.ticket))) this.skipped.clear();
      this.skipped.add(ticket);
      await this.openNext(null, ticket);
      if (this.sitting?.ticket === ticket) this.notice = "No other document is free.";
      else this.history.push(ticket);
    });

  take = (ticket, force) =>
    this.act(async () => {
      this.dialog = null;
      const left = await this.leave();
      await this.present(await ask("take", { ticket, force }));
      this.unreadable.delete(ticket);
      if (left) this.history.push(left);
    });

  goBack = () =>
    this.history.length &&
    this.act(async () => {
      await this.leave();
      await this.present(await ask("take", { ticket: this.history.pop() }));
    });

  decide = (rejection = null) =>
    this.act(async () => {
      const { sitting } = this;
      Object.assign(this, { dialog: null, notice: "" });
      try {
        if (!(await sitting.decide(rejection))) return;
        this.history.push(sitting.ticket);
        this.decided.set(sitting.ticket, sitting.doubts);
      } catch (error) {
        if (!isGone(error)) throw error;
        this.lose(error.message);
      }
      this.sitting = null;
      this.queue = this.queue.filter((entry) => entry.ticket !== sitting.ticket);
      await this.openNext();
    });

  // No number of presses approves doubts unseen: the question's own key is the one that declines.
  approve = () => {
    const { sitting } = this;
    if (this.busy || !sitting?.hasBeenSeen) return;
    // The doubt in hand is in sight, unless nothing has been done here yet.
    const unseen = sitting.open.filter((doubt) => !sitting.begun || doubt !== sitting.step).length;
    if (sitting.begun && !unseen) return this.decide();
    const question = unseen ? `${counted(unseen, "doubt")} not yet looked at.` : "You have done nothing here yet.";
    this.confirm(question, "Approve as it stands", () => this.decide());
  };

  proceed = () => {
    const { sitting } = this;
    if (this.busy || !sitting.hasBeenSeen) return;
    if (!sitting.step) return this.decide();
    sitting.accept();
    this.draw();
  };

  move(by) {
    this.sitting.move(by);
    this.draw();
  }

  turn = () => {
    const { turns, index } = this.sitting;
    turns[index] = ((turns[index] ?? 0) + 90) % 360;
    this.draw();
  };

  reject = () => this.busy || this.openDialog({ kind: "rejection" });

  readAgain(how) {
    const { ticket, draft } = this.sitting;
    const go = () =>
      this.act(async () => {
        Object.assign(this, { dialog: null, notice: "Reading it again…" });
        this.draw();
        await this.sitting.saving;
        await this.present(await ask("rework", { ticket, revision: draft.revision, ...how }));
        this.notice = "";
      });
    if (draft.changes.length) this.confirm("It will be read again, and your changes to it discarded.", "Read again", go);
    else go();
  }

  confirm(question, verb, action) {
    this.openDialog({ kind: "question", question, verb, action });
  }

  openDialog(dialog) {
    this.dialog = dialog;
    this.draw();
  }
}
