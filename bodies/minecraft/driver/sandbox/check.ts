// Reads generated code before it runs, so that a slip does not leave a job half done.

import { type AnyNode, type Identifier, type MemberExpression, parse, type Program } from "acorn";
import { full } from "acorn-walk";
import { API } from "../api.ts";
import { nearestNames, oneLine } from "../text.ts";
import { makeBot } from "./guest/bot.ts";
import { GOALS } from "./values.ts";

const LONGEST_CODE = 20_000;
const MOST_PROBLEMS = 3;

const BOT = makeBot({ call: () => null }, { skills: {}, world: {} });
const MEMBERS = new Map([
  ["bot", Object.keys(BOT)],
  ["bot.inventory", Object.keys(BOT.inventory)],
  ["bot.pathfinder", Object.keys(BOT.pathfinder)],
  ["goals", [...GOALS]],
]);
const GLOBALS = new Set(
  `bot skills world goals Vec3 log console setTimeout clearTimeout undefined NaN Infinity globalThis
  arguments Object Function Array Number Boolean String Symbol BigInt Math JSON Date RegExp Promise
  Map Set WeakMap WeakSet Proxy Reflect Iterator Error TypeError RangeError SyntaxError
  ReferenceError parseInt parseFloat isNaN isFinite eval ArrayBuffer DataView Uint8Array Int8Array
  Uint16Array Int16Array Uint32Array Int32Array Float32Array Float64Array`.split(/\s+/),
);
const OUTSIDE = /^(require|process|fetch|module|exports|Buffer|XMLHttpRequest|WebSocket)$/;
const NOTHING_OUTSIDE =
  "There are no modules, files or network here. bot, skills, world, goals and Vec3 are given.";

/** Words that models reach for, which look nothing like the name that they need. */
const MEANT: [RegExp, string][] = [
  [/^(mine|chop|gather|harvest|cut)/i, "skills.collectBlock"],
  [/^(craft|make)/i, "skills.craftRecipe"],
  [/^(kill|hunt)/i, "skills.attackNearest"],
  [/^(toss|drop)/i, "skills.discard"],
  [/^eat/i, "skills.consume"],
  [/^cook/i, "skills.smeltItem"],
  [/^shear/i, "skills.useToolOn"],
  [/^(moveTo|walk|navigate)/i, "skills.goToPosition"],
  [/^(hasItem|countItem|getItemCount)/i, "world.getInventoryCounts"],
];

export interface Checked {
  /** What the model wrote, less any fence. Line numbers count in this. */
  text: string;
  /** What runs, with the same line numbers. */
  code: string;
}

/** Throws an error that says what to change. */
export function check(given: string): Checked {
  if (given.length > LONGEST_CODE) {
    throw new Error(`The code is longer than ${LONGEST_CODE} characters. Do less in one go.`);
  }
  const text = withoutFence(given);
  const program = parsed(text);
  if (program.body.length === 0) throw new Error("There is no code. Write calls to skills.");
  const nodes: AnyNode[] = [];
  const declared = new Set<string>();
  full(program, (node, _state, type) => {
    // The walk gives this type to a name that is declared or assigned.
    if (type === "VariablePattern") declared.add((node as Identifier).name);
    else nodes.push(node);
  });
  const problems = new Map<string, number>();
  for (const node of nodes) {
    const problem = problemWith(node, declared, nodes);
    if (problem && !problems.has(problem)) problems.set(problem, node.loc!.start.line);
    if (problems.size === MOST_PROBLEMS) break;
  }
  if (problems.size > 0) {
    const all = [...problems].map(([problem, line]) => `Line ${line}: ${problem}`);
    throw new Error(`${all.join(" ")} Nothing was run.`);
  }
  return { text, code: prepared(text, program, nodes, declared) };
}

export function atLine(text: string, line: number | undefined, problem: string): string {
  const source = line && text.split("\n")[line - 1];
  return source ? `Line ${line} (${oneLine(source, 100)}): ${problem}` : problem;
}

function withoutFence(given: string): string {
  const text = given.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const fenced = /^[ \t]*```(?:\w*[ \t]*\n|(?:javascript|js)\b)?([^]*?)(?:```|$(?![^]))/m.exec(
    text,
  );
  return fenced ? fenced[1] : text;
}

function parsed(text: string): Program {
  try {
    return parse(text, {
      ecmaVersion: 2023,
      locations: true,
      allowHashBang: false,
      allowAwaitOutsideFunction: true,
      allowReturnOutsideFunction: true,
    });
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number } };
    const cause = message.replace(/ \(\d+:\d+\)$/, "");
    const problem = cause.includes("'import' and 'export'")
      ? `Leave out import and export. ${NOTHING_OUTSIDE}`
      : `Syntax error: ${cause}. Write plain JavaScript, with await only in async functions.`;
    throw new Error(`${atLine(text, loc?.line, problem)} Nothing was run.`, { cause: error });
  }
}

function problemWith(node: AnyNode, declared: Set<string>, nodes: AnyNode[]): string | undefined {
  if (node.type === "ImportExpression") return NOTHING_OUTSIDE;
  if (node.type === "MemberExpression") return unknownMember(node, declared);
  if (node.type !== "Identifier" || declared.has(node.name) || GLOBALS.has(node.name)) return;
  const isTested = (it: AnyNode) =>
    it.type === "UnaryExpression" && it.operator === "typeof" && it.argument === node;
  if (nodes.some(isTested)) return;
  if (OUTSIDE.test(node.name)) return `${node.name} does not exist. ${NOTHING_OUTSIDE}`;
  if (nodes.some((it) => it.type === "CallExpression" && it.callee === node)) {
    return `${node.name} does not exist. ${suggestion(node.name)}`;
  }
  return `${node.name} is not defined. Names of blocks, items and players go in quotes.`;
}

function pathOf(node: AnyNode): string {
  if (node.type === "Identifier") return node.name;
  if (node.type !== "MemberExpression") return "?";
  if (!node.computed) return `${pathOf(node.object)}.${pathOf(node.property)}`;
  return `${pathOf(node.object)}.${node.property.type === "Literal" ? node.property.value : "?"}`;
}

function unknownMember(node: MemberExpression, declared: Set<string>): string | undefined {
  const owner = pathOf(node.object);
  const path = pathOf(node);
  const name = path.slice(owner.length + 1);
  if (name === "?" || (owner === "goals" && declared.has(owner))) return;
  if (owner === "skills" || owner === "world") {
    return API.has(path) ? undefined : `${path} does not exist. ${suggestion(name)}`;
  }
  const members = MEMBERS.get(owner);
  if (!members || members.includes(name)) return;
  if (owner === "bot") return `${path} does not exist here. ${suggestion(name)}`;
  return `${path} does not exist. ${owner} has ${members.join(", ")}.`;
}

function suggestion(mistaken: string): string {
  const byKey = new Map([...API.keys()].map((name) => [name.split(".")[1], name]));
  const exact = byKey.get(mistaken) ?? MEANT.find(([pattern]) => pattern.test(mistaken))?.[1];
  const names = exact
    ? [exact]
    : nearestNames(mistaken, byKey.keys(), 2).map((it) => byKey.get(it)!);
  return `Did you mean ${names.map((name) => API.get(name)!.usage).join(" or ")}?`;
}

/** The code with what guest/runtime.ts needs put in, all within the lines that it had. */
function prepared(text: string, program: Program, nodes: AnyNode[], declared: Set<string>): string {
  const insertions: [number, string][] = [];
  const wrap = (node: AnyNode, before: string) =>
    insertions.push([node.start, before], [node.end, ")"]);
  const last = program.body.findLast((node) => node.type !== "EmptyStatement");
  for (const node of nodes.toReversed()) {
    if (node.type === "ExpressionStatement") {
      const { expression } = node;
      // What the code's own main function returns is the code's verdict.
      if (node === last && callsOwn(expression, declared)) insertions.push([node.start, "return "]);
      else if (expression.type === "CallExpression") wrap(expression, "__watch(");
    } else if (node.type === "MemberExpression" && node.object.type === "CallExpression") {
      if (/\.(then|catch|finally)$/.test(pathOf(node))) wrap(node.object, "__later(async () => ");
    }
  }
  let code = text;
  for (const [at, insertion] of insertions.sort(([a], [b]) => a - b).reverse()) {
    code = code.slice(0, at) + insertion + code.slice(at);
  }
  return code + missingCall(program, nodes);
}

function callsOwn(expression: AnyNode, declared: Set<string>): boolean {
  const call = expression.type === "AwaitExpression" ? expression.argument : expression;
  if (call.type !== "CallExpression") return false;
  return isFunction(call.callee) || declared.has(pathOf(call.callee));
}

function isFunction(node: AnyNode | null | undefined): boolean {
  return node?.type === "FunctionExpression" || node?.type === "ArrowFunctionExpression";
}

/** Models often write a function and nothing that calls it, which would pass for a success. */
function missingCall(program: Program, nodes: AnyNode[]): string {
  const functions = new Map<string, AnyNode>();
  const acts = ({ start, end }: AnyNode) =>
    nodes.some((it) => it.type === "CallExpression" && it.start >= start && it.end <= end);
  for (const node of program.body) {
    if (node.type === "FunctionDeclaration") functions.set(node.id.name, node);
    else if (node.type === "VariableDeclaration") {
      for (const { id, init } of node.declarations) {
        if (init && isFunction(init)) functions.set(pathOf(id), init);
        else if (init && acts(init)) return "";
      }
    } else if (node.type !== "EmptyStatement") return "";
  }
  const isUsed = (name: string) => nodes.some((it) => it.type === "Identifier" && it.name === name);
  const [name, main] = [...functions].findLast(([name]) => !isUsed(name)) ?? [];
  if (!main || !("params" in main)) return "";
  const args = main.params.map(pathOf).map((it) => (GLOBALS.has(it) ? it : "undefined"));
  return `\n;return ${name}(${args.join()});`;
}
