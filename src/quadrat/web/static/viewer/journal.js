// What has been done in a view, as the records that would do it again. viewer/journal.py makes them. Replaying them
// brings back the pattern and all that can be undone, on this server or any other.
//
// With a key, the journal outlasts a reload. The records are in the tab's own storage. That holds only a few megabytes,
// so each snapshot of the cells is in IndexedDB, under the `id` that its record has.

const KEPT_MILLISECONDS = 30 * 24 * 3600 * 1000;
const NOT_EDITS = ["open", "goto", "select"];

let database;

// Gives the result of the request that `use` makes, once that is safely done.
async function withSnapshots(use) {
  database ??= new Promise((resolve, reject) => {
    const opening = indexedDB.open("quadrat");
    opening.onupgradeneeded = () => opening.result.createObjectStore("snapshots");
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
  const transaction = (await database).transaction("snapshots", "readwrite");
  const request = use(transaction.objectStore("snapshots"));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

export class Journal {
  records = [];
  view = null; // where the camera was, and whether it was following
  outdated = []; // the ids of snapshots that the next save will have no use for
  isSaved = true;

  // `sourceKey` stands for the pattern that the page would open with.
  constructor(key, sourceKey) {
    Object.assign(this, { key, sourceKey });
  }

  // Work on a pattern that the server has since exchanged for another is kept only if it has edits.
  async load() {
    if (!this.key) return;
    try {
      const kept = JSON.parse(sessionStorage.getItem(this.key));
      if (kept?.sourceKey === this.sourceKey || kept?.records.some((record) => !NOT_EDITS.includes(record.do))) Object.assign(this, kept);
      for (const record of this.records.filter(({ id }) => id)) record.snapshot = await withSnapshots((store) => store.get(record.id));
      // Nothing says when a tab is closed, so its snapshots go when they are old.
      await withSnapshots((store) => store.delete(IDBKeyRange.upperBound([Date.now() - KEPT_MILLISECONDS])));
    } catch {
      // A browser that keeps nothing is reported by the first save.
    }
  }

  // Of several moves in time, only the last is needed, and the last snapshot to run it from.
  add(record) {
    const isNeeded = (last) => last?.do !== "goto" || (last.snapshot && !record.snapshot);
    while (record.do === "goto" && !isNeeded(this.records.at(-1))) {
      const { id } = this.records.pop();
      if (id) this.outdated.push(id);
    }
    this.records.push(record);
    this.isCut = false;
  }

  // Drops the records from one that failed, and gives their number. The browser keeps them until the next change.
  cut(index) {
    this.isCut = true;
    return this.records.splice(index).length;
  }

  async save(view) {
    if (!this.key || this.isCut) return;
    try {
      // A tab that is in use stores its snapshots afresh, long before they are old.
      const isFresh = (id) => id?.[0] > Date.now() - KEPT_MILLISECONDS / 30;
      for (const record of this.records.filter(({ snapshot, id }) => snapshot && !isFresh(id))) {
        const id = [Date.now(), Math.random()];
        await withSnapshots((store) => store.put(record.snapshot, id));
        record.id = id;
      }
      const records = this.records.map(({ snapshot, ...rest }) => rest);
      sessionStorage.setItem(this.key, JSON.stringify({ records, view, sourceKey: this.sourceKey }));
      for (const id of this.outdated.splice(0)) await withSnapshots((store) => store.delete(id));
      this.isSaved = true;
    } catch {
      this.isSaved = false;
    }
  }
}
