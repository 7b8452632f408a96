/** Sand and gravel fall. */
import type { Vec3 } from "vec3";
import { AIR, describe, DOWN, isReplaceable, UP } from "../data.ts";
import { Entity, type Packet } from "../entity.ts";
import type { Game } from "../game.ts";
import { FLOOR } from "../terrain.ts";
import { scatter } from "./drops.ts";

const LOOSE = /^(sand|red_sand|gravel)$|_concrete_powder$/;

class FallingBlock extends Entity {
  readonly state: number;

  constructor(place: Vec3, state: number) {
    super("falling_block", place.offset(0.5, 0, 0.5));
    this.state = state;
  }

  protected override spawnPacket(): Packet {
    return super.spawnPacket(this.state);
  }
}

export function falling(game: Game): void {
  const disturbed: Vec3[] = [];
  game.on("block", (place) => disturbed.push(place, place.plus(UP)));
  game.every(2, () => {
    for (const place of disturbed.splice(0)) {
      const { name, stateId } = game.blocks.at(place);
      if (!LOOSE.test(name) || !isReplaceable(game.blocks.at(place.plus(DOWN)))) continue;
      game.setBlock(place, AIR);
      game.add(new FallingBlock(place, stateId));
    }
  });
  game.on("tick", () => {
    for (const block of game.all(FallingBlock)) {
      block.velocity.y = Math.max(-0.9, (block.velocity.y - 0.04) * 0.98);
      const next = block.position.plus(block.velocity);
      if (next.y > FLOOR && block.fits(game.blocks, next)) block.position = next;
      else land(game, block);
    }
  });
}

function land(game: Game, block: FallingBlock): void {
  const place = block.position.offset(0, 0.001, 0).floored();
  game.remove(block);
  if (isReplaceable(game.blocks.at(place))) game.setBlock(place, block.state);
  else scatter(game, block.position, { name: describe(block.state).name, count: 1 });
}
