// What the watchdog runs when curb has died. Its argument is the store's place, as JSON.
import { withRecovered } from "./recover.js";
import { Store } from "./store.js";

const store = new Store(JSON.parse(process.argv[2] ?? ""));
if (store.exists) await withRecovered(store, async () => {});
