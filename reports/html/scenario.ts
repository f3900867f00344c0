import type { Trace } from "../../spec/schemas/evidence.ts";
import { Markup, markup } from "../markup.ts";
import { note } from "./parts.ts";

/** The frame that browser/replay.ts fills, and the deliveries that it judges. */
export function scenarioSection(scenario: Trace | undefined): Markup | undefined {
  if (!scenario) return undefined;
  // With no `<`, nothing in the data can end its element.
  const data = new Markup(JSON.stringify(scenario.deliveries).replaceAll("<", "\\u003c"));
  return markup`${note("Two pieces, a recreated controller, the rest in reverse, and the first piece again. This browser checks each retained piece and the complete SHA-256, with the code of rangecheck verify.")}
<div class="card" id="replay">
<noscript><p>The replay needs JavaScript. <code>rangecheck verify</code> makes the same checks.</p></noscript>
<div class="scripted">
<h4>Ranges by offset <span class="note">with their place in the delivery order. Choose one to flip a byte in it.</span></h4>
<div id="ranges"></div>
<div class="controls">
<button type="button" id="play">Replay</button>
<button type="button" id="flip">Flip a byte</button>
<button type="button" id="restore">Restore</button>
<label><input type="checkbox" id="forge" autocomplete="off"> Forge the flipped piece's hash too</label>
</div>
<div id="outcome" role="status"></div>
<h4>Deliveries in order <span class="note">by offset</span></h4>
<ol id="deliveries"></ol>
</div>
</div>
<script type="application/json" id="retained">${data}</script>`;
}
