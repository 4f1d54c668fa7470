import { InvokeCommand, LambdaClient } from "@aws-sdk/client-lambda";
import type * as z from "zod";
import type { Question } from "./serving/inspect.ts";
import { digText } from "../parsing/parse.ts";
import { SECOND } from "../values/time.ts";
import { CLIENT_OPTIONS } from "../aws/client-options.ts";
import { stackName, type StackLocation } from "../aws/stack.ts";

export type Inspector = <T>(question: Question, schema: z.ZodType<T>) => Promise<T>;

/** Outlasts the function's own timeout. */
const requestHandler = { ...CLIENT_OPTIONS.requestHandler, requestTimeout: 100 * SECOND, socketTimeout: 0 };

/** Asks the deployed `inspect` function, which has the passes' own network and rights. */
export function inspectorOf(place: StackLocation, abortSignal?: AbortSignal): Inspector {
  const lambda = new LambdaClient({ ...CLIENT_OPTIONS, requestHandler, region: place.region });
  return async (question, schema) => {
    const command = new InvokeCommand({
      FunctionName: `${stackName(place)}-inspect`,
      Payload: JSON.stringify(question),
    });
    const { Payload, FunctionError } = await lambda.send(command, { abortSignal });
    const answer: unknown = JSON.parse(Payload?.transformToString() || "null");
    if (FunctionError) throw new Error(digText(answer, "errorMessage") ?? "the inspect function failed");
    const { data, error } = schema.safeParse(answer);
    if (error) throw new Error("the stack's answer is not understood; deploy the version that this command is from");
    return data;
  };
}
