/**
 * All contact with flying-squid, which listens, logs players in and out, keeps the player list,
 * and runs the tick and the clock. Its gameplay plugins are not loaded: the rules replace them.
 */
import { EventEmitter, once } from "node:events";
import type { Client } from "minecraft-protocol";
import type { Vec3 } from "vec3";
import { require, VERSION } from "./data.ts";
import { Game, type Clock } from "./game.ts";
import { Player } from "./player.ts";
import { VIEW_DISTANCE } from "./rules/chunks.ts";

const KEPT_PLUGINS = "behavior communication tick daycycle players spawn experience login logout";
const SURVIVAL = 0;
const NORMAL_DIFFICULTY = 2;

interface SquidPlayer extends EventEmitter {
  id: number;
  uuid: string;
  username: string;
  spawnPoint: Vec3;
  _client: Client;
}

interface Squid extends EventEmitter, Clock {
  _server: EventEmitter;
  players: SquidPlayer[];
  listeningPort: number;
  _writeAll(name: string, fields: object): void;
}

export interface Host {
  game: Game;
  /** Resolves to the port, once it listens. */
  ready: Promise<number>;
  listener: EventEmitter;
}

export function host(port: number, seed: number): Host {
  const { createMCServer } = require("flying-squid");
  const plugins = require("flying-squid/src/lib/plugins");
  plugins.initPlugins = () => {
    plugins.builtinPlugins = [
      ...KEPT_PLUGINS.split(" ").map((name) => require(`flying-squid/src/lib/plugins/${name}`)),
      { player: (guest: SquidPlayer) => admit(squid, game, guest) },
    ];
  };
  const squid: Squid = createMCServer({
    host: "127.0.0.1",
    port,
    version: VERSION,
    motd: "Vagus's practice world",
    "online-mode": false,
    hideErrors: true,
    "max-players": 20,
    "view-distance": VIEW_DISTANCE,
  });
  // What its login expects of the plugins that were left out.
  Object.assign(squid, {
    difficulty: NORMAL_DIFFICULTY,
    dimensionNames: { 0: "minecraft:overworld" },
    bannedPlayers: {},
    bannedIPs: {},
    color: {},
    broadcast() {},
  });
  const game = new Game(seed, squid);
  squid.on("tick", () => game.emit("tick"));
  const ready = once(squid, "ready").then(() => squid.listeningPort);
  return { game, ready, listener: squid._server };
}

/** Supplies the steps that flying-squid's login and logout call, in that order. */
function admit(squid: Squid, game: Game, guest: SquidPlayer): void {
  const client = guest._client;
  const player = new Player(client, guest.id, game.spawn);
  // Its own sends the list to everyone but the newcomer.
  Object.assign(squid, { _sendPlayerList: () => squid._writeAll("player_info", listOf(squid)) });
  Object.assign(guest, {
    gameMode: SURVIVAL,
    async findSpawnPoint() {
      guest.spawnPoint = game.spawn;
      const earlier = squid.players.find(({ uuid }) => uuid === guest.uuid)?._client;
      if (!earlier) return;
      const gone = once(earlier, "end");
      earlier.end("You logged in from another location");
      await gone;
    },
    sendSpawnPosition() {
      game.emit("arriving", player);
      player.send("spawn_position", { location: game.spawn.floored(), angle: 0 });
    },
    sendSelfPosition: () => player.teleport(player.position),
    sendAbilities: () =>
      player.send("abilities", { flags: 0, flyingSpeed: 0.05, walkingSpeed: 0.1 }),
    worldSendInitialChunks() {},
    updateAndSpawn() {
      if (client.ended) return;
      game.tellAll({
        translate: "multiplayer.player.joined",
        with: [player.name],
        color: "yellow",
      });
      game.players.add(player);
      game.emit("entered", player);
      game.add(player);
    },
    updateHealth: () => player.sendHealth(),
    // The steps after this one would pull a player who has begun to walk back to the start.
    waitPlayerLogin: () => new Promise(() => {}),
    _unloadAllChunks: () => player.chunks.clear(),
    save() {
      if (!game.players.delete(player)) return;
      game.remove(player);
      game.emit("left", player);
      game.tellAll({ translate: "multiplayer.player.left", with: [player.name], color: "yellow" });
    },
  });
}

function listOf(squid: Squid): object {
  const entry = { properties: [], gamemode: SURVIVAL, ping: 0 };
  const data = squid.players.map(({ uuid, username }) => ({ ...entry, uuid, name: username }));
  return { action: "add_player", data };
}
