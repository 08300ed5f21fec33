import { parse, sep } from "node:path";
import ignore from "ignore";

/** Where other programs keep their logins. They are looked for in the home folder, and count wherever they lie. */
export const CREDENTIAL_PATHS = [
  ".ssh",
  ".gnupg",
  ".aws",
  ".azure",
  ".kube",
  ".password-store",
  ".netrc",
  "_netrc",
  ".npmrc",
  ".pypirc",
  ".pgpass",
  ".my.cnf",
  ".s3cfg",
  ".git-credentials",
  ".vault-token",
  ".docker/config.json",
  ".cargo/credentials",
  ".cargo/credentials.toml",
  ".gem/credentials",
  ".terraform.d/credentials.tfrc.json",
  ".huggingface/token",
  ".cache/huggingface/token",
  ".cache/huggingface/stored_tokens",
  ".claude/.credentials.json",
  ".codex/auth.json",
  ".pi/agent/auth.json",
  ".local/share/opencode/auth.json",
  ".config/gcloud",
  ".config/gh/hosts.yml",
  ".config/git/credentials",
  ".config/rclone/rclone.conf",
  ".local/share/keyrings",
  "Library/Keychains",
];

const EXAMPLES = ["example", "sample", "template", "dist"];

/** In the syntax of `.gitignore`, without regard to case. A later line beats an earlier one. */
const SECRET_PATTERNS = [
  ".env*",
  "*.env",
  ".dev.vars",
  ...EXAMPLES.flatMap((word) => [`!.env*${word}*`, `!*${word}.env`]),
  ...["rsa", "dsa", "ecdsa", "ed25519"].map((kind) => `id_${kind}*`),
  "!id_*.pub",
  ...["pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx"].map((ending) => `*.${ending}`),
  ...["json", "yaml", "yml", "toml"].flatMap((ending) => [`secrets.${ending}`, `credentials.${ending}`]),
  ".credentials.json",
  "client_secret*.json",
  "service[-_]account*.json",
  ".htpasswd",
  // Those name files. A folder called `.env` is a Python environment.
  "!*/",
  ...CREDENTIAL_PATHS.map((path) => `**/${path}`),
];

const secrets = ignore({ allowRelativePaths: true }).add(SECRET_PATTERNS);

/** Judges by name alone, so ask about a link's target too. The path may be absolute or relative; a folder's ends in "/". */
export function isSecret(path: string): boolean {
  const names = path.slice(parse(path).root.length).split(sep).join("/");
  return names !== "" && secrets.ignores(names);
}
