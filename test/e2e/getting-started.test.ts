import { describeLive } from "../support/programs.ts";
import { followPage } from "./follow-page.ts";

describeLive("the getting-started page, in the bare sandbox", () => {
  followPage(
    "docs/getting-started.md",
    "--bare",
    "connect doctor status compare adopt explain stop history resume hand-back",
  );
});
