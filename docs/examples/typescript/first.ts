// npm install && npx openapi-typescript URL/openapi.json -o pkseed.d.ts && npx tsc && node first.js URL
import createClient from "openapi-fetch";
import type { paths } from "./pkseed.js";

const client = createClient<paths>({ baseUrl: process.argv[2] });
const { data, error } = await client.POST("/v1/serial", {
  params: { header: { "Idempotency-Key": "order-1" } },
  body: { type: "invoice", scope: "acme" },
});

if (error) {
  throw new Error(`${error.error}: ${error.message}`);
}
if (data.state === "void") {
  throw new Error("this key's number has been voided");
}
console.log(data.ids[0]);
