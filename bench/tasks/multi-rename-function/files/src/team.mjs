import * as users from "./users.mjs";

export const members = (ids) => ids.map(users.getUser);
