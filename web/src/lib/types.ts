// The fields of the gateway's answers that the app reads. /api/openapi.json gives them all.

export type TaskStatus = "active" | "paused" | "waiting" | "done" | "failed" | "cancelled";
export type StepStatus = "pending" | "active" | "done" | "failed" | "cancelled";
export type CallStatus = "done" | "failed" | "cancelled" | "unknown";
export type WaitKind =
  "approval" | "decision" | "question" | "mend" | "budget" | "body" | "provider" | "task" | "event";
export type Role = "tools" | "guests" | "owner";

export interface TaskBasics {
  id: string;
  goal: string;
  status: TaskStatus;
  agent: string;
  stack: string;
  parent: string | null;
  requester: string;
  doing: string;
  waits_for: WaitKind | null;
  needs_owner: boolean;
  created: string;
  updated: string;
}
export interface TaskRow extends TaskBasics {
  steps: number;
  steps_done: number;
}
export interface Step {
  text: string;
  status: StepStatus;
}
export interface Task extends TaskBasics {
  steps: Step[];
  result: string | null;
  replaced_by: string | null;
}
export interface Call {
  id: string;
  step: number;
  tool: string;
  arguments: Record<string, unknown>;
  status: CallStatus | null;
  result: string | null;
}
export interface ChatCall extends Call {
  time: string;
}
export type DecisionKind =
  "REVISE_STEPS" | "ADD_SUB_TASK" | "REPLACE_TASK" | "DISCARD_TASK" | "REJECT_REQUEST";
export interface Decision {
  decision: DecisionKind;
  steps?: string[];
  goal?: string | null;
  guidance?: string;
}
export interface TaskDetail {
  task: Task;
  calls: Call[];
  decisions: Decision[];
  spent: { tokens: number; cost: number; estimated: boolean };
  paused: boolean;
  rewindable: number[];
  conversation: string | null;
  temporal_url: string | null;
}
export interface Effect {
  call: string;
  body: string;
  summary: string;
  undoable: boolean;
  undo: CallStatus | null;
  note: string;
}
export interface Approval {
  id: string;
  task: string;
  tool: string;
  arguments: Record<string, unknown>;
  device: string;
  reason: string;
  like: string;
}
export interface Diff {
  path: string;
  lines: string[];
  kind: "edit" | "append" | "replace" | "write";
}
export interface Rule {
  id: string;
  tool: string;
  like: string;
  created: string;
}
export interface Update {
  whole: boolean;
  tasks: TaskRow[];
  approvals: Approval[] | null;
  changed: string[];
}

export interface Conversation {
  id: string;
  place: { agent: string; body: string | null; player: string | null };
  title: string;
  skills: string[];
  archived: boolean;
  updated: string;
}
export interface Message {
  id: string;
  kind: "words" | "reply" | "error" | "stopped" | "notice" | "news";
  text: string;
  artifacts: string[];
  answers: string | null;
  task: string | null;
  serial: number;
  time: string;
}
export interface Draft {
  kind: "draft";
  answers: string;
  text: string;
  doing: string;
}
export interface Artifact {
  artifact_id: string;
  kind: string;
  name: string;
  size: number;
}
export interface Voice {
  listen: boolean;
  speak: boolean;
  why: string;
}

export interface Body {
  name: string;
  display_name: string;
  online: boolean;
  undelivered: number;
  role: Role;
  tools: string[];
  last_used: string | null;
  avatar: boolean;
  reflexes: { name: string; description: string; priority: number; enabled: boolean }[];
}
export interface Tool {
  name: string;
  description: string;
  effect: "read" | "write" | "risky";
}
export interface Paired {
  name: string;
  token: string;
  url: string;
}
export interface Sight {
  health: number | null;
  food?: number;
  position: { x: number; y: number; z: number } | null;
  items: Record<string, number>;
}
export interface ReflexEvent {
  id: string;
  body: string;
  reflex: string;
  text: string;
  time: string;
  count: number;
}

export type MemoryKind = "turn" | "fact" | "document" | "lesson" | "idea";
export interface Memory {
  id: string;
  text: string;
  kind: MemoryKind;
  origin: string | null;
  accepted: boolean;
  speaker: string | null;
  source: string | null;
  time: string;
}
export interface Relationship {
  person: string;
  trust: number;
  dealings: number;
  likes: string[];
  moments: string[];
  thoughts: string;
}
export interface MindInfo {
  mind: {
    vision: string;
    strategic_goal: string;
    goals: { text: string; milestones: { text: string; reached: boolean }[] }[];
    traits: string[];
    values: string[];
    tasks: { worked: number; failed: number };
  };
  mood: string;
  relationships: Relationship[];
}
export interface Skill {
  name: string;
  description: string;
  source: string;
  text?: string;
}

export interface Session {
  address: string | null;
  max_upload_bytes: number;
}
export interface SignInLink {
  path: string;
  minutes: number;
}
export interface Settings {
  model: string;
  url: string;
  has_key: boolean;
  providers: string[];
  labels: Record<string, string>;
  regions: Record<string, Record<string, string>>;
  ready: string[];
  limits: Record<string, number>;
  pinned: string[];
  own_layers: string[];
  pending: boolean;
  problem: string | null;
  can_restart: boolean;
  file: string;
}
export interface Offer {
  models: string[];
  cloud: string[];
  problem: string | null;
}
export interface Trial {
  seconds: number;
  calls_tools: boolean;
  problem: string | null;
}
export interface BrainInfo {
  version: string;
  models: Record<string, string>;
  profiles: Record<string, string>;
  database: string;
  temporal_ui: string | null;
  workers: number;
}
export interface UsageRow {
  key: string;
  calls: number;
  input_tokens: number;
  output_tokens: number;
  cost: number;
  estimated: boolean;
}
export interface Usage {
  by_task: UsageRow[];
  by_model: UsageRow[];
  by_day: UsageRow[];
}
export interface Exchange {
  id: number;
  time: string;
  task: string;
  occasion: string;
  model: string;
  input_tokens: number;
  output_tokens: number;
  cost: number;
  seconds: number;
  summary: string;
  sent?: { messages: { role: string; content: string | null; tool_calls?: unknown }[] };
  answered?: unknown;
}
export interface Prompts {
  variables: { name: string; description: string }[];
  templates: { name: string; path: string; overridden: boolean }[];
  errors: string[];
}

export interface Errand {
  id: string;
  text: string;
  next_run: string | null;
  when: string;
  zone: string | null;
  status: "active" | "paused" | "ended";
  note: string;
  remind: boolean;
  allow: string[];
  budget: number | null;
  requester: string;
  body: string | null;
  last_task: string | null;
  last_status: TaskBasics["status"] | null;
}

export interface EventKind {
  source: string;
  name: string;
  description: string;
}

export interface Happening {
  source: string;
  id: string;
  name: string;
  data: Record<string, unknown>;
  time: string;
}

export interface Webhook {
  name: string;
  url: string;
  token: string | null;
}
