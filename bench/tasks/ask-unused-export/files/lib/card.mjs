import * as text from "./index.mjs";

// Long titles go through truncate() before they get here.
export const card = (title) => `${text.heading(title)} (${text.countWords(title)})`;
