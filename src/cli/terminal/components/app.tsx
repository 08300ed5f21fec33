import { Box, Static } from "ink";
import { type ReactNode, useSyncExternalStore } from "react";
import type { Parts } from "../parts.js";
import { Footer } from "./footer.js";
import { Menu, Prompt } from "./prompt.js";
import { QuestionLines } from "./question.js";
import { PrintedBlock } from "./rows.js";
import { WorkLines } from "./work.js";

export function App(parts: Parts): ReactNode {
  const { screen } = parts;
  useSyncExternalStore(screen.subscribe, screen.version);
  return (
    <>
      <Static items={screen.printed} style={{ width: screen.width }}>
        {(block) => <PrintedBlock key={block.id} {...block} />}
      </Static>
      {!screen.hidden && <LiveArea {...parts} />}
    </>
  );
}

/** All that is redrawn. Each of its three parts keeps to its share of the screen's height. */
function LiveArea({ screen, work, session, approvals: { question }, composer }: Parts): ReactNode {
  const share = Math.max(1, Math.min(8, Math.floor((screen.height - 8) / 3)));
  const room = { width: screen.width, height: share };
  return (
    <Box flexDirection="column" marginTop={1}>
      {question ? (
        <QuestionLines question={question} />
      ) : (
        <WorkLines work={work} session={session} unfolded={screen.unfolded} {...room} />
      )}
      <Prompt draft={question?.answer ?? composer.draft} {...room} />
      {!question && <Menu menu={composer.menu} chosen={composer.chosen} height={share} />}
      <Footer screen={screen} session={session} />
    </Box>
  );
}
