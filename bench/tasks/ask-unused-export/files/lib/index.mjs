export { capitalize as heading, countWords, slugify, truncate } from "./text.mjs";
