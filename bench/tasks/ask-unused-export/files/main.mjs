import { card } from "./lib/card.mjs";
import { slugify as toPath } from "./lib/index.mjs";

console.log(toPath("spring sale"), card("spring sale"));
