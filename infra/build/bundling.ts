import { isBuiltin } from "node:module";
import path from "node:path";
import type { BuildOptions, Plugin } from "esbuild";

export const projectRoot: string = path.resolve(import.meta.dirname, "../..");

/** KubeConfig imports the index of the client's generated API, megabytes that nothing here calls. */
const dropUnusedKubernetesApi: Plugin = {
  name: "drop-unused-kubernetes-api",
  setup(build) {
    build.onResolve({ filter: /^\.\.?\/.*\.js$/ }, (request) => {
      const file = path.resolve(request.resolveDir, request.path);
      const generated = file.includes(path.join("@kubernetes", "client-node", "dist", "gen"));
      return generated ? { path: file, sideEffects: false } : undefined;
    });
  },
};

/** An `import` of one of Node's modules loads all that it could export. For `node:http` that is a whole WebSocket client. */
const requireBuiltins: Plugin = {
  name: "require-builtins",
  setup(build) {
    build.onResolve({ filter: /^(node:|\w+$)/ }, ({ path: name, kind }) =>
      kind === "import-statement" && isBuiltin(name) ? { path: name, namespace: "builtin" } : undefined,
    );
    build.onLoad({ filter: /./, namespace: "builtin" }, ({ path: name }) => ({
      contents: `module.exports = require(${JSON.stringify(name)});`,
    }));
  },
};

/** Bundled CommonJS dependencies still call `require` for Node's own modules. */
const requireInEsm = `import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);`;

/** What the command's bundle and the functions' have in common. Names are kept, for stack traces and error classes. */
export const bundling = {
  absWorkingDir: projectRoot,
  bundle: true,
  platform: "node",
  format: "esm",
  splitting: true,
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  banner: { js: requireInEsm },
  plugins: [dropUnusedKubernetesApi, requireBuiltins],
  // node-fetch carries this polyfill, which is large and prints a deprecation warning, but prefers Node's own URL.
  alias: { "whatwg-url": "node:url" },
  metafile: true,
  write: false,
} satisfies BuildOptions;
