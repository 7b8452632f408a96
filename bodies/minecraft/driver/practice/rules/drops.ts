/** Items that lie about: they fall, wait a moment, and go to the first player with room. */
import type { Vec3 } from "vec3";
import { isSolid } from "../data.ts";
import { Entity, type Field } from "../entity.ts";
import type { Game } from "../game.ts";
import { toWire, type Stack } from "../items.ts";
import type { Player } from "../player.ts";
import { FLOOR } from "../terrain.ts";

const ITEM: Field = [8, 6];
const LIFE_TICKS = 6000;

export class Drop extends Entity {
  stack: Stack;
  readonly delay: number;

  constructor(position: Vec3, stack: Stack, delay: number) {
    super("item", position);
    [this.stack, this.delay] = [stack, delay];
    this.setField(ITEM, toWire(stack));
  }
}

export function scatter(game: Game, from: Vec3, stack: Stack, delay = 10): void {
  const drop = new Drop(from.clone(), stack, delay);
  drop.velocity.set(game.random() * 0.2 - 0.1, 0.2, game.random() * 0.2 - 0.1);
  game.add(drop);
}

export function toss(game: Game, player: Player, stack: Stack): void {
  const drop = new Drop(player.eyes.offset(0, -0.3, 0), stack, 40);
  drop.velocity = player.gaze.scaled(0.3).offset(0, 0.1, 0);
  game.add(drop);
}

export function giveOrToss(game: Game, player: Player, stack: Stack): void {
  const left = player.receive(stack);
  if (left) toss(game, player, left);
}

export function drops(game: Game): void {
  game.on("tick", () => {
    for (const drop of game.all(Drop)) {
      const resting = drop.onGround && drop.velocity.norm() === 0;
      if (!resting || drop.age % 4 === 0) settle(game, drop);
      if (drop.age < drop.delay) continue;
      for (const player of game.players) {
        if (game.entities.has(drop.id) && reaches(player, drop)) collect(game, player, drop);
      }
    }
  });
}

function settle(game: Game, drop: Drop): void {
  const around = game.blocks.at(drop.position);
  const burnt = around.name === "lava" || around.name === "fire";
  if (burnt || drop.age > LIFE_TICKS || drop.position.y < FLOOR) game.remove(drop);
  else if (isSolid(around)) drop.position = drop.position.floored().offset(0.5, 1, 0.5);
  else if (!drop.fits(game.blocks, drop.position)) {
    drop.position = drop.position.floored().offset(0.5, 0, 0.5);
  } else drop.move(game.blocks, 0.04);
}

function reaches(player: Player, drop: Drop): boolean {
  const { x, y, z } = drop.position.minus(player.position);
  const reach = 1 + (player.width + drop.width) / 2;
  const level = y > -0.5 - drop.height && y < player.height + 0.5;
  return player.health > 0 && level && Math.abs(x) < reach && Math.abs(z) < reach;
}

function collect(game: Game, player: Player, drop: Drop): void {
  const left = player.receive(drop.stack);
  if (left?.count === drop.stack.count) return;
  if (left) return drop.setField(ITEM, toWire((drop.stack = left)));
  const ids = { collectedEntityId: drop.id, collectorEntityId: player.id };
  drop.show("collect", { ...ids, pickupItemCount: drop.stack.count });
  game.remove(drop);
  player.menu?.sendChanges();
}
