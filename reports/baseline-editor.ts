import { type Document, isMap, isNode, isScalar, isSeq, type Node, type Pair, Scalar, visit, YAMLMap } from "yaml";
import type { Waiver } from "../spec/schemas/report.ts";
import { oneLine } from "./text.ts";

const textOf = (node: unknown): string => String(isScalar(node) ? node.value : node).trim();

function nodesIn(...roots: unknown[]): Node[] {
  const nodes: Node[] = [];
  for (const root of roots.filter(isNode)) visit(root, { Node: (_key, node) => void nodes.push(node) });
  return nodes;
}

const commentsIn = (...roots: unknown[]): string[] =>
  nodesIn(...roots).flatMap(({ commentBefore, comment }) => [commentBefore, comment].flatMap((it) => it || []));

function addComments(node: Node, comments: string[]): void {
  if (comments.length > 0) node.commentBefore = [node.commentBefore ?? [], comments].flat().join("\n");
}

/** Changes the waivers of a baseline file, and keeps all else that a person wrote there. */
export class BaselineEditor {
  private readonly entries: YAMLMap;

  constructor(private readonly document: Document) {
    const present = document.get("waivers", true);
    this.entries = isMap(present) ? present : new YAMLMap();
    if (!isMap(present)) addComments(this.entries, commentsIn(present));
    document.set("waivers", this.entries);
  }

  get count(): number {
    return this.entries.items.length;
  }

  /** Returns the comments that go with it. */
  remove(id: string): string[] {
    const pair = this.detached(id);
    this.entries.items = this.entries.items.filter((it) => it !== pair);
    return commentsIn(pair?.key, pair?.value);
  }

  /** A new waiver stands after the last one of its `group`, or else begins a paragraph at the end. */
  write({ id, reason, intermittent, findings }: Waiver, earlier: Waiver | undefined, group: string[]): void {
    const pair = this.detached(id) ?? this.insert(id, group);
    const fields = isMap(pair.value) ? pair.value : (this.document.createNode({ reason: pair.value }) as YAMLMap);
    pair.value = fields;
    if (earlier?.reason !== reason) {
      // A person may have added to a reason that began as ours.
      if (earlier) addComments(fields, [` Earlier reason: ${oneLine(earlier.reason)}`]);
      fields.set("reason", reason);
    }
    if (intermittent && !earlier) fields.set("intermittent", "true");
    this.setFindings(fields, findings);
  }

  text(): string {
    this.entries.flow = this.count === 0;
    return this.document.toString({ lineWidth: 0 });
  }

  private setFindings(fields: YAMLMap, findings: string[] | undefined): void {
    const present = fields.get("findings", true) as unknown;
    const listed: unknown[] = isSeq(present) ? present.items : [present];
    const items: unknown[] = (findings ?? []).map(
      (kind) => listed.find((it) => textOf(it) === kind) ?? new Scalar(kind),
    );
    addComments(fields, commentsIn(...listed.filter((it) => !items.includes(it))));
    if (!findings) return void fields.delete("findings");
    if (isSeq(present)) present.items = items;
    else fields.set("findings", this.document.createNode(items));
    this.document.set("schema_version", "2");
  }

  private insert(id: string, group: string[]): Pair {
    const { items } = this.entries;
    const last = items.findLastIndex(({ key }) => group.includes(textOf(key)));
    const pair = this.document.createPair<Scalar>(id, {});
    pair.key.spaceBefore = last < 0 && items.length > 0;
    items.splice(last < 0 ? items.length : last + 1, 0, pair);
    return pair;
  }

  /** The entry, with each YAML alias into or out of it written out, so that changing it changes no other. */
  private detached(id: string): Pair | undefined {
    const { document } = this;
    const pair = this.entries.items.find(({ key }) => textOf(key) === id);
    if (!pair) return undefined;
    const inside = new Set<unknown>(nodesIn(pair.value));
    visit(document, {
      Alias(_key, alias) {
        const source = alias.resolve(document);
        if (!inside.has(alias) && !inside.has(source)) return undefined;
        const { comment, commentBefore } = alias;
        return Object.assign(document.createNode(source?.toJS(document)), { comment, commentBefore });
      },
    });
    return pair;
  }
}
