export interface ToolResult {
  content: Array<{ type: string; text?: string }>;
  isError?: boolean;
}

export interface JsonSchema {
  type: "object";
  [keyword: string]: unknown;
}

/** Zod's schemas, by the name of their argument. */
export type Shape = Record<string, { _output: unknown }>;

/** What `tool` returns. One made by the Claude Agent SDK's `tool` fits too. */
export interface Tool {
  name: string;
  description: string;
  inputSchema: object;
  handler(args: never, extra: never): unknown;
}

export type Handler<Args> = (args: Args) => ToolResult | string | Promise<ToolResult | string>;

export function tool<S extends Shape>(
  name: string,
  description: string,
  shape: S,
  handler: Handler<{ [Name in keyof S]: S[Name]["_output"] }>,
): Tool;
export function tool<Args = Record<string, unknown>>(
  name: string,
  description: string,
  schema: JsonSchema,
  handler: Handler<Args>,
): Tool;

/** All three are missing in a sandbox, whose session the command line has already named. */
export interface Ready {
  session?: string;
  /** The server's address, with no token. */
  url?: string;
  port?: number;
}

export interface Options {
  /** The name of an attached session. */
  title?: string;
  /** Print a link to the session's dashboard. Off by default. */
  webUI?: boolean;
  /** The port for the local server, if none runs and one has to be started. */
  port?: number;
  tools?: Tool[];
  /** What the agent should know about the app. */
  systemPrompt?: string;
  /** Called once, when the app has reached its session. */
  onReady?(ready: Ready): void;
}

export interface Reflexive {
  /** Publish a value to the agent. `undefined` removes it. */
  setState(key: string, value: unknown): void;
  getState<Value = unknown>(key: string): Value | undefined;
  getState(): Record<string, unknown>;
  log(type: string, message: unknown, data?: unknown): void;
  emit(event: string, data?: unknown): void;
  /** Run `work` and record how long it took, or how long its promise did. */
  span<Result>(name: string, work: () => Result): Result;
  /** Ask the agent. Rejects with a `ReflexboxError` when there is no answer to be had. */
  chat(message: string): Promise<string>;
}

export class ReflexboxError extends Error {}

export function makeReflexive(options?: Options): Reflexive;

declare global {
  namespace NodeJS {
    interface Process {
      /** Present under `--inject`. */
      reflexive?: Reflexive;
    }
  }
}
