// An axis of time, with round ticks by the site's clocks.
import { d3, html } from "./lib.js";
import { DAY, MINUTE, clock, when, wallClock } from "./words.js";

export function TimeAxis({ x, y, zone }) {
  const [wall, [start, end], [left, right]] = [wallClock(zone), x.domain().map(Number), x.range()];
  const offset = Date.parse(`${wall(start)}Z`) - Math.floor(start / 1000) * 1000;
  const ticks = d3
    .utcTicks(start + offset, end + offset, Math.max(2, (right - left) / 130))
    .map((tick) => tick - offset);
  const label = end - start > DAY ? when : (iso) => clock(iso).slice(0, ticks[1] - ticks[0] < MINUTE ? 8 : 5);
  const anchor = (at) => (at < left + 30 ? "start" : at > right - 30 ? "end" : "middle");
  return html` <g class="axis" transform="translate(0 ${y})">
    <line x1=${left} x2=${right} />
    ${ticks.map(
      (tick) =>
        html` <line x1=${x(tick)} x2=${x(tick)} y2="4" />
          <text x=${x(tick)} y="22" text-anchor=${anchor(x(tick))}>${label(wall(tick))}</text>`,
    )}
  </g>`;
}
