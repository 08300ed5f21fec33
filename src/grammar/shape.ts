export interface Property {
  readonly key: string;
  readonly schema: unknown;
  readonly required: boolean;
}

export interface ObjectShape {
  readonly kind: "object";
  readonly properties: readonly Property[];
  /** The schema of keys that are not listed, where the object takes any. */
  readonly others: unknown;
  /** It takes no other keys only because it lists some. */
  readonly closedByChoice?: boolean;
}

export interface ArrayShape {
  readonly kind: "array";
  readonly leading: readonly unknown[];
  /** The schema of items after the leading ones, where the array takes any. */
  readonly items: unknown;
  readonly min: number;
  readonly max: number;
}

/** The part of a JSON Schema that a grammar can hold. Ajv checks the rest afterwards. */
export type Shape =
  | { readonly kind: "any" | "boolean" }
  | { readonly kind: "constant"; readonly value: unknown }
  /** `free` says that the validator takes any text, too. */
  | { readonly kind: "string"; readonly min: number; readonly max: number; readonly free: boolean }
  | { readonly kind: "integer" | "number"; readonly signed: boolean }
  | ArrayShape
  | ObjectShape;
