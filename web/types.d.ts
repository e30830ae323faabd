// What the server sends; src/web has the other side. A side is 0 or 1, and a value takes the first side's view.

type Point = [number, number];
type Line = { ends: [Point, Point]; side: number | null };
type Target = { move: string; at: Point; from: Point | null };
type Outcome = "first" | "second" | "draw";

type Picture = {
  grid: string;
  columns: string[];
  rows: string[];
  sides: string[];
  pieces: { at: Point; side: number; kind: string | null }[];
  targets: Target[];
  lines: Line[];
  guides: Line[];
  marks: Point[];
  barred: Point[];
};

type GameRecord = { game: string; moves: string[]; players?: string[]; declared?: Outcome; warnings?: string[] };

type Position = GameRecord & {
  turn: 1 | 2 | null;
  result: Outcome | null;
  score?: number[];
  counts: string | null;
  movers: number[];
  legal: string[];
  picture: Picture;
  title: string;
  about: string;
  easy: string;
  hard: string;
};

type Step = { move: string; side: number; visits: number; at: Point | null; from: Point | null };
type Opinion = { value: number | null; policy: [string, number][] };
type Thought = Opinion & { move: string; line: Step[]; visits: number; resigns: boolean };
type SearchReport = { id: number; done: boolean; goal: number; thought: Thought | null };

type GameOption = { key: string } & (
  | { kind: "text" }
  | { kind: "number"; default: string; min: string; max: string }
  | { kind: "choice"; choices: string[] }
  | { kind: "switch"; default: boolean }
);
type GameOffer = { name: string; title: string; options: GameOption[]; sample: Picture };
type Setup = { games: GameOffer[]; models: string[]; max_visits: number };

type WorkerReport = { name: string; device: string; games: number; games_per_s: number | null; staleness: number };
type Metrics = Record<string, number | null | undefined> & { workers?: WorkerReport[] };
type Listed = { name: string; kind: "run" | "study"; changed: number | null; last: Metrics | null };
type Run = { name: string; game: string; config: Record<string, string>; metrics: Metrics[]; checkpoints: string[] };
type Table = { headings: string[]; rows: string[][] };
type Study = {
  title: string;
  unit?: string;
  warnings: string[];
  variants: { name: string; curve: Reading[] }[];
  tables: Table[];
};

/** A place on a chart, with the bounds of its interval if it has one. */
type Reading = [x: number, y: number, low?: number | null, high?: number | null];
