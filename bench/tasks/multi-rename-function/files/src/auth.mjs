import { getUser, getUserRole } from "./users.mjs";

export const exists = (id) => getUser(id) !== undefined;
export const isAdmin = (id) => getUserRole(id) === "admin";
