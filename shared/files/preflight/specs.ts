import { describeIssues } from "../../parsing/issues.ts";
import { digText } from "../../parsing/parse.ts";
import { type Spec, SPEC_KINDS, specSchema } from "../../preflight/spec.ts";
import { InputError } from "../input-error.ts";
import type { Documents } from "../yaml/parse.ts";

/** The Preflight specs among some documents, in order. Throws one InputError that lists every fault. */
export function specsIn({ documents, errors }: Documents, source: string): Spec[] {
  const faults = [...errors];
  const specs = documents
    .filter(({ value }) => SPEC_KINDS.some((kind) => kind === digText(value, "kind")))
    .flatMap(({ file, value, lineOf }) => {
      const { data, error } = specSchema.safeParse(value);
      for (const { path, field, message } of error ? describeIssues(specSchema, error, value) : [])
        faults.push(new InputError(file, `${field} ${message}`, lineOf(path)));
      return data ?? [];
    });
  const [first, ...others] = faults;
  if (first) throw InputError.of(first, ...others);
  if (specs.length === 0) throw new InputError(source, "holds no Preflight spec");
  return specs;
}
