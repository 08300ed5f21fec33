import { execFileSync } from "node:child_process";

/** The CLI's tests run what a user runs. */
export default function build() {
  execFileSync("npm", ["run", "--silent", "build"], { stdio: "inherit" });
}
