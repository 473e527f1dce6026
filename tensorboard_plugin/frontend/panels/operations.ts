/** What kinds of call the job made, and where their time went. */

import { whyCallsAreMissing } from "../events";
import { FIGURES } from "../figures";
import { bytes, count, seconds } from "../format";
import type { Events, Figures, Layer, Part, Pattern } from "../sources/protocol";
import { blank, card } from "../widgets/card";
import { element } from "../widgets/element";
import { term } from "../widgets/help";
import { loader } from "../widgets/loader";
import { shares } from "../widgets/shares";
import { barColumn, type Column, nameColumn, numberColumn, table } from "../widgets/table";

const LAYER_HELP: Record<string, string> = {
  POSIX: "Calls on file descriptors, such as open, pread and write.",
  STDIO: "Calls on C streams, such as fopen, fread and fwrite. TensorFlow's checkpoints use them.",
  S3: "The job's own calls on S3 objects. The requests that served them are counted apart.",
  Mapped: "Batches that the Arrow reader handed out of memory-mapped shards, with no system call.",
};

export const LAYER_COUNTS = [
  ["opens", "Opens", "Files opened, with duplicated descriptors, as Darshan counts them.", count],
  ["reads", "Reads", "Read calls that succeeded, empty ones included.", count],
  ["writes", "Writes", "Write calls that succeeded.", count],
  ["seeks", "Seeks", "Calls that moved a file's position.", count],
  ["stats", "Stats", "Calls that asked for a file's size or attributes.", count],
  ["bytes_read", "Bytes read", "Bytes that the read calls returned.", bytes],
  ["bytes_written", "Bytes written", "Bytes that the write calls took.", bytes],
] as const;

export function countsCard(layers: readonly Layer[], width: 6 | 12): HTMLElement {
  const columns: Column<Layer>[] = [
    { heading: "Layer", cell: ({ name }) => term(name, LAYER_HELP[name] ?? ""), kind: "text" },
    ...LAYER_COUNTS.map(([key, label, help, format]) =>
      numberColumn<Layer>(label, help, format, (layer) => layer[key]),
    ),
  ];
  const help = "The job's calls in each layer. No call is counted in two of them.";
  return card({ title: "Operation counts", help, width }, table(columns, layers));
}

const PATTERNS = [
  ["consecutive", "Consecutive", "read", "Reads that began exactly where the last one ended."],
  [
    "forward",
    "Sequential",
    "metadata",
    "Reads that went forward but skipped some bytes. Darshan's own count of sequential reads includes the consecutive ones.",
  ],
  ["backward", "Random", "write", "Reads that went back in the file."],
  [
    "first",
    "First in a file",
    "neutral",
    "Reads that began a pass over a file. Darshan counts them as neither sequential nor consecutive.",
  ],
  [
    "empty",
    "Empty",
    "faint",
    "Reads that returned no bytes. TensorFlow ends each file with one, which is no fault of the job.",
  ],
] as const;

export function patternCard(pattern: Pattern): HTMLElement {
  const parts = PATTERNS.map(([kind, label, color, help]) => ({
    label,
    help,
    color,
    value: pattern[kind],
  }));
  const help = "Where each read began, relative to the last read of the same file.";
  return card({ title: "Read pattern", help, width: 3 }, shares(parts, count));
}

export function timeCard(figures: Figures): HTMLElement {
  const parts = [
    { ...FIGURES.read_seconds, color: "read", value: figures.read_seconds },
    { ...FIGURES.write_seconds, color: "write", value: figures.write_seconds },
    { ...FIGURES.meta_seconds, color: "metadata", value: figures.meta_seconds },
  ] as const;
  const help = "How thread time divides between moving data and finding it.";
  return card({ title: "Data against metadata", help, width: 3 }, shares(parts, seconds));
}

function partsTable(
  heading: string,
  calls: [label: string, help: string],
  parts: readonly Part[],
): HTMLElement {
  const { label, help } = FIGURES.thread_seconds;
  const columns = [
    nameColumn<Part>(heading, (part) => part.name),
    numberColumn<Part>(...calls, count, (part) => part.operations),
    numberColumn<Part>("Bytes", "Bytes read and written.", bytes, (part) => part.bytes),
    barColumn<Part>(
      label,
      help,
      (part) => seconds(part.seconds),
      (part) => part.seconds,
      parts,
    ),
  ];
  return table(columns, parts);
}

export function mountsCard(mounts: readonly Part[]): HTMLElement {
  return card(
    { title: "By mount or bucket", help: "The I/O of each filesystem and S3 bucket.", width: 6 },
    mounts.length > 0
      ? partsTable("Mount or bucket", ["Data calls", "Reads and writes."], mounts)
      : blank("No file was touched."),
  );
}

export function opsCard(ops: Promise<Part[]>, events: Events): HTMLElement {
  const body = element("div");
  const missing = whyCallsAreMissing(events);
  loader(body)(ops, (parts) =>
    parts.length > 0
      ? [
          partsTable("Op", ["Calls", "I/O calls of any kind."], parts),
          missing && element("p", { class: "muted" }, `The table is incomplete. ${missing}`),
        ]
      : [blank(missing || "No call was made.")],
  );
  const help = "Each call belongs to the TensorFlow op that was running on its thread.";
  return card({ title: "By TensorFlow op", help, width: 6 }, body);
}
