import type { Game } from "../game.ts";
import { animals } from "./animals.ts";
import { beds } from "./beds.ts";
import { buckets } from "./buckets.ts";
import { chat } from "./chat.ts";
import { chest } from "./chest.ts";
import { chunks } from "./chunks.ts";
import { combat } from "./combat.ts";
import { death } from "./death.ts";
import { digging } from "./digging.ts";
import { doors } from "./doors.ts";
import { drops } from "./drops.ts";
import { elements } from "./elements.ts";
import { falling } from "./falling.ts";
import { farming } from "./farming.ts";
import { furnace } from "./furnace.ts";
import { hunger } from "./hunger.ts";
import { movement } from "./movement.ts";
import { placing } from "./placing.ts";
import { sheep } from "./sheep.ts";
import { support } from "./support.ts";
import { table } from "./table.ts";
import { tags } from "./tags.ts";
import { visibility } from "./visibility.ts";
import { windows } from "./windows.ts";
import { zombies } from "./zombies.ts";

/** Each hears the game's events in this order. */
export const RULES: ((game: Game) => void)[] = [
  tags,
  chunks,
  visibility,
  movement,
  chat,
  windows,
  table,
  chest,
  furnace,
  drops,
  digging,
  placing,
  support,
  falling,
  doors,
  farming,
  buckets,
  beds,
  elements,
  hunger,
  combat,
  death,
  zombies,
  animals,
  sheep,
];
