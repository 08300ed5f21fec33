/** Something the user should know that is not part of the conversation: a choice made, or a fallback taken. */
export interface NoticeEvent {
  readonly type: "notice";
  readonly level: "info" | "warning";
  readonly message: string;
}

/** Bytes of a model that have been downloaded or converted. */
export interface WeightsProgressEvent {
  readonly type: "weights_progress";
  readonly phase: "download" | "convert";
  readonly name: string;
  readonly doneBytes: number;
  readonly totalBytes: number;
}

export type SetupEvent = NoticeEvent | WeightsProgressEvent;
