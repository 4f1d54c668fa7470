import pLimit from "p-limit";
import yoctoSpinner from "yocto-spinner";
import { type EachCluster, PARALLEL_CLUSTERS } from "../shared/operations/own-cluster.ts";

/** On a terminal, shows how far the work is. */
export const withProgress: EachCluster = (items, work) => {
  let done = 0;
  const text = (): string => `${done} of ${items.length} clusters`;
  const spinner = process.stderr.isTTY && items.length > 0 ? yoctoSpinner({ text: text() }).start() : undefined;
  const advance = (): void => {
    done++;
    if (spinner) spinner.text = text();
  };
  return pLimit(PARALLEL_CLUSTERS)
    .map(items, (item) => work(item).finally(advance))
    .finally(() => spinner?.stop());
};
