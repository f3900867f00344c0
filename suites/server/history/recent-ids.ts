/** Enough to catch an id that comes round again, while a soak's memory stays flat. */
const MOST_IDS = 50_000;

/** The ids given out lately on each stored state. A target with another state may give out the same ones. */
export class RecentIds {
  private readonly byState = new WeakMap<object, { newer: Set<string>; older: Set<string> }>();

  isNew(id: string, state: object): boolean {
    const ids = this.byState.get(state) ?? { newer: new Set(), older: new Set() };
    if (ids.newer.has(id) || ids.older.has(id)) return false;
    ids.newer.add(id);
    this.byState.set(state, ids.newer.size < MOST_IDS ? ids : { newer: new Set(), older: ids.newer });
    return true;
  }
}
