// From 1.19 on, chat has packets of its own, which the practice world's version lacks.
// This sends them to the driver's own login and hearing, and prints what those make of them.

import { once } from "node:events";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [main, version] = process.argv.slice(2);
const require = createRequire(main);
const { logIn } = await import(new URL("game/login.ts", pathToFileURL(main)));
const { listen } = await import(new URL("game/hearing.ts", pathToFileURL(main)));
const data = require("minecraft-data")(version);
const nbt = require("prismarine-nbt");

const ALEX = "a1e80000-0000-4000-8000-000000000001";
const host = "127.0.0.1";
const print = (event) => console.log(JSON.stringify(event));
const component = (key, words) =>
  data.supportFeature("chatPacketsUseNbtComponents")
    ? nbt.comp({ [key]: nbt.string(words) })
    : JSON.stringify({ [key]: words });

const server = require("minecraft-protocol").createServer({
  host,
  port: 0,
  version,
  "online-mode": false,
});
await once(server, "listening");
const { port } = server.socketServer.address();
const { bot, ended } = logIn({ auth: "offline", username: "andy" }, { host, port }, version, print);
const [client] = await once(server, "playerJoin");

client.write("login", { ...data.loginPacket, entityId: 1 });
client.write("player_info", {
  action: { add_player: true },
  data: [
    { uuid: ALEX, player: { name: "Alex", properties: [] } },
    { uuid: client.uuid, player: { name: "andy", properties: [] } },
  ],
});
client.write("update_health", { health: 20, food: 20, foodSaturation: 5 });
await once(bot, "spawn");
listen(bot, (heard) => print({ event: "chat", ...heard }));

function typeOf(name) {
  const { id } = bot.registry.chatFormattingByName[`minecraft:${name}`];
  return data.version[">="]("1.21") ? { chatType: id } : id;
}

function say(senderUuid, kind, plainMessage) {
  client.write("player_chat", {
    globalIndex: 0,
    senderUuid,
    index: 0,
    plainMessage,
    timestamp: BigInt(Date.now()),
    salt: 0n,
    previousMessages: [],
    filterType: 0,
    type: typeOf(kind),
    networkName: component("text", "[Red team] someone"),
  });
}

say(client.uuid, "chat", "my own words");
for (const line of ["[Alex: Gave 2 [stick] to andy]", "<Alex> forged"]) {
  client.write("system_chat", { content: component("text", line), isActionBar: false });
}
client.write("profileless_chat", {
  message: component("text", "from the console"),
  type: typeOf("msg_command_incoming"),
  name: component("text", "Server"),
});
say(ALEX, "chat", "get me 20 logs");
say(ALEX, "msg_command_incoming", "a secret");
client.write("kick_disconnect", {
  reason: component("translate", "multiplayer.disconnect.server_shutdown"),
});
print({ event: "left", reason: (await ended).message });
process.exit(0);
