// The app's names for what each route takes and gives. docs/web.md says how to renew the schema.
import type { paths } from "./schema";

type Json<Part> = Part extends { content: { "application/json": infer Value } } ? Value : never;
type Answer<Operation> = Operation extends { responses: infer Responses }
  ? Json<Responses[keyof Responses & (200 | 201 | 202)]>
  : never;
type Given<Operation> = Operation extends { requestBody?: infer Body }
  ? NonNullable<Json<Body>>
  : never;
export type Route = {
  [Path in keyof paths]: Path extends `/api/${infer Rest}` ? Rest : never;
}[keyof paths];

/** What a GET of the route answers. */
export type Got<Of extends Route> = Answer<paths[`/api/${Of}`]["get"]>;
/** What a POST to the route answers. */
export type Posted<To extends Route> = Answer<paths[`/api/${To}`]["post"]>;
/** What a POST to the route takes. */
export type Sent<To extends Route> = Given<paths[`/api/${To}`]["post"]>;

export type Update = Json<paths["/api/live"]["get"]["responses"]["default"]>;
export type TaskRow = Update["tasks"][number];
export type TaskDetail = Got<"tasks/{task}/detail">;
export type Task = TaskDetail["task"];
export type TaskBasics = Omit<TaskRow | Task, "steps">;
export type Step = Task["steps"][number];
export type StepStatus = Step["status"];
export type Call = TaskDetail["calls"][number];
export type Script = NonNullable<Call["script"]>;
export type ScriptCall = Script["latest"][number];
export type WorkerCount = NonNullable<Task["workers"]>;
export type Decision = TaskDetail["decisions"][number];
export type DecisionKind = Decision["decision"];
export type Effect = Got<"tasks/{task}/rewind">[number];
export type Receipt = Got<"receipt">;
export type ReceiptLine = Receipt["lines"][number];
export type UndoPlan = Got<"undo">;
export type UndoReport = Posted<"undo">;
export type Approval = Got<"approvals">[number];
export type Diff = NonNullable<Got<"approvals/{call}/diff">>;
export type Rule = Got<"rules">[number];

export type Conversation = Got<"conversations/{conversation}">;
export type Message = Got<"conversations/{conversation}/messages">[number];
export type Line = Json<
  paths["/api/conversations/{conversation}/live"]["get"]["responses"]["default"]
>;
export type Draft = Extract<Line, { kind: "draft" }>;
export type ChatCall = Got<"conversations/{conversation}/calls">[number];
export type Artifact = Got<"artifacts/{artifact_id}/info">;
export type Voice = Got<"voice">;

export type Body = Got<"bodies">[number];
export type RevokedBody = Got<"revoked">[number];
export type Role = Body["role"];
export type Tool = Got<"bodies/{name}/tools">[number];
export type Paired = Posted<"bodies">;
export type Connection = Got<"connections">[number];
export type BodyKind = Got<"connections/kinds">[number];
export type FormSetting = BodyKind["form"]["settings"][number];
export type Sight = Got<"bodies/{name}/sight">;
export type ReflexEvent = Got<"reflexes">[number];

export type Memory = Got<"memory">[number];
export type Erasure = Got<"conversations/{conversation}/erasure">;
export type MemoryKind = Memory["kind"];
export type MindInfo = Got<"agents/{agent}/mind">;
export type Instruction = Got<"instructions">[number];
export type Skill = Got<"skills">[number];

export type Session = Got<"session">;
export type Settings = Got<"settings">;
export type Trial = Posted<"settings/try">;
export type BrainInfo = Got<"brain">;
export type Usage = Got<"usage">;
export type UsageRow = Usage["by_task"][number];
export type Exchange = Got<"prompts/log/{number}">;
export type Prompts = Got<"prompts">;

export type Trigger = Got<"schedules" | "event-rules">[number];
export type Routine = Got<"routines">[number];
export type EventKind = Got<"events/kinds">[number];
export type Happening = Got<"events">[number];
export type Webhook = Got<"webhooks">[number];
