const users = [{ id: 1, role: "admin" }, { id: 2, role: "guest" }];

export const getUser = (id) => users.find((user) => user.id === id);
export const getUserRole = (id) => getUser(id)?.role;
