import { Box, Text } from "ink";
import type { ReactNode } from "react";
import type { Printed } from "../state/screen.js";

export function PrintedBlock({ rows, gap }: Printed): ReactNode {
  return (
    <Box flexDirection="column" marginTop={gap ? 1 : 0}>
      {rows.map(({ lead, text }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a block is drawn once
        <Box key={index}>
          <Box flexShrink={0}>
            <Text>{lead}</Text>
          </Box>
          <Box flexGrow={1} flexBasis={0}>
            <Text>{text || " "}</Text>
          </Box>
        </Box>
      ))}
    </Box>
  );
}

/** Each takes exactly one line of the screen. */
export function Lines({ lines }: { readonly lines: readonly string[] }): ReactNode {
  return lines.map((line, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: a line is its position
    <Text key={index} wrap="truncate-end">
      {line || " "}
    </Text>
  ));
}
