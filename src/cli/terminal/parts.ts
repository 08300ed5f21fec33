import type { Composer } from "./input/composer.js";
import type { Approvals } from "./state/approvals.js";
import type { Conversation } from "./state/conversation.js";
import type { OpenSession } from "./state/open-session.js";
import type { Screen } from "./state/screen.js";
import type { Work } from "./state/work.js";

/** The terminal's state: keys and commands change it, and the components draw it. */
export interface Parts {
  readonly screen: Screen;
  readonly work: Work;
  readonly session: OpenSession;
  readonly conversation: Conversation;
  readonly approvals: Approvals;
  readonly composer: Composer;
}
