import { stringify } from "yaml";

/** kubectl reads YAML 1.1, in which `no` and `on` need quotes. */
export const toYaml = (value: unknown) =>
  stringify(value, {
    compat: "yaml-1.1",
    lineWidth: 0,
    aliasDuplicateObjects: false,
  });
