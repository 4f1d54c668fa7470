// A chart's defaults, with those of the charts that it carries.
import * as z from "zod";
import { dig, isRecord } from "../parsing/parse.ts";
import { mergeValues, overDefaults, type Values, ValuesError } from "./values.ts";

export const dependenciesSchema = z
  .array(
    z.object({
      name: z.string(),
      alias: z.string().nullish(),
      condition: z.string().nullish(),
      tags: z.array(z.string()).nullish(),
    }),
  )
  .nullish();
type Dependency = NonNullable<z.infer<typeof dependenciesSchema>>[number];

export interface Chart {
  name: string;
  defaults: Values;
  dependencies: Dependency[];
  subcharts: Chart[];
}

/** One chart may be used several times, under aliases. */
const usesOf = ({ dependencies, subcharts }: Chart): { key: string; subchart: Chart; dependency?: Dependency }[] =>
  subcharts.flatMap((subchart) => {
    const uses = dependencies.filter(({ name }) => name === subchart.name);
    if (uses.length === 0) return [{ key: subchart.name, subchart }];
    return uses.map((dependency) => ({ key: dependency.alias || subchart.name, subchart, dependency }));
  });

/** How many charts this one comes to. Aliases multiply at each level. */
export const sizeOf = ({ dependencies, subcharts }: Chart): number =>
  subcharts.reduce(
    (sum, subchart) =>
      sum + sizeOf(subchart) * Math.max(1, dependencies.filter(({ name }) => name === subchart.name).length),
    1,
  );

function withDefaults(chart: Chart, values: Values): Values {
  const own = overDefaults(chart.defaults, values);
  const sections = usesOf(chart).map(({ key, subchart }) => {
    const [lower, upper] = [dig(chart.defaults, key), dig(values, key)];
    // Nulls stay in a section that the user has touched, to remove the subchart's own defaults.
    const section = isRecord(lower) && isRecord(upper) ? mergeValues(lower, upper) : dig(own, key);
    if (section !== undefined && !isRecord(section))
      throw new ValuesError(`${key} holds the values of a subchart, so it must be a map, as in ${key}.enabled=false`);
    return [key, withDefaults(subchart, section ?? {})] as const;
  });
  return { ...own, ...Object.fromEntries(sections) };
}

/** The first condition that leads to a boolean decides; failing that, the tags. */
function isEnabled({ condition, tags }: Dependency, values: Values, switches: unknown): boolean {
  const conditions = (condition ?? "").split(",").map((path) => dig(values, ...path.trim().split(".")));
  const byTag = (tags ?? []).map((tag) => dig(switches, tag));
  return conditions.find((value) => typeof value === "boolean") ?? (byTag.includes(true) || !byTag.includes(false));
}

function withSwitches(chart: Chart, values: Values, tags: unknown): Values {
  const sections = usesOf(chart).flatMap(({ key, subchart, dependency }) => {
    const section = dig(values, key);
    if (!isRecord(section)) return [];
    const isOff = dependency && !isEnabled(dependency, values, tags);
    return [[key, isOff ? { ...section, enabled: false } : withSwitches(subchart, section, tags)] as const];
  });
  return { ...values, ...Object.fromEntries(sections) };
}

/** A subchart's values stand under its name, with `enabled: false` if its condition or tags switch it off. */
export function valuesFor(chart: Chart, values: Values): Values {
  const merged = withDefaults(chart, values);
  return withSwitches(chart, merged, merged.tags);
}
