// Skills that trade with villagers. Trades are numbered from 1.

import type { Bot, Villager, VillagerTrade } from "mineflayer";
import { currentJob } from "../job.ts";
import { isBaby } from "../world/creatures.ts";
import { getNearbyEntities, getVillagerProfession } from "../world/entities.ts";
import { countOf, listed } from "../world/items.ts";
import { Failure } from "../world/names.ts";
import { amount, attempt, awaited, face } from "./support/acting.ts";
import { clicked } from "./support/clicks.ts";
import { canStrike } from "./support/combat.ts";
import { hasRoomFor } from "./support/drops.ts";
import { approach } from "./support/walk.ts";
import { inWindow } from "./support/windows.ts";

async function withVillager(bot: Bot, id: unknown, work: (shop: Villager) => Promise<string>) {
  const villagers = getNearbyEntities(bot, 64).filter(({ name }) => name === "villager");
  const villager = villagers.find((each) => each.id === Number(id));
  if (!villager) {
    const known = villagers
      .slice(0, 8)
      .map((each) => `${each.id} (${getVillagerProfession(each)})`);
    throw new Failure(`No villager has the id ${String(id)}. Near: ${known.join(", ") || "none"}.`);
  }
  if (isBaby(bot, villager) || /unemployed|nitwit/.test(getVillagerProfession(villager))) {
    throw new Failure(`Villager ${villager.id} has no profession, and so no trades.`);
  }
  await approach(bot, villager, 2, { dig: false, enough: () => canStrike(bot, villager) });
  face(bot, villager.position.offset(0, 1, 0));
  return inWindow(bot, async () =>
    work(await awaited("open the trades", bot.openVillager(villager))),
  );
}

function priceOf(trade: VillagerTrade): Record<string, number> {
  const price = { [trade.inputItem1.name]: trade.realPrice ?? trade.inputItem1.count };
  if (trade.hasItem2 && trade.inputItem2) price[trade.inputItem2.name] = trade.inputItem2.count;
  return price;
}

function isSoldOut(trade: VillagerTrade): boolean {
  return trade.tradeDisabled || trade.nbTradeUses >= trade.maximumNbTradeUses;
}

function offers(shop: Villager): string {
  const lines = shop.trades.map((trade, index) => {
    const { count, name } = trade.outputItem;
    const soldOut = isSoldOut(trade) ? " (sold out)" : "";
    return `${index + 1}: ${listed(priceOf(trade))} for ${count} ${name}${soldOut}`;
  });
  return `Trades: ${lines.join("; ")}.`;
}

/** By entity id. */
export async function showVillagerTrades(bot: Bot, id: number): Promise<boolean> {
  return attempt(() => withVillager(bot, id, async (shop) => offers(shop)));
}

/** index counts from 1. */
export async function tradeWithVillager(
  bot: Bot,
  id: number,
  index: number,
  count = 1,
): Promise<boolean> {
  const job = currentJob();
  return attempt(async () => {
    const [choice, wanted] = [amount(index, "index") - 1, amount(count, "count")];
    return withVillager(bot, id, async (shop) => {
      const trade = shop.trades[choice];
      if (!trade) throw new Failure(`There is no trade ${index}. ${offers(shop)}`);
      const { name } = trade.outputItem;
      for (let done = job.alreadyDone; done < wanted; job.progress(++done)) {
        const stop = (why: string) => new Failure(`I traded ${done} of ${wanted} times: ${why}.`);
        const price = priceOf(trade);
        if (isSoldOut(trade)) throw stop("it is sold out");
        if (!hasRoomFor(bot, [name])) throw stop("my inventory is full");
        if (Object.entries(price).some(([item, cost]) => countOf(bot, [item]) < cost)) {
          throw stop(`each takes ${listed(price)}`);
        }
        const before = countOf(bot, [name]);
        await clicked(bot, "trade", bot.trade(shop, choice, 1));
        if (countOf(bot, [name]) <= before) throw stop(`the villager gave no ${name}`);
      }
      return `Traded ${wanted} times, for ${wanted * trade.outputItem.count} ${name}.`;
    });
  });
}
