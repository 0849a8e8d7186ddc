// node person.mjs NAME URL [CODE]: fills in the provider's pages, as a person does in a browser.
// With the name `nobody`, it cancels.
const [name, start, userCode] = process.argv.slice(2);
const MOST_PAGES = 20;

const cookies = new Map();
let url = new URL(start);
let form;

for (let count = 0; count < MOST_PAGES; count++) {
  if (url.hostname !== "127.0.0.1") throw new Error(`${url} is not loopback`);
  const response = await fetch(url, {
    method: form ? "POST" : "GET",
    body: form,
    headers: { cookie: [...cookies.values()].join("; ") },
    redirect: "manual",
  });
  for (const cookie of response.headers.getSetCookie()) {
    cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
  }

  const page = await response.text();
  const cancel = name === "nobody" && page.match(/href="([^"]*\/abort)"/)?.[1];
  const link = response.headers.get("location") ?? cancel;
  const action = page.match(/<form[^>]* action="([^"]*)"/)?.[1];
  if (!link && !action) process.exit(response.ok ? 0 : 1);

  url = new URL(link || action, url);
  form = link ? undefined : fillIn(page);
}
throw new Error("the sign-in has no end");

function fillIn(page) {
  const typed = { login: name, password: "any", user_code: userCode };
  const fields = new URLSearchParams();
  for (const [input] of page.matchAll(/<input[^>]*>/g)) {
    const field = input.match(/name="([^"]*)"/)[1];
    fields.set(field, typed[field] ?? input.match(/value="([^"]*)"/)[1]);
  }
  return fields;
}
