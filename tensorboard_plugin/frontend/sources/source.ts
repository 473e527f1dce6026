import type {
  Accesses,
  Diagnosis,
  FilePage,
  FileQuery,
  JobSummary,
  Listing,
  Part,
  Selection,
  Summary,
  Timeline,
} from "./protocol";

export interface Downloads {
  csv: string;
  darshan: string;
}

/** Where the view gets its data: TensorBoard, or the page itself. Failures are worded for users. */
export interface Source {
  listing(): Promise<Listing>;
  /** With `preview`, it may answer before its captures have been read. */
  job(job: string, rank: string, preview?: boolean): Promise<JobSummary>;
  /** With `preview`, a large profile may answer sooner, with less. */
  summary(selection: Selection, preview?: boolean): Promise<Summary>;
  /** Slower than the summary's own, because other ranks and captures count as evidence. */
  diagnosis(selection: Selection): Promise<Diagnosis>;
  timeline(selection: Selection, start: number, end: number): Promise<Timeline>;
  ops(selection: Selection): Promise<Part[]>;
  files(selection: Selection, query: FileQuery): Promise<FilePage>;
  accesses(selection: Selection, path: string): Promise<Accesses>;
  downloads?(selection: Selection): Downloads;
}
