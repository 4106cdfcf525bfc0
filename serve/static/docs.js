// The schema needs a token like every other route, so the page asks for one first.
const form = document.querySelector("form");
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const token = form.token.value.trim();
  const response = await fetch("openapi.json", { headers: { Authorization: `Bearer ${token}` } });
  const body = await response.json();
  if (!response.ok) {
    form.querySelector("output").textContent = body.detail;
    return;
  }
  form.hidden = true;
  const page = SwaggerUIBundle({
    spec: body,
    domNode: document.querySelector("main"),
    validatorUrl: null,
    onComplete: () => page.preauthorizeApiKey("HTTPBearer", token),
  });
});
