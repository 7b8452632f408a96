// What the model is shown of the game, in as few words as will do.

import type { Bot } from "mineflayer";
import type { Entity } from "prismarine-entity";
import { isAlight, oxygenOf } from "./senses/body.ts";
import { oneLine } from "./text.ts";
import { distanceTo, dropName, isDrop, isHostile } from "./world/creatures.ts";
import * as world from "./world/index.ts";
import { listed } from "./world/items.ts";
import { where } from "./world/terrain.ts";

const RANGE = 16;
const PLAYER_RANGE = 128;
const MOST_BLOCK_KINDS = 40;
const MOST_ENTITY_KINDS = 15;
const MOST_PLAYERS = 10;
const ARMOUR_SLOTS = [5, 6, 7, 8];

export async function sightOf(bot: Bot) {
  const blocks = await world.getNearbyBlockTypes(bot, RANGE);
  return {
    stats: statsOf(bot),
    inventory: inventoryOf(bot),
    nearby_blocks: some(blocks, MOST_BLOCK_KINDS),
    nearby_entities: entitiesOf(bot),
    time_of_day: timeOf(bot),
    health: bot.health,
    food: bot.food,
    position: bot.entity.position.floored(),
    items: world.getInventoryCounts(bot),
  };
}

function some(parts: string[], most: number): string {
  const more = parts.length > most ? `, and ${parts.length - most} more` : "";
  return (parts.slice(0, most).join(", ") || "none") + more;
}

function statsOf(bot: Bot): string {
  const { dimension, gameMode } = bot.game;
  const players = Object.keys(bot.players).filter((name) => name !== bot.username);
  const facts = [
    `Position ${where(bot.entity.position)} (${world.getBiomeName(bot)}, ${dimension})`,
    `Health ${Math.ceil(bot.health)}/20`,
    `Food ${bot.food}/20`,
    oxygenOf(bot) < 20 && `Air ${oxygenOf(bot)}/20`,
    isAlight(bot) && "On fire",
    gameMode !== "survival" && `Game mode ${gameMode}`,
    bot.isRaining && "Raining",
    `Standing on ${world.getBlockAtPosition(bot, 0, -0.5, 0)?.name ?? "air"}`,
    `Other players online: ${some(players.map(asName), MOST_PLAYERS)}`,
  ];
  return oneLine(facts.filter(Boolean).join(". ") + ".", 600);
}

const asName = (name: string | undefined) => oneLine(name ?? "unknown", 40);

function inventoryOf(bot: Bot): string {
  const worn = ARMOUR_SLOTS.flatMap((slot) => bot.inventory.slots[slot]?.name ?? []);
  const facts = [
    listed(world.getInventoryCounts(bot)),
    bot.heldItem && `In hand: ${bot.heldItem.name}`,
    worn.length > 0 && `Worn: ${worn.join(", ")}`,
    bot.inventory.emptySlotCount() === 0 && "No slot is free",
  ];
  return facts.filter(Boolean).join(". ");
}

function labelOf(entity: Entity): string {
  if (entity.type === "player") return `player ${asName(entity.username)}`;
  if (isDrop(entity)) return `dropped ${dropName(entity) ?? "item"}`;
  if (entity.name === "villager") {
    return `villager (id ${entity.id}, ${world.getVillagerProfession(entity)})`;
  }
  return `${isHostile(entity) ? "hostile " : ""}${entity.name}`;
}

function entitiesOf(bot: Bot): string {
  const seen = world
    .getNearbyEntities(bot, PLAYER_RANGE)
    .filter((it) => it.name && (it.type === "player" || distanceTo(bot, it) <= RANGE));
  const kinds = [...Map.groupBy(seen, labelOf)].map(([label, all]) => {
    const count = all.length > 1 ? `${all.length} ` : "";
    return `${count}${label} ${Math.round(distanceTo(bot, all[0]))} away`;
  });
  return some(kinds, MOST_ENTITY_KINDS);
}

function timeOf(bot: Bot): string {
  const ticks: number | null = bot.time.timeOfDay;
  if (ticks === null) return "unknown";
  if (ticks < 6000) return "morning";
  if (ticks < 12_000) return "afternoon";
  if (ticks < 13_000) return "dusk";
  return ticks < 23_000 ? "night" : "dawn";
}
