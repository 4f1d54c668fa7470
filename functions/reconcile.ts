import middy, { type MiddyfiedHandler } from "@middy/core";
import type { SQSBatchResponse } from "aws-lambda";
import { tuneHeapForSnapshots } from "../shared/aws/lambda/heap.ts";
import { KILLED_AT_TIMEOUT, logger, logInvocation, parseEvent } from "../shared/aws/lambda/invocation.ts";
import { publishMetrics } from "../shared/aws/lambda/metrics.ts";
import { openBatch, type QueueBatch, queueBatchSchema } from "../shared/aws/lambda/queue-batch.ts";
import { deployedServices } from "../shared/aws/lambda/services.ts";
import { answerPrompts } from "../shared/pass/answer.ts";

tuneHeapForSnapshots();
const services = await deployedServices();

export const handler: MiddyfiedHandler<QueueBatch, SQSBatchResponse> = middy<QueueBatch, SQSBatchResponse>(
  KILLED_AT_TIMEOUT,
)
  .use(logInvocation())
  .use(parseEvent(queueBatchSchema))
  .handler(async (batch, context) => {
    const { deliveries, malformed } = openBatch(batch, logger);
    const unanswered = await answerPrompts(deliveries, Date.now() + context.getRemainingTimeInMillis(), services);
    publishMetrics();
    return { batchItemFailures: [...malformed, ...unanswered].map((itemIdentifier) => ({ itemIdentifier })) };
  });
