/** Players are shown the entities near them, and how those move. */
import { chunkAt } from "../blocks.ts";
import type { Entity } from "../entity.ts";
import type { Game } from "../game.ts";
import type { Player } from "../player.ts";

const RANGE = 64;

export function visibility(game: Game): void {
  const lastShown = new WeakMap<Entity, string>();

  function reveal(entity: Entity): void {
    for (const player of game.players) {
      const visible =
        player !== entity &&
        player.position.distanceTo(entity.position) < RANGE &&
        player.chunks.has(chunkAt(entity.position));
      if (visible === entity.viewers.has(player)) continue;
      if (visible) {
        entity.viewers.add(player);
        for (const packet of entity.introduction()) player.send(...packet);
      } else {
        entity.viewers.delete(player);
        player.send("entity_destroy", { entityIds: [entity.id] });
      }
    }
  }

  function showMove(entity: Entity): void {
    if (entity.viewers.size === 0) return;
    const placement = entity.placement();
    const summary = Object.values(placement).join();
    if (summary === lastShown.get(entity)) return;
    lastShown.set(entity, summary);
    entity.show("entity_teleport", placement);
    entity.show("entity_head_rotation", { entityId: entity.id, headYaw: placement.yaw });
  }

  function forget(player: Player): void {
    const seen = [...game.entities.values()].filter((entity) => entity.viewers.delete(player));
    if (seen.length > 0) player.send("entity_destroy", { entityIds: seen.map(({ id }) => id) });
  }

  game.on("added", reveal);
  game.on("left", forget);
  game.on("entered", (player) => {
    forget(player);
    game.entities.forEach(reveal);
  });
  game.every(2, () => game.entities.forEach(showMove));
  game.every(5, () => game.entities.forEach(reveal));
}
