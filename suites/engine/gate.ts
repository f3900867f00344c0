/** Lets many run together, or one alone. Those that run together go first, so the lone ones come when all is quiet. */
export class Gate {
  private together = 0;
  private lone = false;
  private readonly waitingTogether: (() => void)[] = [];
  private readonly waitingAlone: (() => void)[] = [];

  async shared<Value>(work: () => Promise<Value>): Promise<Value> {
    if (this.lone) await new Promise<void>((enter) => this.waitingTogether.push(enter));
    else this.together += 1;
    try {
      return await work();
    } finally {
      this.together -= 1;
      this.admitSoon();
    }
  }

  async alone<Value>(work: () => Promise<Value>): Promise<Value> {
    await new Promise<void>((enter) => {
      this.waitingAlone.push(enter);
      this.admitSoon();
    });
    try {
      return await work();
    } finally {
      this.lone = false;
      this.admitSoon();
    }
  }

  /** In the next turn, by when the check that has just left has come back with its next case. */
  private admitSoon(): void {
    if (this.together > 0 && this.waitingTogether.length === 0) return;
    setImmediate(() => {
      if (this.lone) return;
      this.together += this.waitingTogether.length;
      for (const enter of this.waitingTogether.splice(0)) enter();
      const next = this.together === 0 ? this.waitingAlone.shift() : undefined;
      this.lone = next !== undefined;
      next?.();
    });
  }
}
