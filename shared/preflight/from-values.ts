// Every `tolerations` key in a chart's values makes a component.
import { load, YAML11_SCHEMA } from "js-yaml";
import * as z from "zod";
import { isRecord } from "../parsing/parse.ts";
import {
  checked,
  checkedTolerations,
  type Complain,
  type Component,
  emptyInstall,
  fieldOf,
  type Install,
  type Path,
} from "./components.ts";
import { placementOf } from "./placement.ts";
import type { Values } from "./values.ts";

/** The name that existing scripts know the top-level component by. */
const TOP_LEVEL = "kubeblocks";

const selectorSchema = z.record(z.string(), z.string().nullable()).nullish();

/** Some charts take YAML in a string, and paste it into the pod. */
function unfolded(value: unknown, at: Path, complain: Complain): unknown {
  if (typeof value !== "string") return value;
  if (value.split("\n").every((line) => /^(#|$)/.test(line.trim()))) return undefined;
  if (value.includes("{{")) return complain(at, "holds a template, which only Helm can fill in; use --manifests");
  try {
    return load(value, { schema: YAML11_SCHEMA });
  } catch {
    return complain(at, "is a string that is not valid YAML");
  }
}

function tolerationsAt(written: unknown, at: Path, complain: Complain): Component["tolerations"] {
  const value = unfolded(written, at, complain) ?? [];
  if (Array.isArray(value)) return checkedTolerations(value, at, complain);
  const found = isRecord(value) ? "a map" : JSON.stringify(value);
  complain(at, `must be a list, not ${found}; write [] for none, or [{key: KEY, operator: Exists}]`);
  return [];
}

function componentAt(section: Values, at: string[], name: string, complain: Complain): Component {
  const [tolerationsPath, selectorPath] = [
    [...at, "tolerations"],
    [...at, "nodeSelector"],
  ];
  const tolerations = tolerationsAt(section.tolerations, tolerationsPath, complain);
  const written = unfolded(section.nodeSelector, selectorPath, complain);
  // Charts write "no selector" as [] about as often as {}.
  const selector =
    Array.isArray(written) && written.length === 0 ? {} : checked(selectorSchema, written, selectorPath, complain);
  const labels = Object.entries(selector ?? {}).flatMap(([key, value]) =>
    value === null ? [] : [[key, value] as const],
  );
  const placement = placementOf({ nodeSelector: Object.fromEntries(labels) });
  return { name, tolerations, placement, field: fieldOf(tolerationsPath) };
}

export function installFromValues(values: Values): Install {
  const install = emptyInstall();
  const complain: Complain = (path, message) =>
    void install.faults.push(`${fieldOf(path)} ${message.replace(/quote it$/, "quote it, or use --set-string")}`);
  const nameOf = (at: string[]): string => {
    const name = at.join(".");
    if (at.length === 0) return TOP_LEVEL;
    return name === TOP_LEVEL && Object.hasOwn(values, "tolerations") ? `.Values.${name}` : name;
  };

  function visit(section: Values, at: string[], isOff: boolean): void {
    const isSkipped = isOff || section.enabled === false;
    if (Object.hasOwn(section, "tolerations")) {
      if (isSkipped) install.skipped.push(nameOf(at));
      else install.components.push(componentAt(section, at, nameOf(at), complain));
    }
    for (const [key, inner] of Object.entries(section))
      if (key !== "tolerations" && isRecord(inner)) visit(inner, [...at, key], isSkipped);
  }
  visit(values, [], false);
  return install;
}

/** Adds the components that a spec names and the install does not. */
export function withBase(install: Install, base: Record<string, unknown>): Install {
  const known = new Set([...install.components.map(({ name }) => name), ...install.skipped]);
  const faults = [...install.faults];
  const complain: Complain = (path, message) => void faults.push(`${fieldOf(path)} ${message}`);
  const added = Object.entries(base)
    .filter(([name]) => !known.has(name))
    .map(([name, written]): Component => {
      const at = ["taint", "tolerations", name];
      return {
        name,
        tolerations: tolerationsAt(written, at, complain),
        placement: placementOf({}),
        field: fieldOf(at),
      };
    });
  return { ...install, components: [...install.components, ...added], faults };
}
