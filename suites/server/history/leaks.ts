const PROBE_BYTES = 12;
/** Runs of few byte values, such as zeros, turn up in honest text too. */
const LEAST_DISTINCT_BYTES = 8;
const MOST_PROBES = 48;
const SHORTEST_TOKEN = 8;
const TOKEN_HEAD = 64;

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Knows bytes of a case's artifacts from the places that a leak would begin at, and finds them in JSON text. */
export class LeakFinder {
  readonly tokens = new Set<string>();
  private readonly probes: Buffer[] = [];
  private needles: string[] = [];
  private spelled = 0;

  watch(bytes: Buffer, offset: number): void {
    // Two, since damage may have changed one. Twelve bytes on, base64 is still in step.
    for (const start of [offset, offset + PROBE_BYTES]) {
      if (this.probes.length < MOST_PROBES) this.probes.push(bytes.subarray(start, start + PROBE_BYTES));
    }
  }

  bytesIn(json: string): string | undefined {
    for (const probe of this.probes.slice(this.spelled)) {
      if (new Set(probe).size < LEAST_DISTINCT_BYTES) continue;
      const hex = probe.toString("hex");
      const texts = [probe.toString("latin1"), probe.toString().slice(0, -1)].map(inJson);
      const readable = texts.filter((text) => new Set(text).size >= LEAST_DISTINCT_BYTES - 2);
      this.needles.push(
        probe.toString("base64"),
        probe.toString("base64url"),
        hex,
        hex.toUpperCase(),
        probe.join(),
        ...readable,
      );
    }
    this.spelled = this.probes.length;
    return this.needles.find((needle) => json.includes(needle));
  }

  hasToken(json: string): boolean {
    return this.findable().some((token) => json.includes(token));
  }

  withoutTokens(text: string): string {
    const tokens = this.findable();
    // A long token may stand in a text that was cut short.
    const heads = tokens.filter((token) => token.length > TOKEN_HEAD).map((token) => token.slice(0, TOKEN_HEAD));
    const clean = [...tokens, ...heads].reduce((rest, token) => rest.replaceAll(token, "[token]"), text);
    return heads.length > 0 ? clean.replace(/\[token\][\w.~+/=-]+/g, "[token]") : clean;
  }

  /** A very short token cannot be told from other text. */
  private findable(): string[] {
    return [...this.tokens].filter((token) => token.length >= SHORTEST_TOKEN).map(inJson);
  }
}
