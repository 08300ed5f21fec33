import { basename, parse, sep } from "node:path";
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
  ...["kubeconfig", "kubeconfig.yaml", "kubeconfig.yml", "*.kubeconfig"],
  // Those name files. A folder called `.env` is a Python environment.
  "!*/",
  ...CREDENTIAL_PATHS.map((path) => `**/${path}`),
];

/** Settings that are read and edited like any file, but in which people keep credentials. */
const SETTINGS_FILE =
  /^(?:harness\.config\.json|\.?mcp\.json|(?:settings\.local|local\.settings|auth)\.json|.*\.(?:tfvars(?:\.json)?|tfstate)|\.gitconfig|\.yarnrc\.yml|pip\.conf|gradle\.properties)$/i;
/** A copy of a secret file is as secret. */
const BACKUP_ENDING = /(?:\.(?:bak|backup|old|orig|save|copy|\d+)|~){1,3}$/i;

const secrets = ignore({ allowRelativePaths: true }).add(SECRET_PATTERNS);

const lastNames = SECRET_PATTERNS.filter((pattern) => !pattern.startsWith("!")).map((pattern) => basename(pattern));
const SECRET_NAME = new RegExp(`^(?:${lastNames.join("|").replaceAll(".", "\\.").replaceAll("*", ".*")})$`, "is");

/** Judges by name alone, so ask about a link's target too. The path may be absolute or relative; a folder's ends in "/". */
export function isSecret(path: string): boolean {
  const names = path.slice(parse(path).root.length).split(sep).join("/");
  return names !== "" && (secrets.ignores(names) || secrets.ignores(withoutBackupEnding(names)));
}

/** Lines for git's attributes, by which a diff says that a secret file differs and leaves its text out. */
export function secretAttributes(): string {
  const patterns = [
    ...SECRET_PATTERNS.filter((pattern) => !pattern.endsWith("/")),
    ...CREDENTIAL_PATHS.map((path) => `**/${path}/**`),
  ];
  return patterns
    .map((pattern) => (pattern.startsWith("!") ? `${pattern.slice(1)} !diff\n` : `${pattern} -diff\n`))
    .join("");
}

/** False where no file of this name is a secret, unless its folder is one. A walk asks this first, since it is far quicker. */
export function mayBeSecret(name: string): boolean {
  return SECRET_NAME.test(name) || SECRET_NAME.test(withoutBackupEnding(name));
}

/** Whether it is a file of settings whose credentials are masked, while the rest is shown. */
export function mayHoldSecrets(name: string): boolean {
  return SETTINGS_FILE.test(withoutBackupEnding(name));
}

function withoutBackupEnding(path: string): string {
  const stem = path.replace(BACKUP_ENDING, "");
  return /(?:^|\/)\.{0,2}$/.test(stem) ? path : stem;
}
