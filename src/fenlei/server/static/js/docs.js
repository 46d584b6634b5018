// Swagger UI over the OpenAPI description.

const spec = await (await fetch("openapi.json")).json();
// A proxy may have put a prefix before every path.
spec.servers = [{ url: new URL(".", location).href.slice(0, -1) }];
spec.components.securitySchemes = { token: { type: "http", scheme: "bearer" } };
spec.security = [{ token: [] }];

// A route that changes the project starts with a body that it refuses, so that a stray click loses
// nothing. An empty one would do for some, such as the one that withdraws an answer.
const needsNothing = ({ $ref, anyOf }) =>
  !$ref ? Boolean(anyOf) : !spec.components.schemas[$ref.split("/").at(-1)].required;
for (const [path, operations] of Object.entries(spec.paths)) {
  if (path.startsWith("/v1/classify")) continue;
  for (const { requestBody } of Object.values(operations)) {
    for (const body of Object.values(requestBody?.content ?? {}))
      body.example = needsNothing(body.schema) ? { remove_this_line_to_run: true } : {};
  }
}

// Its Markdown is written into the page as markup, which the content security policy refuses.
const plainText = ({ React }) => {
  const Text = ({ source }) => React.createElement("p", null, source);
  return { wrapComponents: { Markdown: () => Text } };
};

SwaggerUIBundle({
  spec,
  domNode: document.querySelector("main"),
  plugins: [plainText],
  tryItOutEnabled: true,
});
