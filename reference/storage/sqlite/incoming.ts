import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const MARKER = /^([0-9a-f-]{36})\.([0-9a-f-]{36})$/;

/** An empty file for each upload under way names its process, so that what a dead one left can be told apart. */
export class Incoming {
  private readonly directory: string;
  /** The markers of dead processes, by artifact. */
  private readonly inherited = new Map<string, string>();

  constructor(
    stateDirectory: string,
    private readonly processId: string,
  ) {
    this.directory = join(stateDirectory, "incoming");
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
  }

  begin(artifactId: string): void {
    writeFileSync(this.marker(artifactId), "", { mode: 0o600 });
  }

  end(artifactId: string): void {
    rmSync(this.marker(artifactId), { force: true });
    this.inherited.delete(artifactId);
  }

  /** The artifacts that any but these processes were writing. */
  abandoned(living: string[]): string[] {
    for (const name of readdirSync(this.directory)) {
      const [, process, artifactId] = MARKER.exec(name) ?? [];
      if (process && artifactId && !living.includes(process)) this.inherited.set(artifactId, name);
    }
    return [...this.inherited.keys()];
  }

  private marker(artifactId: string): string {
    return join(this.directory, this.inherited.get(artifactId) ?? `${this.processId}.${artifactId}`);
  }
}
