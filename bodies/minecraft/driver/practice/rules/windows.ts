/** The player's own window, the held slot, and the opening and closing of other windows. */
import { click } from "../clicks.ts";
import { fromKey, keyOf } from "../data.ts";
import type { Game } from "../game.ts";
import { range, withCount, type Stack, type WireItem } from "../items.ts";
import { acrossPack, Menu, packOf, slotsOf, type Layout } from "../menu.ts";
import { SLOT, type Player } from "../player.ts";
import { craftingSlots, emptyGrid } from "./crafting.ts";
import { giveOrToss, scatter, toss } from "./drops.ts";

const ACTION = { dropStack: 3, dropOne: 4, swapHands: 6 };
const ARMOUR = ["_helmet", "_chestplate", "_leggings", "_boots"];
const REACH = 8;

interface WindowClick {
  windowId: number;
  stateId: number;
  slot: number;
  mouseButton: number;
  mode: number;
  changedSlots: { location: number; item: WireItem }[];
  cursorItem: WireItem;
}

const own = new WeakMap<Player, { menu: Menu; lastId: number; equipment: string }>();

export function openWindow(
  game: Game,
  player: Player,
  type: number,
  title: string,
  layout: Layout,
) {
  const state = own.get(player);
  if (!state) return;
  if (player.menu !== state.menu) closeWindow(game, player, { tell: true });
  const windowId = (state.lastId = (state.lastId % 100) + 1);
  const windowTitle = JSON.stringify({ translate: `container.${title}` });
  player.send("open_window", { windowId, inventoryType: type, windowTitle });
  player.menu = new Menu(windowId, player, layout);
  player.menu.sendAll();
}

export function closeWindow(game: Game, player: Player, { tell }: { tell: boolean }): void {
  const [{ menu }, home] = [player, own.get(player)?.menu];
  if (!menu || !home) return;
  if (tell && menu !== home) player.send("close_window", { windowId: menu.id });
  if (menu.carried) giveOrToss(game, player, menu.carried);
  menu.carried = null;
  menu.layout.onClose?.(menu);
  home.inherit(menu);
  player.menu = home;
}

export function windows(game: Game): void {
  game.on("arriving", (player) => {
    player.menu = new Menu(0, player, ownLayout(game, player));
    own.set(player, { menu: player.menu, lastId: 0, equipment: "" });
    player.on<WindowClick>("window_click", (packet) => onClick(game, player, packet));
    player.on("close_window", () => closeWindow(game, player, { tell: false }));
    player.on<{ slotId: number }>("held_item_slot", ({ slotId }) => {
      if (slotId >= 0 && slotId < 9) player.selected = slotId;
    });
    player.on<{ status: number }>("block_dig", ({ status }) => onHandAction(game, player, status));
  });
  game.on("entered", (player) => {
    player.menu?.sendAll();
    player.send("held_item_slot", { slot: player.selected });
  });
  game.on("left", (player) => closeWindow(game, player, { tell: false }));
  game.on("block", (place, before) => {
    if (game.blocks.at(place).name === before.name) return;
    for (const stack of game.containers.get(keyOf(place)) ?? []) {
      if (stack) scatter(game, place.offset(0.5, 0.4, 0.5), stack);
    }
    game.containers.delete(keyOf(place));
    for (const player of game.players) {
      if (player.menu?.layout.place === keyOf(place)) closeWindow(game, player, { tell: true });
    }
  });
  game.on("tick", () => {
    for (const player of game.players) {
      const place = player.menu?.layout.place;
      if (place && fromKey(place).offset(0.5, 0.5, 0.5).distanceTo(player.position) > REACH) {
        closeWindow(game, player, { tell: true });
      }
      player.menu?.sendChanges();
    }
  });
  game.every(5, () => game.players.forEach(showEquipment));
}

function showEquipment(player: Player): void {
  const [state, equipment] = [own.get(player), player.equipment()];
  const summary = JSON.stringify(equipment);
  if (!state || state.equipment === summary) return;
  state.equipment = summary;
  player.show("entity_equipment", equipment);
}

function onClick(game: Game, player: Player, packet: WindowClick): void {
  const { menu } = player;
  if (menu?.id !== packet.windowId) return;
  const stale = packet.stateId !== menu.stateId;
  const thrown = click(menu, packet.mode, packet.slot, packet.mouseButton);
  for (const stack of thrown) toss(game, player, stack);
  menu.believe(packet.changedSlots, packet.cursorItem);
  if (stale) menu.sendAll();
  else menu.sendChanges();
}

function onHandAction(game: Game, player: Player, action: number): void {
  const { held, slots } = player;
  if (action === ACTION.swapHands) {
    [slots[player.hand()], slots[SLOT.offHand]] = [slots[SLOT.offHand], held];
  } else if (held && (action === ACTION.dropOne || action === ACTION.dropStack)) {
    const count = action === ACTION.dropOne ? 1 : held.count;
    slots[player.hand()] = withCount(held, held.count - count);
    toss(game, player, { ...held, count });
  }
}

function ownLayout(game: Game, player: Player): Layout {
  const armour = slotsOf(player.slots, SLOT.head, SLOT.pack).map((slot, at) => ({
    ...slot,
    limit: 1,
    accepts: ({ name }: Stack) => name.endsWith(ARMOUR[at]),
  }));
  const pack = range(SLOT.pack, SLOT.offHand);
  return {
    slots: [
      ...craftingSlots(game, player.slots, 2),
      ...armour,
      ...packOf(player),
      ...slotsOf(player.slots, SLOT.offHand),
    ],
    route(from, stack) {
      if (from === 0) return pack.toReversed();
      if (!pack.includes(from)) return pack;
      const worn = armour.find(({ accepts, index }) => accepts(stack) && !player.slots[index]);
      if (stack.name === "shield" && !player.slots[SLOT.offHand]) {
        return [SLOT.offHand];
      }
      return worn ? [worn.index] : acrossPack(SLOT.pack, from);
    },
    onClose: (menu) => emptyGrid(game, menu, 2),
  };
}
