// What the server sends; core/src/page and src/web have the other side. Sides are counted from 0, and chance is the side null.
// In a duel, where two players win, draw or lose, a value takes the first side's view. Otherwise it is the mover's.

type Point = [number, number];
type Line = { ends: [Point, Point]; side: number | null };
type Target = { move: string; at: Point; from: Point | null };
type Die = { pips: number; is_played: boolean };
type Outcome = "first" | "second" | "draw";

type Picture = {
  grid: string;
  columns: string[];
  rows: string[];
  sides: string[];
  pieces: { at: Point; side: number; kind: string | null; number: number }[];
  /** As points, they are one more row below the grid. */
  reserves: { side: number; kind: string | null; count: number }[];
  dice: Die[];
  captions: { at: Point; text: string }[];
  targets: Target[];
  lines: Line[];
  guides: Line[];
  marks: Point[];
  absent: Point[];
  barred: Point[];
  remark: string | null;
  /** At the end of a game such as Go: each side's points, and the dead stones. */
  territory: Point[][] | null;
  dead: Point[] | null;
};

/** The `terms` come at the end of the game, and the `chains` if people may then mark them dead. */
type Tally = { prisoners: number[]; terms?: { name: string; points: number[] }[]; chains?: string[][] | null };

type GameRecord = {
  game: string;
  moves: string[];
  players?: string[];
  result?: Outcome | null;
  returns?: number[];
  declared?: Outcome;
  date?: string;
  reason?: string;
  tags?: [string, string][];
  notes?: Record<number, Note>;
  variations?: RecordLine[];
  warnings?: string[];
  dead?: string[];
  /** Whether its file might as well hold another game. */
  is_guessed?: boolean;
};
type Note = { comment?: string; marks?: [string, string][] };
/** A move as a list of moves shows it. */
type Written = { number: number; text: string };
/** Each note is under the number of moves before it. */
type RecordLine = { moves: string[]; declared?: Outcome; dead?: string[] | null; notes: Record<number, Note> };
type GameLine = { moves: string[]; movers: (number | null)[]; written: Written[]; declared: Outcome | null } & Pick<
  RecordLine,
  "notes" | "dead"
>;

/** A side's move, with the name of the bot that has made it; or a declared result, with the side that has resigned if that is known. The root is neither. */
type Turn = { move?: string; declared?: Outcome; side?: number | null; bot?: string; written?: Written; note?: Note };
/** The last move of a game has the `dead` stones, once people or a file have named them. */
type Tree = (Turn & { parent: number; children: number[]; dead?: string[] })[];

type Position = GameRecord & {
  turn: number | "chance" | null;
  is_duel: boolean;
  /** One for each of the legal outcomes of chance. */
  probabilities?: number[];
  result: Outcome | null;
  score?: number[];
  counts: string | null;
  tally: Tally | null;
  count?: { total: number[]; lead: number };
  movers: (number | null)[];
  legal: string[];
  picture: Picture;
  title: string;
  about: string;
  easy: string;
  hard: string;
  cpuct: number;
  /** The last move. */
  written: Written | null;
};

type Step = { move: string; side: number | null; visits: number; at: Point | null; from: Point | null };
/** `learned` is the model's own game, if that is not the one at hand. */
type Opinion = {
  move?: string;
  learned?: string | null;
  value: number | null;
  /** For each side, unless the game is a duel. */
  returns?: number[] | null;
  /** In points. */
  lead?: number | null;
  /** For each cell, row by row. */
  ownership?: number[] | null;
  policy: [string, number][];
};
type Mistake = { move: string; side: number; loss: number; better: string };
type Candidate = {
  move: string;
  visits: number;
  prior: number;
  value: number;
  lead: number | null;
  mate: number | null;
  line: string[];
};
type Thought = Opinion & {
  move: string;
  mate: number | null;
  line: Step[];
  candidates: Candidate[];
  visits: number;
  resigns: boolean;
  is_memory_full: boolean;
};
type TracedNode = {
  path: string[];
  side: number | null;
  prior: number;
  visits: number;
  value: number;
  is_proven: boolean;
};
type Snapshot = {
  path: string[];
  line: Step[];
  found: number;
  nodes: TracedNode[];
  priors: [string, number][];
  target: [string, number][];
};
type SearchReport = { id: number; done: boolean; goal: number; thought: Thought | null };

type GameOption = { key: string } & (
  | { kind: "text" }
  | { kind: "number"; default: string; min: string; max: string; step: number }
  | { kind: "choice"; choices: string[] }
  | { kind: "switch"; default: boolean }
);
type GameOffer = {
  name: string;
  title: string;
  options: GameOption[];
  customary: Record<string, string>;
  sample: Picture;
};
type Setup = {
  games: GameOffer[];
  models: string[];
  max_visits: number;
  /** An exported page has neither. */
  has_runs?: boolean;
  train?: string | null;
  favourite_game: string | null;
};

type WorkerReport = { name: string; device: string; games: number; games_per_s: number | null; staleness: number };
type Metrics = Record<string, number | null | undefined> & { workers?: WorkerReport[] };
type Listed = {
  name: string;
  kind: "run" | "study";
  game: string | null;
  born: number | null;
  changed: number | null;
  edition: number;
  last: Metrics | null;
};
type Run = {
  name: string;
  game: string;
  config: Record<string, string>;
  metrics: Metrics[];
  checkpoints: string[];
  began_from_model: boolean;
  warnings: string[];
};
type Table = { caption?: string; headings: string[]; rows: string[][] };
type Study = {
  title: string;
  keys: string[];
  warnings: string[];
  variants: { name: string; metrics: Metrics[] }[];
  tables: Table[];
  is_provisional?: boolean;
};

/** A place on a chart, with the bounds of its interval if it has one. */
type Reading = [x: number, y: number, low?: number | null, high?: number | null];
