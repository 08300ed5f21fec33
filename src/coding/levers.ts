import type { ProposerName, Scaffold } from "./scaffold.js";

type Lever = (scaffold: Scaffold) => Partial<Scaffold>;

function withoutProposer(name: ProposerName): Lever {
  return ({ proposers }) => ({ proposers: proposers.filter((each) => each !== name) });
}

/** The parts of a scaffold that can be left out, so that a bench can show what each adds. */
const LEVERS = {
  command: withoutProposer("command"),
  definition: withoutProposer("definition"),
  rename: withoutProposer("rename"),
  removal: withoutProposer("removal"),
  doubts: withoutProposer("doubts"),
  change: withoutProposer("change"),
  splitting: () => ({ splitsPatches: false }),
  "plain-requests": () => ({ plainRequests: false }),
  resampling: () => ({ samples: 1 }),
  "hidden-bug": () => ({ hidesBug: false }),
  grounding: () => ({ groundsCalls: false }),
  search: ({ room }) => ({ room: { ...room, searched: 0 } }),
  suspects: () => ({ tellsSuspects: false }),
  "first-code": () => ({ codeInFirstMessage: false }),
} satisfies Record<string, Lever>;

export type LeverName = keyof typeof LEVERS;
export const LEVER_NAMES = Object.keys(LEVERS) as [LeverName, ...LeverName[]];

export function withoutLevers(scaffold: Scaffold, names: readonly LeverName[] = []): Scaffold {
  const rest = { ...scaffold };
  for (const name of names) Object.assign(rest, LEVERS[name](rest));
  return rest;
}
