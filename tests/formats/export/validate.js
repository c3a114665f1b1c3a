// Prints the errors that Khronos's validator finds in each file, as JSON.
// Usage: node validate.js PACKAGE_FOLDER FILE...
const fs = require("fs");
const path = require("path");
const validator = require(process.argv[2]);

async function errorsOf(file) {
  const report = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)), {
    externalResourceFunction: async (uri) =>
      new Uint8Array(fs.readFileSync(path.join(path.dirname(file), uri))),
    maxIssues: 0,
    ignoredIssues: ["ACCESSOR_INDEX_TRIANGLE_DEGENERATE", "UNUSED_OBJECT"],
  });
  return report.issues.messages
    .filter((issue) => issue.severity === 0)
    .slice(0, 5)
    .map((issue) => `${path.basename(file)} ${issue.pointer}: ${issue.message}`);
}

(async () => {
  const errors = [];
  for (const file of process.argv.slice(3)) errors.push(...(await errorsOf(file)));
  console.log(JSON.stringify(errors));
})();
