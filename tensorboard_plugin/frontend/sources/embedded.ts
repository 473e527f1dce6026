/** Data that tf_darshan/_report/html_report.py wrote into the page itself. */

import type {
  Accesses,
  Diagnosis,
  FileQuery,
  FileRow,
  JobSummary,
  Listing,
  Part,
  Selection,
  Summary,
  Timeline,
} from "./protocol";
import type { Source } from "./source";

interface EmbeddedView extends Selection {
  summary: Summary & { diagnosis: Diagnosis };
  fine_timeline: Timeline;
  ops: Part[];
  files: FileRow[];
  omitted_files: number;
  accesses: [string, Accesses][];
}

export interface Report {
  listing: Listing;
  views: EmbeddedView[];
  jobs: { job: string; rank: string; summary: JobSummary }[];
}

const RANK_LEFT_OUT = "This report leaves out that rank. TensorBoard shows it.";

/** The stored bins that overlap a window. */
function cut(timeline: Timeline, start: number, end: number): Timeline {
  const width = timeline.end / timeline.read.length;
  const first = Math.floor(start / width);
  const last = Math.min(Math.ceil(end / width), timeline.read.length);
  return {
    steps: timeline.steps,
    start: first * width,
    end: last * width,
    read: timeline.read.slice(first, last),
    write: timeline.write.slice(first, last),
  };
}

function matching(rows: readonly FileRow[], { search, sort, descending }: FileQuery): FileRow[] {
  const wanted = search.toLowerCase();
  const order = (a: FileRow, b: FileRow) => {
    const [left, right] = [a[sort], b[sort]];
    if (left === null || right === null) return Number(left === null) - Number(right === null);
    return (Number(left > right) - Number(left < right)) * (descending ? -1 : 1);
  };
  return rows.filter((row) => row.path.toLowerCase().includes(wanted)).sort(order);
}

export function embedded(report: Report): Source {
  const view = ({ capture, rank }: Selection) => {
    const found = report.views.find((each) => each.capture === capture && each.rank === rank);
    if (!found) throw new Error(RANK_LEFT_OUT);
    return found;
  };
  return {
    listing: async () => report.listing,
    job: async (job, rank) => {
      const found = report.jobs.find((each) => each.job === job && each.rank === rank);
      if (!found) throw new Error(RANK_LEFT_OUT);
      return found.summary;
    },
    summary: async (selection) => view(selection).summary,
    diagnosis: async (selection) => view(selection).summary.diagnosis,
    timeline: async (selection, start, end) => cut(view(selection).fine_timeline, start, end),
    ops: async (selection) => view(selection).ops,
    files: async (selection, query) => {
      const { files, omitted_files } = view(selection);
      const rows = matching(files, query);
      const page = rows.slice(query.offset, query.offset + query.limit);
      return { rows: page, matches: rows.length, omitted: omitted_files };
    },
    accesses: async (selection, path) => {
      const { accesses, files, omitted_files } = view(selection);
      const found = new Map(accesses).get(path);
      if (found) return found;
      if (omitted_files === 0 && !files.some((row) => row.path === path)) {
        return { counted: 0, calls: 0, reads: [], writes: [] };
      }
      throw new Error("This report has offsets for the costliest files. TensorBoard has them all.");
    },
  };
}
