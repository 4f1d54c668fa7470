import middy, { type MiddyfiedHandler } from "@middy/core";
import { clusterOpener } from "../shared/aws/access.ts";
import { answerAdmission } from "../shared/operations/serving/admission.ts";
import { type HttpEvent, httpEventSchema, type HttpReply, replyToErrors } from "../shared/aws/lambda/http.ts";
import { environment, logger, logInvocation, parseEvent } from "../shared/aws/lambda/invocation.ts";
import { Secrets } from "../shared/aws/secrets.ts";
import { loadFleet } from "../shared/files/fleet-file.ts";

const secrets = new Secrets();
const services = { fleet: await loadFleet(environment("FLEET_FILE").FLEET_FILE), secrets, log: logger };
const open = clusterOpener(secrets);

export const handler: MiddyfiedHandler<HttpEvent, HttpReply> = middy<HttpEvent, HttpReply>()
  .use(replyToErrors())
  .use(logInvocation())
  .use(parseEvent(httpEventSchema))
  .handler((event) => answerAdmission(event, services, open));
