/** Enough to catch an id that comes round again, while a soak's memory stays flat. */
const MOST_IDS = 50_000;

/** The ids that each target has given out lately. Copies are targets of their own, and may give out the same ones. */
export class RecentIds {
  private readonly byTarget = new WeakMap<object, { newer: Set<string>; older: Set<string> }>();

  isNew(id: string, target: object): boolean {
    const ids = this.byTarget.get(target) ?? { newer: new Set(), older: new Set() };
    if (ids.newer.has(id) || ids.older.has(id)) return false;
    ids.newer.add(id);
    this.byTarget.set(target, ids.newer.size < MOST_IDS ? ids : { newer: new Set(), older: ids.newer });
    return true;
  }
}
