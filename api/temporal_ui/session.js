// Runs first in Temporal's Web UI, and has its requests carry the key that the app's sign-in keeps.
{
  const send = window.fetch;
  window.fetch = async (resource, options) => {
    const request = new Request(resource, options);
    if (!request.url.startsWith(`${location.origin}/temporal/api/`)) return send(request);
    request.headers.set("Vagus-Key", localStorage.getItem("session") ?? "");
    const response = await send(request);
    if (response.status !== 401) return response;
    location.replace(`/signin?next=${encodeURIComponent(location.pathname + location.search)}`);
    return new Promise(() => {});
  };

  // It needs HTTPS, which a phone on the home network lacks.
  crypto.randomUUID ??= () =>
    "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () =>
      (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16),
    );
}
