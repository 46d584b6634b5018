// Swagger UI over the OpenAPI description.

const spec = await (await fetch("openapi.json")).json();
// A proxy may have put a prefix before every path.
spec.servers = [{ url: new URL(".", location).href.slice(0, -1) }];
spec.components.securitySchemes = { token: { type: "http", scheme: "bearer" } };
spec.security = [{ token: [] }];

// A route that changes the project starts with an empty body, so that a stray click loses nothing.
for (const [path, operations] of Object.entries(spec.paths)) {
  if (path.startsWith("/v1/classify")) continue;
  for (const { requestBody } of Object.values(operations))
    for (const body of Object.values(requestBody?.content ?? {})) body.example = {};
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
