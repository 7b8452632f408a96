/** As on Mojang's server, a dig that is claimed well before its time ends only when that is up. */
import type { Block } from "prismarine-block";
import type { Vec3 } from "vec3";
import { data, isReplaceable, toVec, type Point } from "../data.ts";
import type { Game } from "../game.ts";
import type { Player } from "../player.ts";
import { breakBlock } from "./loot.ts";

const [START, CANCEL, FINISH] = [0, 1, 2];
const REACH = 6;
const ENOUGH = 0.7;
const TICK_MS = 50;
const BREAK_EFFECT = 2001;

interface Dig {
  place: Vec3;
  block: Block;
  since: number;
  claimed: boolean;
}

function millisecondsFor({ held }: Player, block: Block): number {
  return block.digTime(held && data.itemsByName[held.name].id, false, false, false);
}

export function digging(game: Game): void {
  const digs = new Map<Player, Dig>();

  function finishIf(player: Player, dig: Dig, share: number): void {
    const spent = performance.now() - dig.since + TICK_MS;
    if (spent < share * millisecondsFor(player, dig.block)) return;
    digs.delete(player);
    if (game.blocks.at(dig.place).name !== dig.block.name) return;
    const effect = { effectId: BREAK_EFFECT, location: dig.place, data: dig.block.stateId };
    player.show("world_event", { ...effect, global: false });
    breakBlock(game, dig.place, player.held);
    if (dig.block.hardness > 0) player.wear(player.hand());
    player.exhaustion += 0.005;
  }

  game.on("arriving", (player) =>
    player.on<{ status: number; location: Point }>("block_dig", ({ status, location }) => {
      if (status > FINISH) return;
      const place = toVec(location);
      const block = game.blocks.at(place);
      const near = place.offset(0.5, -1, 0.5).distanceTo(player.position) <= REACH;
      const successful = near && block.diggable && !(isReplaceable(block) && block.hardness > 0);
      const dig = digs.get(player);
      if (successful && status === START) {
        const begun = { place, block, since: performance.now(), claimed: false };
        digs.set(player, begun);
        finishIf(player, begun, 1);
      } else if (status === CANCEL) {
        if (!dig?.claimed) digs.delete(player);
      } else if (successful && dig?.place.equals(place)) {
        dig.claimed = true;
        finishIf(player, dig, ENOUGH);
      }
      const { stateId } = game.blocks.at(place);
      player.send("acknowledge_player_digging", { location, block: stateId, status, successful });
    }),
  );
  game.on("left", (player) => digs.delete(player));
  game.on("tick", () => digs.forEach((dig, player) => dig.claimed && finishIf(player, dig, 1)));
}
