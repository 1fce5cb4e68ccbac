// Reservations and outages: hatched under the jobs, and named over them.
import { badge, clipped, fitted } from "./brush.js";
import { tallest } from "./scene.js";

/** @typedef {import("./scene.js").Scene} Scene */

/** @param {Scene} scene @param {import("./plan.js").Zone} zone */
function boxesOfZone(scene, zone) {
  const { view } = scene;
  if (zone.start > view.until || zone.end < view.from) return [];
  const x = scene.x(zone.start);
  const width = Math.max(2, scene.x(zone.end) - x);
  return zone.nodes
    .filter(([first, count]) => first < view.top + view.rows && first + count > view.top)
    .map(([first, count]) => {
      const y = scene.y(first);
      return { x, y, width, height: Math.max(2, scene.y(first + count) - y - 1) };
    });
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene */
export function paintZones(context, scene) {
  clipped(context, scene.plot, () => {
    context.lineWidth = 1;
    for (const zone of scene.model.zones) {
      const colours = scene.palette.zones[zone.kind];
      context.strokeStyle = colours.edge;
      for (const { x, y, width, height } of boxesOfZone(scene, zone)) {
        for (const fill of [colours.wash, colours.hatch]) {
          context.fillStyle = fill;
          context.fillRect(x, y, width, height);
        }
        context.strokeRect(x + 0.5, y + 0.5, width - 1, height - 1);
      }
    }
  });
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene */
export function paintZoneNames(context, scene) {
  const { plot, palette } = scene;
  clipped(context, plot, () => {
    context.font = scene.font(600);
    for (const zone of scene.model.zones) {
      const boxes = boxesOfZone(scene, zone);
      if (boxes.length === 0) continue;
      const { x, y, width, height } = tallest(boxes);
      if (height < 12) continue;
      const [left, right] = [Math.max(x, plot.x), Math.min(x + width, plot.x + plot.width)];
      const room = right - left - 20;
      const whole = zone.detail ? `${zone.title} · ${zone.detail}` : zone.title;
      const hasRoom = context.measureText(zone.title).width + 50 < room;
      const text = fitted(context, hasRoom ? whole : zone.title, room);
      const ink = palette.zones[zone.kind].text;
      if (text) badge(context, text, (left + right) / 2, y + height / 2, palette.surface, ink);
    }
  });
}
