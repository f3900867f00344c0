/** The `hold` capability: keeps an artifact's passes waiting before their recheck. */
export class Holds {
  private readonly waiting = new Map<string, (() => void)[]>();

  wait(artifactId: string): Promise<void> | undefined {
    const passes = this.waiting.get(artifactId);
    return passes && new Promise((release) => passes.push(release));
  }

  begin(artifactId: string): void {
    if (!this.waiting.has(artifactId)) this.waiting.set(artifactId, []);
  }

  count(artifactId: string): number {
    return this.waiting.get(artifactId)?.length ?? 0;
  }

  end(artifactId: string): void {
    for (const release of this.waiting.get(artifactId) ?? []) release();
    this.waiting.delete(artifactId);
  }
}
