/** Lets programs wait for each other. The last to arrive, or to leave, does what they have met for. */
export class Meeting {
  private waiting: { work: () => Promise<void>; resolve(done: Promise<void>): void }[] = [];

  constructor(private present: number) {}

  /** Of the work that those who meet bring, the first one's is done. */
  join(work: () => Promise<void> = async () => {}): Promise<void> {
    return new Promise((resolve) => {
      this.waiting.push({ work, resolve });
      this.begin();
    });
  }

  leave(): void {
    this.present -= 1;
    this.begin();
  }

  private begin(): void {
    const [first] = this.waiting;
    if (!first || this.waiting.length < this.present) return;
    const done = first.work();
    for (const { resolve } of this.waiting.splice(0)) resolve(done);
  }
}
